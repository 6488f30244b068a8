#include "lbalancer/packing_trade.h"

#include <string.h>

#define OFFERED_FROM_BIN 6
#define OFFERED_FROM_POOL 8
#define OFFER_LIMIT (OFFERED_FROM_BIN + OFFERED_FROM_POOL)
#define VALUE_GROWTH 0.005
#define VALUE_ROUNDING 1e-12
#define RESTART_SWEEPS 2000
#define TRADE_STEPS 10
#define SPILT_BINS 1
#define SPILL_CANDIDATES 8

/* The items that a bin and the pool put up, and the search for the best set of them. */
typedef struct {
    Solver *solver;
    int items[OFFER_LIMIT];
    int count;
    double value_from[OFFER_LIMIT + 1]; /* of the items from this one on */
    unsigned rivals[OFFER_LIMIT];       /* sets are bit masks */
    unsigned held;
    unsigned best;
    double best_value;
} Offer;

/* Of sets that are worth the same it takes one that differs from what the bin holds, so that the
 * search keeps moving. The depth is at most OFFER_LIMIT. */
static void find_best_set(Offer *offer, int from, unsigned set, double value, const double *room)
{
    Solver *solver = offer->solver;
    if (value > offer->best_value && set != offer->held) {
        offer->best = set;
        offer->best_value = value;
    }
    for (int i = from; i < offer->count && value + offer->value_from[i] > offer->best_value; i++) {
        double left[PACKING_DIMENSION_LIMIT];
        int item = offer->items[i];
        solver->steps++;
        if (take_room(solver->packing, room, item, left) && !(offer->rivals[i] & set)) {
            find_best_set(offer, i + 1, set | 1U << i, value + solver->values[item], left);
        }
    }
}

/* Brings up to `limit` random items to the end of the array, and returns how many. */
static int draw(Solver *solver, GArray *array, int limit)
{
    int *items = items_of(array);
    int count = (int)array->len;
    for (int last = count - 1; count > limit && last >= count - limit; last--) {
        int chosen = random_below(&solver->random, last + 1);
        int item = items[chosen];
        items[chosen] = items[last];
        items[last] = item;
    }
    return MIN(count, limit);
}

static void complete_offer(Offer *offer)
{
    const Packing *packing = offer->solver->packing;
    offer->value_from[offer->count] = 0;
    for (int i = offer->count - 1; i >= 0; i--) {
        offer->value_from[i] = offer->value_from[i + 1] + offer->solver->values[offer->items[i]];
        offer->rivals[i] = 0;
        for (int j = 0; packing->conflict && j < i; j++) {
            bool rival = packing->conflict(packing->context, offer->items[i], offer->items[j]);
            offer->rivals[i] |= (unsigned)rival << j;
        }
    }
}

static void remove_item(GArray *array, int item)
{
    guint index = array->len - 1;
    while (items_of(array)[index] != item) {
        index--;
    }
    g_array_remove_index_fast(array, index);
}

static void accept_offer(const Offer *offer, GArray *content)
{
    GArray *pool = offer->solver->pool;
    for (int i = 0; i < offer->count; i++) {
        if ((offer->best ^ offer->held) & 1U << i) {
            bool enters = offer->best & 1U << i;
            remove_item(enters ? pool : content, offer->items[i]);
            g_array_append_val(enters ? content : pool, offer->items[i]);
        }
    }
}

