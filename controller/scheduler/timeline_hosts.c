/* The timeline of each host, in pinned pools. */
#include "controller/scheduler/timeline_private.h"

#include "models/course.h"

#define FIRST_FIT_HOST_LIMIT 64

/* A smaller pool is searched as quickly without its openings. */
#define OPENINGS_LEAST_HOSTS 24

/* Leaves room to add a duration without passing TIME_NEVER. */
#define LATEST_START (TIME_NEVER / 2)
#define SPAN_GROWTH 4

/* Keeping bounds up to date pays only in a search for the first start. */
static const HostBounds NO_BOUNDS;

bool demand_is_large(const Fleet *fleet, const Demand *demand, int pool)
{
    const ServerModel *model = fleet->pools[pool].model;
    return demand->cores_per_task > 1 || demand->keeps_hosts ||
           (int64_t)demand->task_memory_mib[pool] * model->cores > server_memory_mib(model);
}

Amount timeline_host_size(const Timeline *timeline, int host)
{
    const ServerModel *model = timeline->fleet->pools[timeline->fleet->hosts[host].pool].model;
    int cores = timeline->rooms[host].cores;
    return (Amount){cores, (int)((int64_t)server_memory_mib(model) * cores / model->cores)};
}

void pool_line_drop_indexes(PoolLine *line)
{
    g_clear_pointer(&line->openings, openings_free);
    g_clear_pointer(&line->samples, samples_free);
}

void timeline_take_hosts(Timeline *timeline, const Booking *booking, int sign)
{
    const Placement *placement = &booking->placement;
    Amount task = task_amount(booking->demand, placement->pool);
    const Pool *pool = &timeline->fleet->pools[placement->pool];
    const PoolLine *line = &timeline->pools[placement->pool];
    timeline->picked_id = 0;
    for (const Share *share = booking->shares; share < booking->shares + booking->share_count;
         share++) {
        profile_take(&timeline->hosts[share->host], placement->start, placement->end,
                     times(task, sign * share->tasks));
        int index = share->host - pool->first_host;
        if (line->openings) {
            openings_note_change(line->openings, index, sign < 0);
        }
        if (line->samples) {
            samples_update(line->samples, index, placement->start, placement->end);
        }
    }
}

static HostBounds bounds_for(const Timeline *timeline, const Request *request, Time first)
{
    return openings_bounds(timeline->pools[request->pool].openings,
                           task_amount(request->demand, request->pool), request->duration_s, first);
}

/* One pick of hosts, which are counted from the pool's first. */
typedef struct {
    const Placement *placement;
    Amount task;
    const HostBounds *bounds;
    Sieve sieve;
    int left; /* tasks */
    int last; /* the host that took the last of them */
} Pick;

static int next_host(Pick *pick, int index, int end)
{
    index = bounds_next_host(pick->bounds, index, end, pick->placement->start);
    return sieve_next_host(&pick->sieve, index, end);
}

static void pick_between(Timeline *timeline, Pick *pick, int index, int end)
{
    const Placement *placement = pick->placement;
    int first_host = timeline->fleet->pools[placement->pool].first_host;
    for (; pick->left > 0 && (index = next_host(pick, index, end)) < end; index++) {
        Share share = {first_host + index,
                       profile_room(&timeline->hosts[first_host + index], placement->start,
                                    placement->end, pick->task, pick->left)};
        if (share.tasks > 0) {
            g_array_append_val(timeline->picked, share);
            pick->left -= share.tasks;
            pick->last = index;
        } else {
            bounds_correct(pick->bounds, index);
        }
    }
}

/* First fit, which keeps the pool's last hosts empty. With many bookings in a large pool, it goes
 * on from where it last stopped. Leaves its choice in timeline->picked. */
