/* A dive fixes the patterns that the program uses most, solves it again for the items that are
 * left, and backs up where the bound shows that the target is out of reach. */
#include "lbalancer/packing_dive.h"

#include <math.h>
#include <string.h>

#include "lbalancer/packing_program.h"
#include "lbalancer/ranked.h"

#define UNIT_LIMIT 4096
#define ITEM_LIMIT 5000
#define UNIT_TOLERANCE 1e-8
#define AMOUNT_TOLERANCE 1e-3
#define BRANCH_LIMIT 2
#define FAILURE_LIMIT 12
#define CHOICE_NOISE 0.2

struct Diver {
    Stock stock;
    int item_count;
    int *kind_of; /* by item; -1 for one that has no size */
    int counts[PATTERN_KIND_LIMIT];
    GArray *patterns; /* the promising ones for all items */
    GArray *fixed;    /* Pattern */
    int failures;
};

static double largest_capacity(const Packing *packing, int dimension)
{
    double largest = 0;
    for (int bin = 0; bin < packing->bin_count; bin++) {
        largest = MAX(largest, packing->capacities[bin * packing->dimensions + dimension]);
    }
    return largest;
}

static int scarcest_dimension(const Packing *packing)
{
    int scarcest = 0;
    double most = 0;
    for (int d = 0; d < packing->dimensions; d++) {
        double sum = 0;
        for (int item = 0; item < packing->item_count; item++) {
            sum += packing->sizes[item * packing->dimensions + d];
        }
        if (sum > most * largest_capacity(packing, d)) {
            scarcest = d;
            most = sum / largest_capacity(packing, d);
        }
    }
    return scarcest;
}

/* The fewest units to a bin that make every size a whole number, or 0. */
static int count_units(const Packing *packing, int dimension, double capacity)
{
    for (int units = 1; units <= UNIT_LIMIT; units++) {
        int item = 0;
        for (; item < packing->item_count; item++) {
            double size = packing->sizes[item * packing->dimensions + dimension] * units / capacity;
            if (size > units + UNIT_TOLERANCE || fabs(size - round(size)) > UNIT_TOLERANCE) {
                break;
            }
        }
        if (item == packing->item_count) {
            return units;
        }
    }
    return 0;
}

static bool add_item(Diver *diver, int item, int size)
{
    Stock *stock = &diver->stock;
    int kind = 0;
    while (kind < stock->kind_count && stock->sizes[kind] != size) {
        kind++;
    }
    diver->kind_of[item] = size > 0 ? kind : -1;
    if (size > 0 && kind < PATTERN_KIND_LIMIT) {
        stock->kind_count = MAX(stock->kind_count, kind + 1);
        stock->sizes[kind] = size;
        diver->counts[kind]++;
    }
    return kind < PATTERN_KIND_LIMIT;
}

Diver *diver_new(const Packing *packing)
{
    int dimension = scarcest_dimension(packing);
    double capacity = largest_capacity(packing, dimension);
    int units = capacity > 0 && packing->item_count <= ITEM_LIMIT
                    ? count_units(packing, dimension, capacity)
                    : 0;
    if (units == 0) {
        return NULL;
    }
    Diver *diver = g_new0(Diver, 1);
    diver->stock.capacity = units;
    diver->item_count = packing->item_count;
    diver->kind_of = g_new(int, packing->item_count);
    diver->patterns = g_array_new(FALSE, FALSE, sizeof(Pattern));
    diver->fixed = g_array_new(FALSE, FALSE, sizeof(Pattern));
    for (int item = 0; item < packing->item_count; item++) {
        double size = packing->sizes[item * packing->dimensions + dimension] * units / capacity;
        if (!add_item(diver, item, (int)lround(size))) {
            diver_free(diver);
            return NULL;
        }
    }
    return diver;
}

void diver_free(Diver *diver)
{
    if (diver) {
        g_array_unref(diver->patterns);
        g_array_unref(diver->fixed);
        g_free(diver->kind_of);
        g_free(diver);
    }
}

static void fix(Diver *diver, const Pattern *pattern, int times)
{
    for (; times > 0 && pattern_take(pattern, diver->counts); times--) {
        g_array_append_val(diver->fixed, *pattern);
    }
}

static void release(Diver *diver, guint kept)
{
    for (guint i = kept; i < diver->fixed->len; i++) {
        pattern_return(&g_array_index(diver->fixed, Pattern, i), diver->counts);
    }
    g_array_set_size(diver->fixed, kept);
}

static bool may_go_on(const Diver *diver)
{
    return diver->failures < FAILURE_LIMIT && diver->stock.steps < diver->stock.step_limit;
}

/* The first branch fixes every pattern that is used whole, if there are any. The others fix one. */
static void fix_branch(Diver *diver, const GArray *uses, const Ranked *ranked, int branch)
{
    guint before = diver->fixed->len;
    for (guint i = 0; branch == 0 && i < uses->len; i++) {
        const PatternUse *use = &g_array_index(uses, PatternUse, i);
        fix(diver, &use->pattern, (int)(use->amount + AMOUNT_TOLERANCE));
    }
    if (diver->fixed->len == before) {
        fix(diver, &g_array_index(uses, PatternUse, ranked[branch].index).pattern, 1);
    }
}

/* Each call fixes at least one bin, so the depth is at most `target`. `bound` is for the items that
 * are left. */
static bool dive(Diver *diver, int target, GArray *patterns, int *bound)
{
    guint depth = diver->fixed->len;
    int cutoff = target - (int)depth;
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(PatternUse));
    *bound = program_solve(&diver->stock, diver->counts, cutoff, patterns, uses);
    if (*bound > cutoff || uses->len == 0) {
        diver->failures++;
        return *bound <= cutoff;
    }
    g_autofree Ranked *ranked = g_new(Ranked, uses->len);
    for (guint i = 0; i < uses->len; i++) {
        double noise = 1 + CHOICE_NOISE * random_ratio(&diver->stock.random);
        ranked[i] = (Ranked){-g_array_index(uses, PatternUse, i).amount * noise, (int)i};
    }
    ranked_sort(ranked, (int)uses->len);
    for (int branch = 0; branch < MIN(BRANCH_LIMIT, (int)uses->len) && may_go_on(diver); branch++) {
        g_autoptr(GArray) inherited = g_array_copy(patterns);
        int left_bound;
        fix_branch(diver, uses, ranked, branch);
        if (dive(diver, target, inherited, &left_bound)) {
            return true;
        }
        release(diver, depth);
    }
    return false;
}

static void assign_slots(const Diver *diver, int *slot_of)
{
    int next_item[PATTERN_KIND_LIMIT] = {0};
    memset(slot_of, 0, diver->item_count * sizeof *slot_of);
    for (guint slot = 0; slot < diver->fixed->len; slot++) {
        const Pattern *pattern = &g_array_index(diver->fixed, Pattern, slot);
        for (int i = 0; i < pattern->count; i++) {
            int *item = &next_item[pattern->kinds[i]];
            while (diver->kind_of[*item] != pattern->kinds[i]) {
                ++*item;
            }
            slot_of[(*item)++] = (int)slot;
        }
    }
}

bool diver_search(Diver *diver, int target, int64_t *steps, int *bound, int *slot_of)
{
    diver->stock.steps = 0;
    diver->stock.step_limit = *steps;
    diver->failures = 0;
    int proven;
    bool found = dive(diver, target, diver->patterns, &proven);
    if (found) {
        assign_slots(diver, slot_of);
    }
    release(diver, 0);
    *bound = MAX(*bound, proven);
    *steps = diver->stock.steps;
    return found;
}
