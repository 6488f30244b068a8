#include "controller/scheduler/quick_search.h"

#include <math.h>

#include "controller/scheduler/caps.h"

/* Sizes count as alike within a factor of four. */
#define SIZE_CLASSES 6
#define SHAPES (SIZE_CLASSES * SIZE_CLASSES)

/* For the earliest start, tasks, their widths and minutes count as alike within a factor of two.
 * A job of few tasks is quick to search for exactly, and fills the gaps that others miss. */
#define DOUBLINGS 10
#define FINE_SHAPES (DOUBLINGS * DOUBLINGS * DOUBLINGS)
#define FEW_TASKS 3

/* A pool's best run so far. */
typedef struct {
    RunCost run;
    PricedStart found;
    int frequency;
    bool is_tuned; /* its neighbouring frequencies have been tried */
} Bid;

struct Crowding {
    const Fleet *fleet;
    /* By pool and shape: NULL, or how many slots before each are full. */
    int **full_before;
    /* By pool: NULL, or for each fine shape the time until which it has found no room. */
    Time **full_until;
    int *frequencies; /* by pool: the one that won last, which is likely to win again */
    Bid *bids;        /* by pool; scratch */
};

Crowding *crowding_new(const Fleet *fleet)
{
    Crowding *crowding = g_new(Crowding, 1);
    *crowding = (Crowding){fleet, g_new0(int *, fleet->pool_count *SHAPES),
                           g_new0(Time *, fleet->pool_count), g_new(int, fleet->pool_count),
                           g_new(Bid, fleet->pool_count)};
    crowding_forget(crowding);
    return crowding;
}

void crowding_forget(Crowding *crowding)
{
    const Fleet *fleet = crowding->fleet;
    for (int i = 0; i < fleet->pool_count * SHAPES; i++) {
        g_clear_pointer(&crowding->full_before[i], g_free);
    }
    for (int pool = 0; pool < fleet->pool_count; pool++) {
        crowding->frequencies[pool] = fleet->pools[pool].model->frequencies_ghz.count - 1;
        crowding_note_room(crowding, pool);
    }
}

void crowding_note_room(Crowding *crowding, int pool)
{
    g_clear_pointer(&crowding->full_until[pool], g_free);
}

void crowding_free(Crowding *crowding)
{
    if (crowding) {
        crowding_forget(crowding);
        g_free(crowding->full_before);
        g_free(crowding->full_until);
        g_free(crowding->frequencies);
        g_free(crowding->bids);
        g_free(crowding);
    }
}

static int size_class(double size)
{
    return MIN(((int)g_bit_storage((gulong)size) - 1) / 2, SIZE_CLASSES - 1);
}

static int **full_slots(const Search *search, const RunCost *run)
{
    int shape = size_class(run->footprint) * SIZE_CLASSES +
                size_class(run->footprint / run->request.demand->tasks);
    return &search->crowding->full_before[run->request.pool * SHAPES + shape];
}

static void mark_full(const Search *search, const RunCost *run, Time time)
{
    int **counts = full_slots(search, run);
    int slots = run->objective->slots;
    if (!*counts) {
        *counts = g_new0(int, slots + 2);
    }
    for (Time slot = MIN((time - run->origin) / SLOT_S, slots - 1) + 1; slot <= slots + 1; slot++) {
        (*counts)[slot]++;
    }
}

typedef struct {
    const Search *search;
    const Demand *demand;
    Time due;
    double least_energy_j;
} Quest;

static Starts starts_of(const Quest *quest, const RunCost *run)
{
    Time curves_end = run->origin + (Time)run->objective->slots * SLOT_S;
    return (Starts){MAX(quest->search->now, quest->demand->release),
                    search_latest_start(quest->search, &run->request, MIN(quest->due, curves_end))};
}

/* Keeps the frequency in `bid` if it is the cheaper. */
static bool try_frequency(const Quest *quest, int pool, int frequency, Bid *bid)
{
    RunCost run = run_cost_of(quest->search->outlook, quest->demand, pool, frequency);
    Starts starts = starts_of(quest, &run);
    if (starts.last < starts.first) {
        return false;
    }
    run_cost_limit_reward(&run, quest->least_energy_j);
    PricedStart found = run_cost_cheapest_open(&run, starts, *full_slots(quest->search, &run));
    if (found.cost >= bid->found.cost) {
        return false;
    }
    *bid = (Bid){run, found, frequency, bid->is_tuned};
    return true;
}

static void open_bid(const Quest *quest, int pool, Bid *bid)
{
    int top = quest->search->fleet->pools[pool].model->frequencies_ghz.count - 1;
    int likely = MAX(quest->search->crowding->frequencies[pool],
                     quest->search->outlook->pools[pool].lowest_frequency);
    bid->found.cost = INFINITY;
    bid->is_tuned = false;
    if (search_may_use(quest->search, quest->demand, pool) &&
        !try_frequency(quest, pool, likely, bid) && likely != top) {
        try_frequency(quest, pool, top, bid);
    }
}

