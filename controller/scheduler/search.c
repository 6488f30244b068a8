#include "controller/scheduler/search.h"

#include <math.h>

#include "models/admission.h"

#define STACK_CANDIDATES 128

/* Leaves room to add a duration without passing TIME_NEVER. */
#define LATEST_START (TIME_NEVER / 2)

/* One pool at one frequency, with its cheapest start if capacity were no object. */
typedef struct {
    RunCost run;
    Starts starts;
    PricedStart bound;
} Candidate;

static bool may_use(const Search *search, const Demand *demand, int pool)
{
    return demand_may_use(demand, pool) && (search->pool == NO_INDEX || search->pool == pool);
}

static Placement placement_of(const Request *request, Time start)
{
    return (Placement){request->pool, start, start + request->duration_s, request->frequency_ghz};
}

static int frequency_index(const ServerModel *model, double frequency_ghz)
{
    int index = model->frequencies_ghz.count - 1;
    while (index > 0 && model->frequencies_ghz.values[index] > frequency_ghz) {
        index--;
    }
    return index;
}

static double energy_j(const RunCost *run)
{
    return run->power_w * (double)run->request.duration_s;
}

double search_cost(const Search *search, const Demand *demand, const Placement *placement)
{
    if (!search->outlook) {
        return 0;
    }
    const ServerModel *model = search->fleet->pools[placement->pool].model;
    RunCost run = run_cost_of(search->outlook, demand, placement->pool,
                              frequency_index(model, placement->frequency_ghz));
    return run_cost_at(&run, MAX(placement->start, search->now));
}

/* Returns how many it wrote. */
static int list_candidates(const Search *search, const Demand *demand, Time due, Candidate *list)
{
    Time first = MAX(search->now, demand->release);
    double least_energy_j = INFINITY;
    int count = 0;
    for (int index = 0; index < search->fleet->pool_count; index++) {
        const Pool *pool = &search->fleet->pools[index];
        if (!may_use(search, demand, index)) {
            continue;
        }
        for (int frequency = pool->model->frequencies_ghz.count - 1;
             frequency >= pool_lowest_frequency(pool); frequency--) {
            RunCost run = run_cost_of(search->outlook, demand, index, frequency);
            Time last = MIN(due - run.request.duration_s, search->now + HORIZON_S);
            if (last < first) {
                break;
            }
            least_energy_j = MIN(least_energy_j, energy_j(&run));
            list[count++] = (Candidate){.run = run, .starts = {first, last}};
        }
    }
    for (Candidate *candidate = list; candidate < list + count; candidate++) {
        run_cost_limit_reward(&candidate->run, least_energy_j);
        candidate->bound = run_cost_cheapest(&candidate->run, candidate->starts);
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

static void try_candidate(const Search *search, const Candidate *candidate, Option *best)
{
    const Request *request = &candidate->run.request;
    PricedStart found = cheapest_free_start(search, candidate, NULL);
    if (found.cost < best->cost && !timeline_hosts_fit(search->timeline, request, found.start)) {
        found = cheapest_free_start(
            search, candidate, timeline_host_starts(search->timeline, request, candidate->starts));
    }
    if (found.cost < best->cost) {
        *best = (Option){placement_of(request, found.start), found.cost};
    }
}

bool search_cheapest(const Search *search, const Demand *demand, Time due, Option *best)
{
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

static bool first_start(Timeline *timeline, const Request *request, Starts starts, Time *start)
{
    Starts run = starts;
    if (!timeline_next_starts(timeline, request, NULL, &run)) {
        return false;
    }
    if (!timeline_hosts_fit(timeline, request, run.first)) {
        run.last = starts.last;
        if (!timeline_next_starts(timeline, request, timeline_host_starts(timeline, request, run),
                                  &run)) {
            return false;
        }
    }
    *start = run.first;
    return true;
}

bool search_earliest(const Search *search, const Demand *demand, Time latest_start, Option *best)
{
    Time best_moment = TIME_NEVER;
    int pool_count = search->fleet->pool_count;
    for (int i = 0; i < pool_count; i++) {
        /* Blind to cost, pools take turns at ties; the file's order would be a preference. */
        int index = search->outlook ? i : (int)((MAX(demand->id - 1, 0) + i) % pool_count);
        const Pool *pool = &search->fleet->pools[index];
        if (!may_use(search, demand, index)) {
            continue;
        }
        double frequency_ghz = highest_frequency_ghz(search->fleet, pool, demand);
        Request request = {demand, index, frequency_ghz,
                           demand_duration_s(demand, pool, frequency_ghz)};
        Time lead_s = demand->deadline == TIME_NEVER ? 0 : request.duration_s;
        Time to_beat = best_moment - lead_s - !search->outlook;
        Starts starts = {MAX(search->now, demand->release),
                         MIN(MIN(latest_start, LATEST_START), to_beat)};
        Time start;
        if (!first_start(search->timeline, &request, starts, &start)) {
            continue;
        }
        Option option = {.placement = placement_of(&request, start)};
        option.cost = search_cost(search, demand, &option.placement);
        if (start + lead_s < best_moment || option.cost < best->cost) {
            *best = option;
            best_moment = start + lead_s;
        }
    }
    return best_moment != TIME_NEVER;
}

bool search_best(const Search *search, const Demand *demand, Option *best)
{
    bool is_flexible = search->outlook && demand->deadline != TIME_NEVER;
    return (is_flexible && search_cheapest(search, demand, demand->deadline, best)) ||
           search_earliest(search, demand, TIME_NEVER, best);
}