static bool pick_hosts(Timeline *timeline, const Request *request, const HostBounds *bounds,
                       Time start)
{
    const Pool *pool = &timeline->fleet->pools[request->pool];
    Amount task = task_amount(request->demand, request->pool);
    Placement placement = request_placement(request, start);
    if (timeline->picked_id != 0 && timeline->picked_id == request->demand->id &&
        timeline->picked_tasks == request->demand->tasks && timeline->picked_cores == task.units &&
        placement_equal(&timeline->picked_for, &placement)) {
        return true;
    }
    g_array_set_size(timeline->picked, 0);
    PoolLine *line = &timeline->pools[request->pool];
    int *cursor = &line->last_picked[start / SLOT_S % SLOTS_PER_DAY];
    bool resumes =
        pool->host_count > FIRST_FIT_HOST_LIMIT && (int)line->bookings.length > pool->host_count;
    if (resumes && !line->samples) {
        Amount size = {pool->model->cores, server_memory_mib(pool->model)};
        line->samples =
            samples_new(timeline->hosts + pool->first_host, pool->host_count, size, timeline->now);
    }
    int first = resumes ? *cursor : 0;
    Pick pick = {&placement,
                 task,
                 bounds,
                 samples_sieve(line->samples, task, start, placement.end),
                 request->demand->tasks,
                 first};
    pick_between(timeline, &pick, first, pool->host_count);
    pick_between(timeline, &pick, 0, first);
    *cursor = pick.left == 0 ? pick.last : first;
    timeline->picked_for = placement;
    timeline->picked_tasks = request->demand->tasks;
    timeline->picked_cores = task.units;
    timeline->picked_id = pick.left == 0 ? request->demand->id : 0;
    return pick.left == 0;
}

bool timeline_assign_hosts(Timeline *timeline, Booking *booking)
{
    Request request = booking_request(booking);
    booking_drop_hosts(booking);
    if (!pick_hosts(timeline, &request, &NO_BOUNDS, booking->placement.start)) {
        return false;
    }
    booking_set_hosts(booking, (const Share *)timeline->picked->data, (int)timeline->picked->len);
    return true;
}

/* Taking small tasks in order of start always finds them hosts, unless the pool is overbooked. */
static void pin(Timeline *timeline, int index)
{
    PoolLine *line = &timeline->pools[index];
    const Pool *pool = &timeline->fleet->pools[index];
    for (int host = pool->first_host; host < pool->first_host + pool->host_count; host++) {
        profile_reset(&timeline->hosts[host], timeline_host_size(timeline, host));
    }
    pool_line_drop_indexes(line);
    timeline->picked_id = 0;
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (GList *link = line->bookings.head; link; link = link->next) {
        Booking *booking = link->data;
        if (booking->running) {
            timeline_take_hosts(timeline, booking, 1);
        } else {
            g_ptr_array_add(waiting, booking);
        }
    }
    g_ptr_array_sort(waiting, booking_compare_starts);
    for (guint i = 0; i < waiting->len; i++) {
        timeline_assign_hosts(timeline, waiting->pdata[i]);
        timeline_take_hosts(timeline, waiting->pdata[i], 1);
    }
    line->pinned = true;
}

void timeline_pin(Timeline *timeline, int pool)
{
    if (!timeline->pools[pool].pinned) {
        pin(timeline, pool);
    }
}

bool timeline_needs_hosts(Timeline *timeline, const Demand *demand, int pool)
{
    if (!timeline->pools[pool].pinned && demand_is_large(timeline->fleet, demand, pool)) {
        pin(timeline, pool);
    }
    return timeline->pools[pool].pinned;
}

bool timeline_own_hosts_fit(const Timeline *timeline, const Booking *booking)
{
    const Placement *placement = &booking->placement;
    Amount task = task_amount(booking->demand, placement->pool);
    for (int i = 0; i < booking->share_count; i++) {
        const Share *share = &booking->shares[i];
        /* Only a job that has moved can have a host twice, and summing is slow for a wide one. */
        int tasks = booking->demand->has_begun
                        ? shares_tasks_on(booking->shares, booking->share_count, share->host)
                        : share->tasks;
        if (timeline->fleet->hosts[share->host].pool != placement->pool ||
            !profile_room(&timeline->hosts[share->host], placement->start, placement->end,
                          times(task, tasks), 1)) {
            return false;
        }
    }
    return booking->share_count > 0;
}

Amount timeline_host_peak(Timeline *timeline, int host, Time now)
{
    int pool = timeline->fleet->hosts[host].pool;
    timeline_pin(timeline, pool);
    Amount size = timeline_host_size(timeline, host);
    Amount least = profile_least(&timeline->hosts[host], now);
    return (Amount){size.units - least.units, size.memory - least.memory};
}

bool timeline_hosts_fit(Timeline *timeline, const Request *request, Time start)
{
    return !timeline_needs_hosts(timeline, request->demand, request->pool) ||
           pick_hosts(timeline, request, &NO_BOUNDS, start);
}

static void add_count(GArray *changes, Starts starts, int tasks)
{
    Step ends[] = {{starts.first, {tasks, 0}}, {starts.last + 1, {-tasks, 0}}};
    g_array_append_vals(changes, ends, G_N_ELEMENTS(ends));
}

