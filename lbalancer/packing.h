/* Vector bin packing: the fewest bins that hold all items. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PACKING_DIMENSION_LIMIT 10

/* A sum of decimal sizes may exceed its true value by rounding, but never by this much. */
#define PACKING_TOLERANCE 5e-10

typedef struct {
    int dimensions;
    int item_count;
    const double *sizes; /* item by item */
    int bin_count;
    const double *capacities; /* bin by bin */
    /* Either may be NULL, for no such rule. */
    bool (*allows)(const void *context, int item, int bin);
    bool (*conflict)(const void *context, int item, int other);
    const void *context;
} Packing;

typedef struct {
    int bins;        /* in use; 0 if some item found no place */
    int lower_bound; /* no packing has fewer */

} PackingResult;

/* A few seconds of search, spent in full only where the result stays above the bound. */
#define PACKING_STEPS 400000000

/* Writes each item's bin, or -1 for an item that found none. */
PackingResult packing_solve(const Packing *packing, int64_t step_limit, int *bin_of);

/* More than `bin_count` if the items cannot fit at all. */
int packing_lower_bound(const Packing *packing);
