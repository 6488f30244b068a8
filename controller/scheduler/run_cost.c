#include "controller/scheduler/run_cost.h"

#include <math.h>

#include "controller/scheduler/demand_staging.h"
#include "controller/scheduler/simd.h"

/* Waiting a second costs this share of running for one: above rounding, below any real gain. */
#define DELAY_WEIGHT 1e-7

#define BATCH_STARTS 256

/* Dwarfs any real cost, and unlike infinity may be multiplied by zero. */
#define FULL_COST 1e200

RunCost run_cost_of(const Outlook *outlook, const Demand *demand, int pool_index, int frequency)
{
    const Fleet *fleet = outlook->fleet;
    const Pool *pool = &fleet->pools[pool_index];
    double frequency_ghz = pool->model->frequencies_ghz.values[frequency];
    Time duration_s = demand_duration_s(demand, pool, frequency_ghz);
    double power_w = demand->cores * outlook->pools[pool_index].core_power_w[frequency];
    double core_hours = demand->cores * (double)duration_s / HOUR_S;
    double fixed_cost = core_hours * fleet->sites[pool->site].operating_cost_per_core_hour;
    if (demand->staging_offset) {
        /* The network's energy is spread over the run, and needs none of the site's cooling. */
        const Staging *staging = demand_staging(demand, pool->site);
        power_w += staging->energy_j / (double)duration_s / outlook->sites[pool->site].pue.rate[0];
        fixed_cost += staging->egress_cost;
    }
    return (RunCost){
        .request = {demand, pool_index, frequency_ghz, duration_s},
        .origin = outlook->start,
        .objective = &outlook->sites[pool->site].objective,
        .scarcity = &outlook->pools[pool_index].scarcity,
        .power_w = power_w,
        .paid_power_w = power_w,
        .footprint = demand_footprint(demand, fleet, pool_index),
        .fixed_cost = fixed_cost,
        .delay_cost_per_s = DELAY_WEIGHT * outlook->typical_objective * demand->cores,
    };
}

void run_cost_limit_reward(RunCost *run, double least_energy_j)
{
    run->paid_power_w = MIN(run->power_w, least_energy_j / (double)run->request.duration_s);
    /* Equal rewards must not tie, so each joule beyond the least costs a token. */
    double wasted_j = (run->power_w - run->paid_power_w) * (double)run->request.duration_s;
    run->fixed_cost += wasted_j * run->delay_cost_per_s / run->request.demand->cores;
}

static inline double combine(const RunCost *run, double energy, double scarcity, double delay_s)
{
    double charged = run->power_w * energy;
    double paid = run->paid_power_w * energy;
    return (charged > paid ? charged : paid) + run->footprint * scarcity +
           run->delay_cost_per_s * delay_s + run->fixed_cost;
}

double run_cost_at(const RunCost *run, Time start)
{
    Time from_s = start - run->origin;
    Time to_s = from_s + run->request.duration_s;
    return combine(run, curve_sum(run->objective, from_s, to_s),
                   curve_sum(run->scarcity, from_s, to_s), (double)from_s);
}

/* Prices `count` starts a slot apart, which end within the curves, and returns the least. Lanes
 * share no sum and a minimum has no rounding, so every CPU gets the same bits. */
FOR_EACH_CPU static double price_starts(const RunCost *shared, Time from_s, int count,
                                        double *restrict costs)
{
    const RunCost run = *shared;
    Time to_s = from_s + run.request.duration_s;
    const double *energy_sum = run.objective->sum + from_s / SLOT_S;
    const double *energy_rate = run.objective->rate + from_s / SLOT_S;
    const double *scarcity_sum = run.scarcity->sum + from_s / SLOT_S;
    const double *scarcity_rate = run.scarcity->rate + from_s / SLOT_S;
    Time span = to_s / SLOT_S - from_s / SLOT_S;
    double head_s = (double)(from_s % SLOT_S);
    double tail_s = (double)(to_s % SLOT_S);
    double least = INFINITY;
#pragma omp simd reduction(min : least)
    for (int i = 0; i < count; i++) {
        double energy = (energy_sum[i + span] + energy_rate[i + span] * tail_s) -
                        (energy_sum[i] + energy_rate[i] * head_s);
        double scarcity = (scarcity_sum[i + span] + scarcity_rate[i + span] * tail_s) -
                          (scarcity_sum[i] + scarcity_rate[i] * head_s);
        costs[i] = combine(&run, energy, scarcity, (double)from_s + (double)i * SLOT_S);
        least = costs[i] < least ? costs[i] : least;
    }
    return least;
}