/* Counts the host's tasks in layers: those that fit at every start, then wherever one more does. */
static void count_starts(const Profile *host, const Request *request, Starts starts, int counted,
                         GArray *changes)
{
    Amount task = task_amount(request->demand, request->pool);
    int limit = request->demand->tasks;
    for (Starts run = starts; counted < limit && profile_next_starts(host, times(task, counted + 1),
                                                                     request->duration_s, &run);
         run = (Starts){run.last + 1, starts.last}) {
        int tasks = profile_room(host, run.first, run.last + request->duration_s, task, limit);
        add_count(changes, run, tasks - counted);
        count_starts(host, request, run, tasks, changes);
    }
}

const Profile *timeline_host_starts(Timeline *timeline, const Request *request, Starts starts)
{
    const Pool *pool = &timeline->fleet->pools[request->pool];
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Step));
    HostBounds bounds = bounds_for(timeline, request, starts.first);
    for (int i = 0;
         (i = bounds_next_host(&bounds, i, pool->host_count, starts.last)) < pool->host_count;
         i++) {
        guint before = changes->len;
        count_starts(&timeline->hosts[pool->first_host + i], request, starts, 0, changes);
        if (changes->len == before) {
            bounds_correct(&bounds, i);
        }
    }
    profile_from_changes(&timeline->host_starts, (Step *)changes->data, (int)changes->len);
    return &timeline->host_starts;
}

/* Moves the first of `starts` on to what the totals allow. Mostly it stays, and then the rest of
 * the pool's profile need not be read. */
static bool skip_to_totals(const Timeline *timeline, const Request *request, Starts *starts)
{
    Starts run = {starts->first, MIN(starts->first, starts->last)};
    if (timeline_next_starts(timeline, request, NULL, &run)) {
        return true;
    }
    run = *starts;
    bool found = timeline_next_starts(timeline, request, NULL, &run);
    starts->first = run.first;
    return found;
}

static bool first_start_on_hosts(Timeline *timeline, const Request *request, Starts starts,
                                 Time *start)
{
    HostBounds bounds = bounds_for(timeline, request, starts.first);
    starts.first = bounds_first_start(&bounds, starts.first);
    if (!skip_to_totals(timeline, request, &starts)) {
        return false;
    }
    *start = starts.first;
    if (pick_hosts(timeline, request, &bounds, starts.first++)) {
        return true;
    }
    /* Asking the hosts costs more the longer the span, and the answer is usually near. */
    for (Time span_s = SLOT_S; skip_to_totals(timeline, request, &starts);) {
        Starts run =
            bounds_narrow(&bounds, (Starts){starts.first, MIN(starts.last, starts.first + span_s)});
        starts.first = run.last + 1;
        span_s = SPAN_GROWTH * MAX(run.last - run.first, SLOT_S);
        if (timeline_next_starts(timeline, request, timeline_host_starts(timeline, request, run),
                                 &run)) {
            *start = run.first;
            return true;
        }
    }
    return false;
}

bool timeline_first_start(Timeline *timeline, const Request *request, Starts starts, Time *start)
{
    PoolLine *line = &timeline->pools[request->pool];
    const Pool *pool = &timeline->fleet->pools[request->pool];
    starts.last = MIN(starts.last, LATEST_START);
    if (!line->pinned) {
        Starts run = starts;
        if (!timeline_next_starts(timeline, request, NULL, &run)) {
            return false;
        }
        *start = starts.first = run.first;
        if (!timeline_needs_hosts(timeline, request->demand, request->pool)) {
            return true;
        }
    }
    if (!line->openings && pool->host_count >= OPENINGS_LEAST_HOSTS) {
        line->openings =
            openings_new(timeline->hosts + pool->first_host, pool->host_count, timeline->now);
    }
    return starts.first <= starts.last && first_start_on_hosts(timeline, request, starts, start);
}

bool timeline_first_start_on(const Timeline *timeline, const Request *request,
                             const Booking *booking, Starts starts, Time *start)
{
    Amount task = task_amount(request->demand, request->pool);
    int count = booking->share_count;
    /* Each host in turn moves the start on, and then the limits do, until all of them agree. */
    for (int i = 0, agreeing = 0; agreeing <= count; i = (i + 1) % (count + 1)) {
        Starts run = starts;
        if (i < count ? !profile_next_starts(&timeline->hosts[booking->shares[i].host],
                                             times(task, booking->shares[i].tasks),
                                             request->duration_s, &run)
                      : !skip_to_totals(timeline, request, &run)) {
            return false;
        }
        agreeing = run.first > starts.first ? 1 : agreeing + 1;
        starts.first = run.first;
    }
    *start = starts.first;
    return true;
}
