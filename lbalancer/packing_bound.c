/* Lower bounds. A dual feasible function maps sizes so that whatever fitted in a bin still does,
 * and the mapped sizes then add up to a bound. */
#include "lbalancer/packing.h"

#include <glib.h>
#include <math.h>

#include "lbalancer/ranked.h"

#define STAIR_LIMIT 24
#define THRESHOLD_LIMIT 128
#define CLIQUE_ITEM_LIMIT 4000
/* Every rounding errs towards a lower bound, by this share of a bin. */
#define MARGIN 1e-9
#define SUM_MARGIN 1e-5

typedef struct {
    double size; /* as a share of the largest bin */
    int count;
} Kind;

static int round_up(double bins)
{
    return (int)ceil(bins - SUM_MARGIN);
}

/* Drops the items below the threshold, and gives a whole bin to those that only they could join. */
static double cut(double size, double threshold)
{
    if (size > 1 - threshold + 2 * MARGIN) {
        return 1;
    }
    return size < threshold - MARGIN ? 0 : size;
}

/* The staircase of Fekete and Schepers. */
static double stair(double size, int stairs)
{
    double scaled = size * (stairs + 1);
    return fabs(scaled - round(scaled)) < MARGIN * (stairs + 1) ? size : floor(scaled) / stairs;
}

/* The function of Carlier, Clautiaux and Moukrim, which counts in units of the threshold. */
static double count_units(double size, double threshold)
{
    double unit = threshold - MARGIN;
    double units = floor((1 + MARGIN) / unit);
    if (size > 0.5 + MARGIN) {
        return 1 - floor((1 + MARGIN - size) / unit) / units;
    }
    return floor(size / unit) / units;
}

static int bound_at(const GArray *kinds, double threshold)
{
    double sums[STAIR_LIMIT + 1] = {0};
    for (guint i = 0; i < kinds->len; i++) {
        const Kind *kind = &g_array_index(kinds, Kind, i);
        double size = cut(kind->size, threshold);
        sums[0] += threshold > SUM_MARGIN ? kind->count * count_units(kind->size, threshold) : 0;
        sums[1] += kind->count * size;
        for (int stairs = 1; stairs < STAIR_LIMIT; stairs++) {
            sums[stairs + 1] += kind->count * stair(size, stairs);
        }
    }
    double most = 0;
    for (int i = 0; i <= STAIR_LIMIT; i++) {
        most = MAX(most, sums[i]);
    }
    return round_up(most);
}

static Ranked *rank_dimension(const double *vectors, int count, int dimensions, int dimension)
{
    Ranked *ranked = g_new(Ranked, count);
    for (int i = 0; i < count; i++) {
        ranked[i] = (Ranked){vectors[i * dimensions + dimension], i};
    }
    ranked_sort(ranked, count);
    return ranked;
}

/* How many of the largest bins the total fills. */
static int bound_by_volume(const Packing *packing, const Ranked *items, const Ranked *bins)
{
    double left = 0;
    for (int i = 0; i < packing->item_count; i++) {
        left += items[i].key;
    }
    left *= 1 - MARGIN;
    int count = 0;
    for (; left > 0 && count < packing->bin_count; count++) {
        left -= bins[packing->bin_count - 1 - count].key + PACKING_TOLERANCE;
    }
    return count + (left > 0);
}

static int bound_in_dimension(const Packing *packing, int dimension)
{
    g_autofree Ranked *items =
        rank_dimension(packing->sizes, packing->item_count, packing->dimensions, dimension);
    g_autofree Ranked *bins =
        rank_dimension(packing->capacities, packing->bin_count, packing->dimensions, dimension);
    int bound = bound_by_volume(packing, items, bins);
    double largest = bins[packing->bin_count - 1].key;
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(Kind));
    for (int i = 0; largest > 0 && i < packing->item_count; i++) {
        if (i == 0 || items[i].key != items[i - 1].key) {
            Kind kind = {MIN(items[i].key / largest, 1), 0};
            g_array_append_val(kinds, kind);
        }
        g_array_index(kinds, Kind, kinds->len - 1).count++;
    }
    for (guint i = 0; i < kinds->len; i += kinds->len / THRESHOLD_LIMIT + 1) {
        double size = g_array_index(kinds, Kind, i).size;
        int found = bound_at(kinds, size <= 0.5 ? size : 0);
        bound = MAX(bound, found);
    }
    return bound;
}

static bool excludes(const Packing *packing, const double *largest, int item, int other)
{
    for (int d = 0; d < packing->dimensions; d++) {
        if (packing->sizes[item * packing->dimensions + d] +
                packing->sizes[other * packing->dimensions + d] >
            largest[d] + PACKING_TOLERANCE) {
            return true;
        }
    }
    return packing->conflict && packing->conflict(packing->context, item, other);
}

/* Items of which no two can share a bin, gathered greedily from those that exclude the most. */
static int bound_by_clique(const Packing *packing)
{
    double largest[PACKING_DIMENSION_LIMIT] = {0};
    for (int i = 0; i < packing->bin_count * packing->dimensions; i++) {
        double *most = &largest[i % packing->dimensions];
        *most = MAX(*most, packing->capacities[i]);
    }
    int count = MIN(packing->item_count, CLIQUE_ITEM_LIMIT);
    g_autofree Ranked *ranked = g_new0(Ranked, count);
    for (int item = 0; item < count; item++) {
        ranked[item].index = item;
        for (int other = 0; other < item; other++) {
            bool excluded = excludes(packing, largest, item, other);
            ranked[item].key -= excluded;
            ranked[other].key -= excluded;
        }
    }
    ranked_sort(ranked, count);
    int size = 0;
    for (int i = 0; i < count; i++) {
        int member = 0;
        while (member < size && excludes(packing, largest, ranked[i].index, ranked[member].index)) {
            member++;
        }
        if (member == size) {
            ranked[size++] = ranked[i];
        }
    }
    return size;
}

int packing_lower_bound(const Packing *packing)
{
    int bound = bound_by_clique(packing);
    for (int dimension = 0; dimension < packing->dimensions; dimension++) {
        int found = bound_in_dimension(packing, dimension);
        bound = MAX(bound, found);
    }
    return bound;
}
