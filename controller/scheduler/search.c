#include "controller/scheduler/search.h"

#include <math.h>

#include "controller/scheduler/demand_staging.h"
#include "controller/scheduler/peaks.h"
#include "controller/scheduler/quick_search.h"
#include "models/admission.h"

/* No real job keeps to its estimate, whatever has been seen so far. */
#define REAL_OVERRUN_RATIO 0.1

#define STACK_CANDIDATES 128
#define NEGLIGIBLE_COST_SHARE 1e-6

/* With this many hosts' worth of work in a pool, no host stays partly filled for long. */
#define BUSY_POOL_HOSTS 1.0

/* One pool at one frequency, with its cheapest start if capacity were no object. */
typedef struct {
    RunCost run;
    Starts starts;
    PricedStart bound;
} Candidate;

bool search_may_use(const Search *search, const Demand *demand, int pool)
{
    return demand_may_use(demand, pool) && (search->pool == NO_INDEX || search->pool == pool);
}

Time search_margin_s(const Search *search, const Pool *pool, Time duration_s)
{
    double margin_s = search->outlook->overrun_ratio * (double)duration_s;
    if (pool->driver != DRIVER_SIMULATED) {
        margin_s = MINUTE_S + MAX(margin_s, REAL_OVERRUN_RATIO * (double)duration_s);
    }
    return duration_ceil_s(margin_s);
}

Time search_latest_start(const Search *search, const Request *request, Time due)
{
    Time margin_s =
        search_margin_s(search, &search->fleet->pools[request->pool], request->duration_s);
    return MIN(due - request->duration_s - margin_s, search->now + HORIZON_S);
}

static int frequency_index(const ServerModel *model, double frequency_ghz)
{
    int index = model->frequencies_ghz.count - 1;
    while (index > 0 && model->frequencies_ghz.values[index] > frequency_ghz) {
        index--;
    }
    return index;
}

double search_least_energy_j(const Search *search, const Demand *demand)
{
    double least_j = INFINITY;
    for (int index = 0; search->outlook->has_negative_cost && index < search->fleet->pool_count;
         index++) {
        const Pool *pool = &search->fleet->pools[index];
        for (int i = search->outlook->pools[index].lowest_frequency;
             demand_may_use(demand, index) && i < pool->model->frequencies_ghz.count; i++) {
            RunCost run = run_cost_of(search->outlook, demand, index, i);
            least_j = MIN(least_j, run.power_w * (double)run.request.duration_s);
        }
    }
    return least_j;
}

/* A woken host draws its idle power for all its cores, while a run is charged only for its own.
 * The rest is the run's doing too, unless so much work is expected that others will fill the host.
 */
static double waking_cost(const Search *search, const RunCost *run, Time start)
{
    const Request *request = &run->request;
    const Pool *pool = &search->fleet->pools[request->pool];
    int host_cores = pool->model->cores;
    double expected_hosts =
        search->outlook->expected_cores / search->fleet->pool_count / host_cores;
    if (!pool->sleeps || expected_hosts >= BUSY_POOL_HOSTS) {
        return 0;
    }
    const Profile *free = timeline_pool_profile(search->timeline, request->pool);
    Time end = start + request->duration_s;
    double cost_per_w = 0;
    for (int i = profile_find(free, start); i < free->count && free->steps[i].time < end; i++) {
        int beyond_awake = request->demand->cores - free->steps[i].free.units % host_cores;
        int stranded = beyond_awake > 0 ? (host_cores - beyond_awake % host_cores) % host_cores : 0;
        Time from = MAX(free->steps[i].time, start);
        Time to = i + 1 < free->count ? MIN(free->steps[i + 1].time, end) : end;
        cost_per_w +=
            stranded * MAX(0, curve_sum(run->objective, from - run->origin, to - run->origin));
    }
    return (1 - expected_hosts / BUSY_POOL_HOSTS) * pool_core_awake_w(pool) * cost_per_w;
}

double search_cost(const Search *search, const Demand *demand, const Placement *placement)
{
    if (!search->outlook) {
        return 0;
    }
    const ServerModel *model = search->fleet->pools[placement->pool].model;
    RunCost run = run_cost_of(search->outlook, demand, placement->pool,
                              frequency_index(model, placement->frequency_ghz));
    run_cost_limit_reward(&run, search_least_energy_j(search, demand));
    Time start = MAX(placement->start, search->now);
    return run_cost_at(&run, start) + waking_cost(search, &run, start) +
           peaks_cost(search, demand, placement);
}