static void trade(Solver *solver, int bin)
{
    const Packing *packing = solver->packing;
    GArray *content = solver->contents[bin];
    int kept = (int)content->len - draw(solver, content, OFFERED_FROM_BIN);
    double room[PACKING_DIMENSION_LIMIT];
    memcpy(room, capacity_of(packing, bin), packing->dimensions * sizeof *room);
    for (int i = 0; i < kept; i++) {
        take_room(packing, room, items_of(content)[i], room);
    }
    Offer offer;
    offer.solver = solver;
    offer.count = 0;
    offer.held = 0;
    offer.best_value = 0;
    int drawn = draw(solver, solver->pool, OFFERED_FROM_POOL);
    for (guint i = solver->pool->len - drawn; i < solver->pool->len; i++) {
        int item = items_of(solver->pool)[i];
        offer.items[offer.count] = item;
        offer.count += may_join(packing, item, bin, items_of(content), kept);
    }
    for (guint i = kept; i < content->len; i++) {
        offer.held |= 1U << offer.count;
        offer.items[offer.count++] = items_of(content)[i];
        offer.best_value += solver->values[items_of(content)[i]];
    }
    offer.best = offer.held;
    offer.best_value *= 1 - VALUE_ROUNDING;
    complete_offer(&offer);
    find_best_set(&offer, 0, 0, 0, room);
    accept_offer(&offer, content);
    solver->steps += TRADE_STEPS + kept;
}

/* Tries an unused bin in place of a used one, since it may suit the pool better. */
static void exchange_bin(Solver *solver, int rank)
{
    const Packing *packing = solver->packing;
    int other = solver->used + random_below(&solver->random, packing->bin_count - solver->used);
    int bin = solver->bins[other];
    GArray *content = solver->contents[solver->bins[rank]];
    double room[PACKING_DIMENSION_LIMIT];
    memcpy(room, capacity_of(packing, bin), packing->dimensions * sizeof *room);
    for (guint i = 0; i < content->len; i++) {
        int item = items_of(content)[i];
        solver->steps++;
        if (!take_room(packing, room, item, room) || !may_join(packing, item, bin, NULL, 0)) {
            return;
        }
    }
    solver->contents[solver->bins[rank]] = solver->contents[bin];
    solver->contents[bin] = content;
    swap_ranks(solver, rank, other);
}

void solver_spill(Solver *solver, int rank)
{
    GArray *content = solver->contents[solver->bins[rank]];
    g_array_append_vals(solver->pool, content->data, content->len);
    g_array_set_size(content, 0);
}

static double value_in(const Solver *solver, int rank)
{
    const GArray *content = solver->contents[solver->bins[rank]];
    double value = 0;
    for (guint i = 0; i < content->len; i++) {
        value += solver->values[items_of(content)[i]];
    }
    return value;
}

/* Poor bins are spilt first and refilled last, which gives the others more to trade with. */
static void spill_poor_bins(Solver *solver)
{
    for (int last = solver->used - 1; last >= MAX(solver->used - SPILT_BINS, 0); last--) {
        for (int i = 0; i < SPILL_CANDIDATES; i++) {
            int rank = random_below(&solver->random, last + 1);
            if (value_in(solver, rank) < value_in(solver, last)) {
                swap_ranks(solver, rank, last);
            }
        }
        solver_spill(solver, last);
    }
}

static void sweep(Solver *solver)
{
    random_shuffle(&solver->random, solver->bins, solver->used);
    spill_poor_bins(solver);
    for (int rank = 0; rank < solver->used && solver->pool->len > 0; rank++) {
        if (solver->bins_differ && solver->used < solver->packing->bin_count) {
            exchange_bin(solver, rank);
        }
        trade(solver, solver->bins[rank]);
    }
    for (guint i = 0; i < solver->pool->len; i++) {
        int item = items_of(solver->pool)[i];
        solver->values[item] +=
            VALUE_GROWTH * solver->volumes[item] * random_ratio(&solver->random);
    }
    solver->steps += 1 + solver->pool->len;
}

bool solver_empty_pool(Solver *solver, int64_t step_limit)
{
    for (int sweeps = 0; solver->pool->len > 0 && solver->steps < step_limit; sweeps++) {
        if (sweeps % RESTART_SWEEPS == 0) {
            memcpy(solver->values, solver->volumes, solver->packing->item_count * sizeof(double));
        }
        sweep(solver);
    }
    return solver->pool->len == 0;
}
