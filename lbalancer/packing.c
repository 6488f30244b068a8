/* First fit gives a packing. Dives into the linear program then prove a bound and try to reach it,
 * and trading, which knows every dimension and rule, gives up one bin after another. */
#include "lbalancer/packing.h"

#include <string.h>

#include "lbalancer/packing_dive.h"
#include "lbalancer/packing_trade.h"
#include "lbalancer/ranked.h"

#define NONE (-1)
#define VOLUME_MIN 1e-15
/* Shares of the effort: trading before the dives, and all before the last trading. */
#define FIRST_TRADING_SHARE 0.002
#define DIVING_SHARE 0.9

static GArray *content_of(Solver *solver, int bin)
{
    if (!solver->contents[bin]) {
        solver->contents[bin] = g_array_new(FALSE, FALSE, sizeof(int));
    }
    return solver->contents[bin];
}

/* Whether another bin in use admits the item. */
static bool has_elsewhere(const Solver *solver, int item, int rank)
{
    for (int other = 0; other < solver->used; other++) {
        if (other != rank && may_join(solver->packing, item, solver->bins[other], NULL, 0)) {
            return true;
        }
    }
    return false;
}

/* Empties the least filled bin into the pool, unless rules tie every bin to one of its items. */
static bool give_up_bin(Solver *solver)
{
    int chosen = NONE;
    double least = G_MAXDOUBLE;
    for (int rank = 0; rank < solver->used; rank++) {
        const GArray *content = solver->contents[solver->bins[rank]];
        double volume = 0;
        for (guint i = 0; i < content->len && volume < least; i++) {
            int item = items_of(content)[i];
            volume += has_elsewhere(solver, item, rank) ? solver->volumes[item] : least;
        }
        if (volume < least) {
            chosen = rank;
            least = volume;
        }
    }
    solver->steps += solver->packing->item_count;
    if (chosen == NONE) {
        return false;
    }
    solver_spill(solver, chosen);
    swap_ranks(solver, chosen, --solver->used);
    return true;
}

static void sum_vectors(const double *vectors, int count, int dimensions, double *sums)
{
    for (int i = 0; i < count * dimensions; i++) {
        sums[i % dimensions] += vectors[i];
    }
}

/* A dimension weighs as much as it is scarce, and the bins that hold most of the items come first.
 */
static void measure(Solver *solver)
{
    const Packing *packing = solver->packing;
    double needed[PACKING_DIMENSION_LIMIT] = {0};
    double offered[PACKING_DIMENSION_LIMIT] = {0};
    sum_vectors(packing->sizes, packing->item_count, packing->dimensions, needed);
    sum_vectors(packing->capacities, packing->bin_count, packing->dimensions, offered);
    for (int item = 0; item < packing->item_count; item++) {
        solver->volumes[item] = VOLUME_MIN;
        for (int d = 0; d < packing->dimensions; d++) {
            solver->volumes[item] +=
                offered[d] > 0 ? size_of(packing, item)[d] * needed[d] / offered[d] / offered[d]
                               : 0;
        }
    }
    g_autofree Ranked *ranked = g_new0(Ranked, packing->bin_count);
    for (int bin = 0; bin < packing->bin_count; bin++) {
        double share = G_MAXDOUBLE;
        for (int d = 0; d < packing->dimensions; d++) {
            double capacity = capacity_of(packing, bin)[d];
            share = needed[d] > 0 ? MIN(share, capacity / needed[d]) : share;
            solver->bins_differ |= capacity != packing->capacities[d];
        }
        ranked[bin] = (Ranked){-share, bin};
    }
    ranked_sort(ranked, packing->bin_count);
    for (int rank = 0; rank < packing->bin_count; rank++) {
        solver->bins[rank] = ranked[rank].index;
    }
}

/* Puts the item in the first bin that takes it, or else in the pool. */
static void fit_first(Solver *solver, double *rooms, int item)
{
    const Packing *packing = solver->packing;
    for (int rank = 0; rank < packing->bin_count; rank++) {
        int bin = solver->bins[rank];
        double *room = rooms + bin * packing->dimensions;
        double left[PACKING_DIMENSION_LIMIT];
        if (!take_room(packing, room, item, left)) {
            continue;
        }
        GArray *content = content_of(solver, bin);
        if (may_join(packing, item, bin, items_of(content), (int)content->len)) {
            memcpy(room, left, packing->dimensions * sizeof *room);
            g_array_append_val(content, item);
            if (rank >= solver->used) {
                swap_ranks(solver, rank, solver->used++);
            }
            return;
        }
    }
    g_array_append_val(solver->pool, item);
}

static double *copy_capacities(const Packing *packing)
{
    return g_memdup2(packing->capacities,
                     sizeof(double) * packing->bin_count * packing->dimensions);
}

static bool is_confined(const Packing *packing, int item)
{
    for (int bin = 0; packing->allows && bin < packing->bin_count; bin++) {
        if (!packing->allows(packing->context, item, bin)) {
            return true;
        }
    }
    return false;
}