/* Returns how many it wrote. */
static int list_candidates(const Search *search, const Demand *demand, Time due, Candidate *list)
{
    Time first = MAX(search->now, demand->release);
    double least_energy_j = search_least_energy_j(search, demand);
    int count = 0;
    for (int index = 0; index < search->fleet->pool_count; index++) {
        const Pool *pool = &search->fleet->pools[index];
        if (!search_may_use(search, demand, index)) {
            continue;
        }
        for (int frequency = pool->model->frequencies_ghz.count - 1;
             frequency >= search->outlook->pools[index].lowest_frequency; frequency--) {
            RunCost run = run_cost_of(search->outlook, demand, index, frequency);
            Time last = search_latest_start(search, &run.request, due);
            if (last < first) {
                break;
            }
            run_cost_limit_reward(&run, least_energy_j);
            Starts starts = {first, last};
            list[count++] = (Candidate){run, starts, run_cost_cheapest(&run, starts)};
        }
    }
    return count;
}

static PricedStart cheapest_free_start(const Search *search, const Candidate *candidate,
                                       const Profile *host_starts)
{
    const Request *request = &candidate->run.request;
    Starts run = {candidate->bound.start, candidate->bound.start};
    if (timeline_next_starts(search->timeline, request, host_starts, &run)) {
        return candidate->bound;
    }
    PricedStart best = {.cost = INFINITY};
    for (run = candidate->starts;
         timeline_next_starts(search->timeline, request, host_starts, &run);
         run = (Starts){run.last + 1, candidate->starts.last}) {
        PricedStart cheapest = run_cost_cheapest(&candidate->run, run);
        best = cheapest.cost < best.cost ? cheapest : best;
    }
    return best;
}

/* From the first to the last start that the totals allow for less than `cost`. */
static Starts promising_starts(const Search *search, const Candidate *candidate, double cost)
{
    Starts hull = {candidate->starts.last, candidate->starts.first};
    for (Starts run = candidate->starts;
         timeline_next_starts(search->timeline, &candidate->run.request, NULL, &run);
         run = (Starts){run.last + 1, candidate->starts.last}) {
        if (run_cost_cheapest(&candidate->run, run).cost < cost) {
            hull = (Starts){MIN(hull.first, run.first), run.last};
        }
    }
    return hull;
}

static void try_candidate(const Search *search, const Candidate *candidate, Option *best)
{
    const Request *request = &candidate->run.request;
    PricedStart found = cheapest_free_start(search, candidate, NULL);
    if (found.cost < best->cost && !timeline_hosts_fit(search->timeline, request, found.start)) {
        Starts starts = promising_starts(search, candidate, best->cost);
        found = cheapest_free_start(search, candidate,
                                    timeline_host_starts(search->timeline, request, starts));
    }
    if (found.cost < best->cost) {
        found.cost += waking_cost(search, &candidate->run, found.start);
    }
    if (found.cost < best->cost) {
        *best = (Option){request_placement(request, found.start), found.cost};
    }
}

bool search_cheapest(const Search *search, const Demand *demand, Time due, Option *best)
{
    if (peaks_need_weighing(search->timeline)) {
        return peaks_search_cheapest(search, demand, due, best);
    }
    if (search->crowding) {
        return quick_search(search, demand, due, best);
    }
    int limit = 0;
    for (int pool = 0; pool < search->fleet->pool_count; pool++) {
        limit += search->fleet->pools[pool].model->frequencies_ghz.count;
    }
    Candidate on_stack[STACK_CANDIDATES];
    g_autofree Candidate *on_heap = limit > STACK_CANDIDATES ? g_new(Candidate, limit) : NULL;
    Candidate *list = on_heap ? on_heap : on_stack;
    int count = list_candidates(search, demand, due, list);
    best->cost = INFINITY;
    for (;;) {
        Candidate *promising = NULL;
        double bound = best->cost;
        for (Candidate *candidate = list; candidate < list + count; candidate++) {
            if (candidate->bound.cost < bound) {
                bound = candidate->bound.cost;
                promising = candidate;
            }
        }
        if (!promising) {
            return isfinite(best->cost);
        }
        try_candidate(search, promising, best);
        promising->bound.cost = INFINITY;
    }
}

