/* The timeline of each host, in pinned pools. */
#include "controller/scheduler/timeline_private.h"

#include "models/course.h"

#define FIRST_FIT_HOST_LIMIT 64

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

void timeline_take_hosts(Timeline *timeline, const Booking *booking, int sign)
{
    const Placement *placement = &booking->placement;
    Amount task = task_amount(booking->demand, placement->pool);
    timeline->picked_id = 0;
    for (int i = 0; i < booking->share_count; i++) {
        profile_take(&timeline->hosts[booking->shares[i].host], placement->start, placement->end,
                     times(task, sign * booking->shares[i].tasks));
    }
}

/* First fit, which keeps the pool's last hosts empty. With many bookings in a large pool, it goes
 * on from where it last stopped. Leaves its choice in timeline->picked. */
static bool pick_hosts(Timeline *timeline, const Request *request, Time start)
{
    const Pool *pool = &timeline->fleet->pools[request->pool];
    Amount task = task_amount(request->demand, request->pool);
    Placement placement = request_placement(request, start);
    if (timeline->picked_id != 0 && timeline->picked_id == request->demand->id &&
        timeline->picked_tasks == request->demand->tasks && timeline->picked_cores == task.units &&
        placement_equal(&timeline->picked_for, &placement)) {
        return true;
    }
    int left = request->demand->tasks;
    g_array_set_size(timeline->picked, 0);
    PoolLine *line = &timeline->pools[request->pool];
    int *cursor = &line->last_picked[start / SLOT_S % SLOTS_PER_DAY];
    bool resumes =
        pool->host_count > FIRST_FIT_HOST_LIMIT && (int)line->bookings.length > pool->host_count;
    for (int i = 0, next = resumes ? *cursor : 0; left > 0 && i < pool->host_count; i++) {
        int host = pool->first_host + next;
        *cursor = next;
        next = next + 1 == pool->host_count ? 0 : next + 1;
        Share share = {host, profile_room(&timeline->hosts[host], start,
                                          start + request->duration_s, task, left)};
        if (share.tasks > 0) {
            g_array_append_val(timeline->picked, share);
            left -= share.tasks;
        }
    }
    timeline->picked_for = placement;
    timeline->picked_tasks = request->demand->tasks;
    timeline->picked_cores = task.units;
    timeline->picked_id = left == 0 ? request->demand->id : 0;
    return left == 0;
}

bool timeline_assign_hosts(Timeline *timeline, Booking *booking)
{
    Request request = booking_request(booking);
    booking_drop_hosts(booking);
    if (!pick_hosts(timeline, &request, booking->placement.start)) {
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
           pick_hosts(timeline, request, start);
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
    for (int host = pool->first_host; host < pool->first_host + pool->host_count; host++) {
        count_starts(&timeline->hosts[host], request, starts, 0, changes);
    }
    profile_from_changes(&timeline->host_starts, (Step *)changes->data, (int)changes->len);
    return &timeline->host_starts;
}