/* The items that not every bin admits go first, and within each kind the largest. */
static void fit_decreasing(Solver *solver)
{
    const Packing *packing = solver->packing;
    g_autofree double *rooms = copy_capacities(packing);
    g_autofree Ranked *ranked = g_new0(Ranked, packing->item_count);
    for (int item = 0; item < packing->item_count; item++) {
        double volume = solver->volumes[item];
        ranked[item] = (Ranked){is_confined(packing, item) ? -volume : 1 / volume, item};
    }
    ranked_sort(ranked, packing->item_count);
    for (int i = 0; i < packing->item_count; i++) {
        fit_first(solver, rooms, ranked[i].index);
    }
}

/* Returns how many bins hold items. */
static int record(const Solver *solver, int *bin_of)
{
    int count = 0;
    for (guint i = 0; i < solver->pool->len; i++) {
        bin_of[items_of(solver->pool)[i]] = NONE;
    }
    for (int rank = 0; rank < solver->used; rank++) {
        const GArray *content = solver->contents[solver->bins[rank]];
        count += content->len > 0;
        for (guint i = 0; i < content->len; i++) {
            bin_of[items_of(content)[i]] = solver->bins[rank];
        }
    }
    return count;
}

static void solver_clear(Solver *solver)
{
    for (int bin = 0; bin < solver->packing->bin_count; bin++) {
        g_clear_pointer(&solver->contents[bin], g_array_unref);
    }
    g_array_unref(solver->pool);
    g_free(solver->contents);
    g_free(solver->volumes);
    g_free(solver->values);
    g_free(solver->bins);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Solver, solver_clear)

static bool is_open(const Packing *packing, const PackingResult *result)
{
    return result->lower_bound < (result->bins > 0 ? result->bins : packing->bin_count + 1);
}

static void trade_down(Solver *solver, int64_t step_limit, PackingResult *result, int *bin_of)
{
    while (is_open(solver->packing, result) && solver_empty_pool(solver, step_limit)) {
        if (result->bins == 0 || solver->used < result->bins) {
            result->bins = record(solver, bin_of);
        }
        if (!is_open(solver->packing, result) || !give_up_bin(solver)) {
            return;
        }
    }
}

/* Turns slots into the largest bins, and returns how many it takes; 0 if that breaks any rule. */
static int fill_slots(const Packing *packing, const int *largest_first, int *slot_of)
{
    g_autofree double *rooms = copy_capacities(packing);
    int bins = 0;
    for (int item = 0; item < packing->item_count; item++) {
        bins = MAX(bins, slot_of[item] + 1);
        int bin = slot_of[item] = largest_first[slot_of[item]];
        double *room = rooms + bin * packing->dimensions;
        bool fits = take_room(packing, room, item, room) && may_join(packing, item, bin, NULL, 0);
        for (int other = 0; fits && packing->conflict && other < item; other++) {
            fits = slot_of[other] != bin || !packing->conflict(packing->context, item, other);
        }
        if (!fits) {
            return 0;
        }
    }
    return bins;
}

/* Aims by turns at the bound and at one bin less than the best so far. */
static void dive_down(Solver *solver, const int *largest_first, int64_t step_limit,
                      PackingResult *result, int *bin_of)
{
    const Packing *packing = solver->packing;
    Diver *diver = is_open(packing, result) ? diver_new(packing) : NULL;
    g_autofree int *found = g_new(int, packing->item_count);
    for (int turn = 0; diver && is_open(packing, result) && solver->steps < step_limit; turn++) {
        int target = turn % 2 && result->bins > 0 ? result->bins - 1 : result->lower_bound;
        int64_t steps = step_limit - solver->steps;
        bool reached = diver_search(diver, target, &steps, &result->lower_bound, found);
        solver->steps += steps + 1;
        int bins = reached ? fill_slots(packing, largest_first, found) : 0;
        if (bins > 0) {
            memcpy(bin_of, found, packing->item_count * sizeof *found);
            result->bins = bins;
        } else if (reached) {
            break;
        }
    }
    diver_free(diver);
}

PackingResult packing_solve(const Packing *packing, int64_t step_limit, int *bin_of)
{
    g_auto(Solver) solver = {
        .packing = packing,
        .volumes = g_new0(double, packing->item_count),
        .values = g_new(double, packing->item_count),
        .bins = g_new0(int, packing->bin_count),
        .contents = g_new0(GArray *, packing->bin_count),
        .pool = g_array_new(FALSE, FALSE, sizeof(int)),
        .bins_differ = packing->allows != NULL,
    };
    measure(&solver);
    g_autofree int *largest_first = g_memdup2(solver.bins, packing->bin_count * sizeof(int));
    fit_decreasing(&solver);
    record(&solver, bin_of);
    /* Bins that first fit had no use for may still take what the trades set free. */
    for (; solver.pool->len > 0 && solver.used < packing->bin_count; solver.used++) {
        content_of(&solver, solver.bins[solver.used]);
    }
    PackingResult result = {.lower_bound = packing_lower_bound(packing)};
    trade_down(&solver, (int64_t)(step_limit * FIRST_TRADING_SHARE), &result, bin_of);
    dive_down(&solver, largest_first, (int64_t)(step_limit * DIVING_SHARE), &result, bin_of);
    trade_down(&solver, step_limit, &result, bin_of);
    return result;
}
