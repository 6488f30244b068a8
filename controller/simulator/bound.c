#include "controller/simulator/bound.h"

#include <math.h>
#include <string.h>

#include "controller/scheduler/run_cost.h"
#include "models/model_runtimes.h"

/* Any prices give a valid bound; more rounds only tighten it. */
#define ROUNDS 100
#define FIRST_STEP 0.06

/* Jobs with less than this share of the mean work are priced, but do not move the prices. */
#define NEGLIGIBLE_WORK 0.05

typedef struct {
    const Fleet *fleet;
    Outlook *outlook;
    GPtrArray *demands;
    int hours;
    double *prices;      /* per core-second, by pool and hour */
    double *mean_prices; /* over the later rounds */
    double *used_core_s;
} Dual;

/* The least that a core can be charged, at whatever load its host is most efficient. */
static double least_core_power_w(const Pool *pool, double frequency_ghz)
{
    const ServerModel *model = pool->model;
    double least_w = INFINITY;
    for (int cores = 1; cores <= model->cores; cores++) {
        double busy_w = server_power_w(model, (double)cores / model->cores) - server_idle_w(model);
        least_w = MIN(least_w, busy_w / cores);
    }
    return pool_core_awake_w(pool) + least_w * server_dvfs_ratio(model, frequency_ghz);
}

static Outlook *hindsight(const Fleet *fleet, Time start, int hours)
{
    Outlook *outlook = outlook_new(fleet, hours * SLOTS_PER_HOUR);
    g_autoptr(CarbonPolicy) policy = carbon_policy_new(fleet);
    outlook_forecast(outlook, start, TIME_NEVER);
    outlook_set_taxes(outlook, policy, policy->virtual_carbon_tax_per_tonne);
    for (int index = 0; index < fleet->pool_count; index++) {
        const Numbers *frequencies_ghz = &fleet->pools[index].model->frequencies_ghz;
        for (int i = 0; i < frequencies_ghz->count; i++) {
            outlook->pools[index].core_power_w[i] =
                least_core_power_w(&fleet->pools[index], frequencies_ghz->values[i]);
        }
    }
    return outlook;
}

/* Without the wait for a host to wake, which a lucky job is spared. */
static RunCost bare_run(const Dual *dual, const Demand *demand, int pool, int frequency)
{
    RunCost run = run_cost_of(dual->outlook, demand, pool, frequency);
    Time spared_s =
        demand->runtime_s > 0 ? pool_overhead_s(&dual->fleet->pools[pool]) : run.request.duration_s;
    run.fixed_cost *= 1 - (double)spared_s / (double)run.request.duration_s;
    run.request.duration_s -= spared_s;
    run.footprint = demand->cores;
    run.delay_cost_per_s = 0;
    return run;
}

static double run_cheapest(Dual *dual, const Demand *demand)
{
    PricedStart best = {.cost = INFINITY};
    Request chosen = {0};
    for (int pool = 0; pool < dual->fleet->pool_count; pool++) {
        int frequencies = dual->fleet->pools[pool].model->frequencies_ghz.count;
        for (int i = 0; demand_may_use(demand, pool) && i < frequencies; i++) {
            RunCost run = bare_run(dual, demand, pool, i);
            Starts starts = {demand->release, demand->deadline - run.request.duration_s};
            PricedStart found = starts.last < starts.first ? best : run_cost_cheapest(&run, starts);
            if (found.cost < best.cost) {
                best = found;
                chosen = run.request;
            }
        }
    }
    Time to_s = best.start + chosen.duration_s - dual->outlook->start;
    for (Time from_s = to_s - chosen.duration_s; from_s < to_s;) {
        Time until_s = MIN(time_floor(from_s, HOUR_S) + HOUR_S, to_s);
        dual->used_core_s[chosen.pool * dual->hours + from_s / HOUR_S] +=
            (double)demand->cores * (double)(until_s - from_s);
        from_s = until_s;
    }
    return best.cost;
}