static void tune(const Quest *quest, int index, Bid *bid)
{
    const Pool *pool = &quest->search->fleet->pools[index];
    int first = bid->frequency;
    bid->is_tuned = true;
    while (bid->frequency > quest->search->outlook->pools[index].lowest_frequency &&
           try_frequency(quest, index, bid->frequency - 1, bid)) {
    }
    while (bid->frequency >= first && bid->frequency < pool->model->frequencies_ghz.count - 1 &&
           try_frequency(quest, index, bid->frequency + 1, bid)) {
    }
    quest->search->crowding->frequencies[index] = bid->frequency;
}

/* Takes the first start within the bid's slot that fits, or else marks what is in the way. */
static bool take(const Quest *quest, const Bid *bid, Option *option)
{
    Timeline *timeline = quest->search->timeline;
    const Request *request = &bid->run.request;
    Time start = bid->found.start;
    Starts starts = {start,
                     MIN(time_floor(start, SLOT_S) + SLOT_S - 1, starts_of(quest, &bid->run).last)};
    if (timeline_next_starts(timeline, request, NULL, &starts) &&
        timeline_hosts_fit(timeline, request, starts.first)) {
        *option = (Option){request_placement(request, starts.first),
                           run_cost_at(&bid->run, starts.first)};
        return true;
    }
    mark_full(quest->search, &bid->run, timeline_tightest_time(timeline, request, start));
    return false;
}

bool quick_search(const Search *search, const Demand *demand, Time due, Option *best)
{
    Quest quest = {search, demand, due, search_least_energy_j(search, demand)};
    Bid *bids = search->crowding->bids;
    int pools = search->fleet->pool_count;
    for (int pool = 0; pool < pools; pool++) {
        open_bid(&quest, pool, &bids[pool]);
    }
    for (;;) {
        int leader = 0;
        for (int pool = 1; pool < pools; pool++) {
            leader = bids[pool].found.cost < bids[leader].found.cost ? pool : leader;
        }
        if (isinf(bids[leader].found.cost)) {
            return false;
        }
        if (!bids[leader].is_tuned) {
            tune(&quest, leader, &bids[leader]);
        }
        if (take(&quest, &bids[leader], best)) {
            return true;
        }
        open_bid(&quest, leader, &bids[leader]);
    }
}

static int doublings(double size)
{
    return MIN((int)g_bit_storage((gulong)size) - 1, DOUBLINGS - 1);
}

static Time *full_until(const Search *search, const Demand *demand, int pool)
{
    Time **times = &search->crowding->full_until[pool];
    *times = *times ? *times : g_new0(Time, FINE_SHAPES);
    double task_cores = demand_footprint(demand, search->fleet, pool) / demand->tasks;
    int size = doublings(demand->tasks) * DOUBLINGS + doublings(task_cores);
    return &(*times)[size * DOUBLINGS + doublings(demand->runtime_s / MINUTE_S)];
}

bool quick_first_start(const Search *search, const Request *request, Starts starts, Time *start)
{
    Timeline *timeline = search->timeline;
    Time *until = full_until(search, request->demand, request->pool);
    bool is_exact = request->demand->tasks <= FEW_TASKS || *until <= starts.first;
    if (!is_exact && starts.first <= starts.last &&
        timeline_first_start(timeline, request, (Starts){starts.first, starts.first}, start)) {
        return true;
    }
    bool leaves_no_gap = starts.first <= MAX(*until, search->now + MINUTE_S);
    starts.first = is_exact ? starts.first : *until;
    bool found = timeline_first_start(timeline, request, starts, start);
    Time full = found ? *start - 1 : starts.last;
    /* A quota or a reservation that kept this job back says nothing about others. */
    if (leaves_no_gap && full < search->now + YEAR_S &&
        timeline_obstacle(timeline, request, full) == CAP_KIND_COUNT) {
        *until = MAX(*until, full);
    }
    return found;
}

int quick_soonest_pool(const Search *search, const Demand *demand)
{
    int soonest = NO_INDEX;
    Time least = TIME_NEVER;
    for (int index = 0; demand->tasks > FEW_TASKS && index < search->fleet->pool_count; index++) {
        const Pool *pool = &search->fleet->pools[index];
        if (search_may_use(search, demand, index)) {
            Time end = MAX(*full_until(search, demand, index), search->now) +
                       demand_duration_s(demand, pool, server_top_ghz(pool->model));
            soonest = end < least ? index : soonest;
            least = MIN(end, least);
        }
    }
    return soonest;
}