static double highest_frequency_ghz(const Fleet *fleet, const Pool *pool, const Demand *demand)
{
    const double *frequencies_ghz = pool->model->frequencies_ghz.values;
    int index = pool->model->frequencies_ghz.count - 1;
    while (index > pool_lowest_frequency(pool) &&
           !admission_fits_power_cap(fleet, pool, demand->cores, frequencies_ghz[index])) {
        index--;
    }
    return frequencies_ghz[index];
}

Request search_fastest(const Search *search, const Demand *demand, int index)
{
    const Pool *pool = &search->fleet->pools[index];
    double frequency_ghz = highest_frequency_ghz(search->fleet, pool, demand);
    return (Request){demand, index, frequency_ghz, demand_duration_s(demand, pool, frequency_ghz)};
}

bool search_earliest(const Search *search, const Demand *demand, Time latest_start, Option *best)
{
    Time best_moment = TIME_NEVER;
    int pool_count = search->fleet->pool_count;
    for (int i = 0; i < pool_count; i++) {
        /* Blind to cost, pools take turns at ties; the file's order would be a preference. */
        int index = search->outlook ? i : (int)((MAX(demand->id - 1, 0) + i) % pool_count);
        if (!search_may_use(search, demand, index)) {
            continue;
        }
        Request request = search_fastest(search, demand, index);
        Time lead_s = demand_ranks_by_end(demand) ? request.duration_s : 0;
        Time to_beat = best_moment - lead_s - !search->outlook;
        Starts starts = {MAX(search->now, demand->release), MIN(latest_start, to_beat)};
        Time start;
        if (!(search->crowding && latest_start == TIME_NEVER
                  ? quick_first_start(search, &request, starts, &start)
                  : timeline_first_start(search->timeline, &request, starts, &start))) {
            continue;
        }
        Option option = {.placement = request_placement(&request, start)};
        option.cost = search_cost(search, demand, &option.placement);
        if (start + lead_s < best_moment || option.cost < best->cost) {
            *best = option;
            best_moment = start + lead_s;
        }
    }
    return best_moment != TIME_NEVER;
}

static bool costs_no_more(const Search *search, const Placement *placement, Time start)
{
    const Outlook *outlook = search->outlook;
    const Curve *objective = &outlook->sites[search->fleet->pools[placement->pool].site].objective;
    Time duration_s = placement->end - placement->start;
    Time from_s = start - outlook->start;
    Time planned_s = placement->start - outlook->start;
    double extra = curve_sum(objective, from_s, from_s + duration_s) -
                   curve_sum(objective, planned_s, planned_s + duration_s);
    return extra <= NEGLIGIBLE_COST_SHARE * outlook->typical_objective * (double)duration_s;
}

void search_sooner(const Search *search, const Demand *demand, Placement *placement)
{
    Timeline *timeline = search->timeline;
    Request request = {demand, placement->pool, placement->frequency_ghz,
                       placement->end - placement->start};
    Starts starts = {MAX(search->now, demand->release), placement->start - 1};
    Time start = starts.first;
    peaks_keep(search);
    bool found =
        search->crowding
            ? start <= starts.last && costs_no_more(search, placement, start) &&
                  timeline_next_starts(timeline, &request, NULL, &(Starts){start, start}) &&
                  timeline_hosts_fit(timeline, &request, start)
            : timeline_first_start(timeline, &request, starts, &start) &&
                  costs_no_more(search, placement, start);
    peaks_lift(search);
    if (found) {
        placement_delay(placement, start);
    }
}

bool search_in_time(const Search *search, const Demand *demand, Option *best)
{
    bool found = search_cheapest(search, demand, demand->deadline, best);
    if (found) {
        search_sooner(search, demand, &best->placement);
    }
    return found;
}

bool search_best(const Search *search, const Demand *demand, Option *best)
{
    bool is_flexible = search->outlook && demand->deadline != TIME_NEVER;
    return (is_flexible && search_in_time(search, demand, best)) ||
           search_earliest(search, demand, TIME_NEVER, best);
}