static double capacity_core_s(const Dual *dual, int cell)
{
    const Pool *pool = &dual->fleet->pools[cell / dual->hours];
    return (double)pool->host_count * pool->model->cores * HOUR_S;
}

/* The dual function, over the jobs with at least `least_core_s` of work. */
static double evaluate(Dual *dual, const double *prices, double least_core_s)
{
    double value = 0;
    for (int pool = 0; pool < dual->fleet->pool_count; pool++) {
        Curve *scarcity = &dual->outlook->pools[pool].scarcity;
        for (int slot = 0; slot < scarcity->slots; slot++) {
            int cell = pool * dual->hours + slot / SLOTS_PER_HOUR;
            scarcity->rate[slot] = prices[cell];
            value -= prices[cell] * capacity_core_s(dual, cell) * SLOT_S / HOUR_S;
            dual->used_core_s[cell] = 0;
        }
        curve_finish(scarcity);
    }
    for (guint i = 0; i < dual->demands->len; i++) {
        const Demand *demand = dual->demands->pdata[i];
        value += demand->cores * demand->runtime_s >= least_core_s ? run_cheapest(dual, demand) : 0;
    }
    return value;
}

static double maximise(Dual *dual, double mean_core_s)
{
    int cells = dual->fleet->pool_count * dual->hours;
    double unit = outlook_core_cost_per_s(dual->outlook);
    double without_prices = evaluate(dual, dual->prices, 0);
    int averaged = ROUNDS / 4;
    for (int left = ROUNDS; left > 0; left--) {
        evaluate(dual, dual->prices, NEGLIGIBLE_WORK * mean_core_s);
        double step = unit * FIRST_STEP * left * left / (ROUNDS * ROUNDS);
        for (int cell = 0; cell < cells; cell++) {
            double excess = dual->used_core_s[cell] / capacity_core_s(dual, cell) - 1;
            dual->prices[cell] = MAX(0, dual->prices[cell] + step * excess);
            dual->mean_prices[cell] += left <= averaged ? dual->prices[cell] / averaged : 0;
        }
    }
    double with_prices = evaluate(dual, dual->mean_prices, 0);
    return MAX(without_prices, with_prices);
}

static Demand *demand_of(const Fleet *fleet, const WorkloadRun *run)
{
    g_auto(JobSpec) spec = job_spec_copy(&run->job->spec);
    model_runtimes_rescale(&spec, MIN(run->job->actual_runtime_s,
                                      isnan(spec.time_limit_s) ? INFINITY : spec.time_limit_s));
    Time deadline = spec.deadline;
    if (deadline == TIME_NEVER) {
        deadline = job_spec_release(&spec, run->job->submit) + duration_ceil_s(spec.runtime_s) +
                   fleet->policy.default_slack_s;
    }
    spec.deadline = MAX(deadline, run->end);
    return demand_new(fleet, 0, &spec, run->job->submit);
}

double bound_objective(const Fleet *fleet, const GArray *runs)
{
    g_autoptr(GPtrArray) demands = g_ptr_array_new_with_free_func((GDestroyNotify)demand_unref);
    Time start = TIME_NEVER;
    Time end = 0;
    double mean_core_s = 0;
    for (guint i = 0; i < runs->len; i++) {
        Demand *demand = demand_of(fleet, &g_array_index(runs, WorkloadRun, i));
        g_ptr_array_add(demands, demand);
        start = MIN(start, time_floor(demand->release, HOUR_S));
        end = MAX(end, demand->deadline);
        mean_core_s += demand->cores * demand->runtime_s / runs->len;
    }
    if (runs->len == 0 || end - start > BOUND_SPAN_LIMIT_S) {
        return NAN;
    }
    int hours = (int)((end - start + DAY_S) / HOUR_S);
    int cells = fleet->pool_count * hours;
    g_autoptr(Outlook) outlook = hindsight(fleet, start, hours);
    g_autofree double *values = g_new0(double, 3 * cells);
    Dual dual = {fleet, outlook, demands, hours, values, values + cells, values + 2 * cells};
    return maximise(&dual, mean_core_s);
}
