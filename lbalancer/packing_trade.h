/* Bins trade items with a pool of those that have no place, each taking the most valuable set that
 * fits. An item gains value while it waits, so the items that are hard to place push out those that
 * are easy, until the pool is empty. */
#pragma once

#include <glib.h>

#include "lbalancer/packing.h"
#include "models/random.h"

typedef struct {
    const Packing *packing;
    Random random;
    int64_t steps;
    double *volumes; /* an item's size as one number */
    double *values;
    int *bins; /* those in use, then the others */
    int used;
    GArray **contents; /* int, by bin; NULL until it is first used */
    GArray *pool;      /* int */
    bool bins_differ;
} Solver;

static inline const double *size_of(const Packing *packing, int item)
{
    return packing->sizes + item * packing->dimensions;
}

static inline const double *capacity_of(const Packing *packing, int bin)
{
    return packing->capacities + bin * packing->dimensions;
}

static inline int *items_of(const GArray *array)
{
    return (int *)array->data;
}

/* Writes the room that is left, and says whether the item fitted. */
static inline bool take_room(const Packing *packing, const double *room, int item, double *left)
{
    const double *size = size_of(packing, item);
    for (int d = 0; d < packing->dimensions; d++) {
        left[d] = room[d] - size[d];
        if (left[d] < -PACKING_TOLERANCE) {
            return false;
        }
    }
    return true;
}

static inline bool may_join(const Packing *packing, int item, int bin, const int *others, int count)
{
    for (int i = 0; packing->conflict && i < count; i++) {
        if (packing->conflict(packing->context, item, others[i])) {
            return false;
        }
    }
    return !packing->allows || packing->allows(packing->context, item, bin);
}

static inline void swap_ranks(Solver *solver, int rank, int other)
{
    int bin = solver->bins[rank];
    solver->bins[rank] = solver->bins[other];
    solver->bins[other] = bin;
}

/* Empties the bin of this rank into the pool. */
void solver_spill(Solver *solver, int rank);

/* Trades until the pool is empty, and says whether it is. */
bool solver_empty_pool(Solver *solver, int64_t step_limit);