static void keep_cheaper(PricedStart *best, Time start, double cost)
{
    if (cost < best->cost) {
        *best = (PricedStart){start, cost};
    }
}

static int position_of(const double *costs, double cost)
{
    int position = 0;
    while (costs[position] != cost) {
        position++;
    }
    return position;
}

/* Tries `first` and every start a whole number of slots after it. */
static void try_every_slot(const RunCost *run, Time first, Time last, PricedStart *best)
{
    Time last_on_curves =
        MIN(last, run->origin + (Time)run->objective->slots * SLOT_S - run->request.duration_s);
    while (first <= last_on_curves) {
        double costs[BATCH_STARTS];
        int count = (int)MIN((last_on_curves - first) / SLOT_S + 1, BATCH_STARTS);
        double least = price_starts(run, first - run->origin, count, costs);
        if (least < best->cost) {
            *best = (PricedStart){first + position_of(costs, least) * SLOT_S, least};
        }
        first += count * SLOT_S;
    }
    for (; first <= last; first += SLOT_S) {
        keep_cheaper(best, first, run_cost_at(run, first));
    }
}

/* Cost is linear in the start between the points where the start or the end crosses a slot. */
PricedStart run_cost_cheapest(const RunCost *run, Starts starts)
{
    PricedStart best = {starts.first, run_cost_at(run, starts.first)};
    if (starts.last == starts.first) {
        return best;
    }
    Time duration_s = run->request.duration_s;
    try_every_slot(run, time_ceil(starts.first, SLOT_S), starts.last, &best);
    if (duration_s % SLOT_S != 0) {
        try_every_slot(run, time_ceil(starts.first + duration_s, SLOT_S) - duration_s, starts.last,
                       &best);
    }
    keep_cheaper(&best, starts.last, run_cost_at(run, starts.last));
    return best;
}

FOR_EACH_CPU static double rule_out_full(const int *full_before, int span, int count,
                                         double *restrict costs)
{
    double least = INFINITY;
#pragma omp simd reduction(min : least)
    for (int i = 0; i < count; i++) {
        costs[i] += (full_before[i + span] - full_before[i]) * FULL_COST;
        least = costs[i] < least ? costs[i] : least;
    }
    return least;
}

PricedStart run_cost_cheapest_open(const RunCost *run, Starts starts, const int *full_before)
{
    Time from_s = starts.first - run->origin;
    Time duration_s = run->request.duration_s;
    PricedStart best = {.cost = INFINITY};
    if (!full_before || full_before[time_ceil(from_s + duration_s, SLOT_S) / SLOT_S] ==
                            full_before[from_s / SLOT_S]) {
        best = (PricedStart){starts.first, run_cost_at(run, starts.first)};
    }
    Time slot = from_s / SLOT_S + 1;
    int count = (int)MIN((starts.last - run->origin) / SLOT_S - slot + 1, BATCH_STARTS);
    double costs[BATCH_STARTS];
    double least = price_starts(run, slot * SLOT_S, count, costs);
    if (full_before && least < best.cost) {
        least = rule_out_full(full_before + slot, (int)(time_ceil(duration_s, SLOT_S) / SLOT_S),
                              count, costs);
    }
    if (least < MIN(best.cost, FULL_COST / 2)) {
        best = (PricedStart){run->origin + (slot + position_of(costs, least)) * SLOT_S, least};
    }
    return best;
}
