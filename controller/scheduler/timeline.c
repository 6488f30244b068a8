#include "controller/scheduler/timeline.h"

#include <math.h>

#include "models/admission.h"

typedef struct {
    Profile free; /* cores, and whole GiB so that a pool's memory fits an int */
    GQueue bookings;
    int large_bookings; /* those whose tasks can be shut out by fragments */
    bool pinned;
} PoolLine;

/* A profile without steps is a limit that the site does not have. */
typedef struct {
    Profile power;
    Profile starts;
} SiteLine;

struct Timeline {
    const Fleet *fleet;
    const HostRoom *rooms;
    PoolLine *pools;
    SiteLine *sites;
    Profile *hosts; /* cores and MiB; in use only in pinned pools */
    GArray *picked; /* Share; scratch */
    Profile host_starts;
};

static const Amount ONE_START = {1, 0};

static Amount times(Amount amount, int factor)
{
    return (Amount){amount.units * factor, amount.memory * factor};
}

static Amount task_amount(const Demand *demand, int pool)
{
    return (Amount){demand->cores_per_task, MAX(demand->task_memory_mib[pool], 0)};
}

static Amount pool_amount(const Demand *demand, int pool, int tasks)
{
    Amount task = task_amount(demand, pool);
    return (Amount){task.units * tasks, (int)((int64_t)task.memory * tasks / MIB_PER_GIB)};
}

static Amount power_amount(const Fleet *fleet, const Request *request)
{
    const Pool *pool = &fleet->pools[request->pool];
    double core_w = admission_core_power_w(fleet, pool, request->frequency_ghz);
    return (Amount){(int)MIN(ceil(request->demand->cores * core_w), G_MAXINT), 0};
}

static bool is_large(const Fleet *fleet, const Demand *demand, int pool)
{
    const ServerModel *model = fleet->pools[pool].model;
    return demand->cores_per_task > 1 ||
           (int64_t)demand->task_memory_mib[pool] * model->cores > server_memory_mib(model);
}

static Amount host_size(const Timeline *timeline, int host)
{
    const ServerModel *model = timeline->fleet->pools[timeline->fleet->hosts[host].pool].model;
    int cores = timeline->rooms[host].cores;
    return (Amount){cores, (int)((int64_t)server_memory_mib(model) * cores / model->cores)};
}

static Request request_of(const Booking *booking)
{
    const Placement *placement = &booking->placement;
    return (Request){booking->demand, placement->pool, placement->frequency_ghz,
                     placement->end - placement->start};
}

static SiteLine *site_line(const Timeline *timeline, int pool)
{
    return &timeline->sites[timeline->fleet->pools[pool].site];
}

bool booking_is_held(const Booking *booking)
{
    return booking->link.data != NULL;
}

void booking_drop_hosts(Booking *booking)
{
    g_clear_pointer(&booking->shares, g_free);
    booking->share_count = 0;
}

void booking_set_hosts(Booking *booking, const Share *shares, int count)
{
    g_free(booking->shares);
    booking->shares = g_memdup2(shares, count * sizeof *shares);
    booking->share_count = count;
}

int booking_compare_starts(const void *a, const void *b)
{
    const Booking *left = *(Booking *const *)a;
    const Booking *right = *(Booking *const *)b;
    Time difference = left->placement.start - right->placement.start;
    difference = difference ? difference : left->demand->id - right->demand->id;
    return (difference > 0) - (difference < 0);
}

static void take_hosts(Timeline *timeline, const Booking *booking, int sign)
{
    const Placement *placement = &booking->placement;
    Amount task = task_amount(booking->demand, placement->pool);
    for (int i = 0; i < booking->share_count; i++) {
        profile_take(&timeline->hosts[booking->shares[i].host], placement->start, placement->end,
                     times(task, sign * booking->shares[i].tasks));
    }
}

/* First fit, which keeps the pool's last hosts empty. Leaves its choice in timeline->picked. */
static bool pick_hosts(Timeline *timeline, const Request *request, Time start)
{
    const Pool *pool = &timeline->fleet->pools[request->pool];
    Amount task = task_amount(request->demand, request->pool);
    int left = request->demand->tasks;
    g_array_set_size(timeline->picked, 0);
    for (int host = pool->first_host; left > 0 && host < pool->first_host + pool->host_count;
         host++) {
        Share share = {host, profile_room(&timeline->hosts[host], start,
                                          start + request->duration_s, task, left)};
        if (share.tasks > 0) {
            g_array_append_val(timeline->picked, share);
            left -= share.tasks;
        }
    }
    return left == 0;
}

static bool assign_hosts(Timeline *timeline, Booking *booking)
{
    Request request = request_of(booking);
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
        profile_reset(&timeline->hosts[host], host_size(timeline, host));
    }
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (GList *link = line->bookings.head; link; link = link->next) {
        Booking *booking = link->data;
        if (booking->running) {
            take_hosts(timeline, booking, 1);
        } else {
            g_ptr_array_add(waiting, booking);
        }
    }
    g_ptr_array_sort(waiting, booking_compare_starts);
    for (guint i = 0; i < waiting->len; i++) {
        assign_hosts(timeline, waiting->pdata[i]);
        take_hosts(timeline, waiting->pdata[i], 1);
    }
    line->pinned = true;
}

static bool needs_hosts(Timeline *timeline, const Demand *demand, int pool)
{
    if (!timeline->pools[pool].pinned && is_large(timeline->fleet, demand, pool)) {
        pin(timeline, pool);
    }
    return timeline->pools[pool].pinned;
}

static void take_run(Timeline *timeline, const Booking *booking, int sign)
{
    const Placement *placement = &booking->placement;
    PoolLine *line = &timeline->pools[placement->pool];
    Amount amount = pool_amount(booking->demand, placement->pool, booking->booked_tasks);
    profile_take(&line->free, placement->start, placement->end, times(amount, sign));
    line->large_bookings += sign * is_large(timeline->fleet, booking->demand, placement->pool);
    if (line->pinned) {
        take_hosts(timeline, booking, sign);
    }
    Profile *power = &site_line(timeline, placement->pool)->power;
    if (power->steps) {
        Request request = request_of(booking);
        profile_take(power, placement->start, placement->end,
                     times(power_amount(timeline->fleet, &request), sign));
    }
}

static void take_start(Timeline *timeline, const Placement *placement, int sign)
{
    Profile *starts = &site_line(timeline, placement->pool)->starts;
    if (starts->steps) {
        profile_take(starts, placement->start, placement->start + MINUTE_S, times(ONE_START, sign));
    }
}

static void hold(Timeline *timeline, Booking *booking)
{
    int pool = booking->placement.pool;
    bool pinned = needs_hosts(timeline, booking->demand, pool);
    if (!booking->running && !pinned) {
        booking_drop_hosts(booking);
    } else if (!booking->running && !booking->shares) {
        assign_hosts(timeline, booking);
    }
    booking->booked_tasks = booking->demand->tasks;
    for (int i = 0; booking->running && i < booking->share_count; i++) {
        if (timeline->rooms[booking->shares[i].host].cores == 0) {
            booking->booked_tasks -= booking->shares[i].tasks;
        }
    }
    booking->link = (GList){.data = booking};
    g_queue_push_tail_link(&timeline->pools[pool].bookings, &booking->link);
    take_run(timeline, booking, 1);
}

void timeline_book(Timeline *timeline, Booking *booking)
{
    hold(timeline, booking);
    take_start(timeline, &booking->placement, 1);
}

static bool own_hosts_have_room(const Timeline *timeline, const Booking *booking)
{
    const Placement *placement = &booking->placement;
    Amount task = task_amount(booking->demand, placement->pool);
    for (int i = 0; i < booking->share_count; i++) {
        const Share *share = &booking->shares[i];
        if (timeline->fleet->hosts[share->host].pool != placement->pool ||
            !profile_room(&timeline->hosts[share->host], placement->start, placement->end,
                          times(task, share->tasks), 1)) {
            return false;
        }
    }
    return booking->share_count > 0;
}

bool timeline_try_book(Timeline *timeline, Booking *booking)
{
    Request request = request_of(booking);
    Starts start = {booking->placement.start, booking->placement.start};
    if (!timeline_next_starts(timeline, &request, NULL, &start)) {
        return false;
    }
    if (needs_hosts(timeline, booking->demand, request.pool) &&
        !own_hosts_have_room(timeline, booking) && !assign_hosts(timeline, booking)) {
        return false;
    }
    timeline_book(timeline, booking);
    return true;
}

void timeline_release(Timeline *timeline, Booking *booking)
{
    take_run(timeline, booking, -1);
    if (!booking->running) {
        take_start(timeline, &booking->placement, -1);
    }
    g_queue_unlink(&timeline->pools[booking->placement.pool].bookings, &booking->link);
    booking->link.data = NULL;
}

void timeline_extend(Timeline *timeline, Booking *booking, Time end)
{
    take_run(timeline, booking, -1);
    booking->placement.end = end;
    take_run(timeline, booking, 1);
}

/* Returns the power that its VMs may draw. */
static double reset_pool(Timeline *timeline, int index)
{
    const Pool *pool = &timeline->fleet->pools[index];
    int cores = 0;
    int vm_cores = 0;
    int64_t memory_mib = 0;
    for (int host = pool->first_host; host < pool->first_host + pool->host_count; host++) {
        cores += timeline->rooms[host].cores;
        vm_cores += timeline->rooms[host].vm_cores;
        memory_mib += host_size(timeline, host).memory;
    }
    profile_reset(&timeline->pools[index].free,
                  (Amount){cores, (int)MIN(memory_mib / MIB_PER_GIB, G_MAXINT)});
    timeline->pools[index].pinned = false;
    return vm_cores * admission_core_power_w(timeline->fleet, pool, server_top_ghz(pool->model));
}

static void reset_capacity(Timeline *timeline, int index)
{
    const Site *site = &timeline->fleet->sites[index];
    double spare_w = admission_spare_power_w(timeline->fleet, index);
    for (int pool = site->first_pool; pool < site->first_pool + site->pool_count; pool++) {
        spare_w -= reset_pool(timeline, pool);
    }
    if (isfinite(spare_w)) {
        profile_reset(&timeline->sites[index].power, (Amount){(int)MAX(spare_w, 0), 0});
    }
}

void timeline_reset_site(Timeline *timeline, int site_index, GPtrArray *waiting)
{
    const Site *site = &timeline->fleet->sites[site_index];
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    for (int pool = site->first_pool; pool < site->first_pool + site->pool_count; pool++) {
        for (Booking *booking; (booking = g_queue_peek_head(&timeline->pools[pool].bookings));) {
            timeline_release(timeline, booking);
            g_ptr_array_add(booking->running ? running : waiting, booking);
        }
    }
    reset_capacity(timeline, site_index);
    for (guint i = 0; i < running->len; i++) {
        hold(timeline, running->pdata[i]);
    }
    g_ptr_array_sort(waiting, booking_compare_starts);
}

void timeline_forget(Timeline *timeline, Time now)
{
    const Fleet *fleet = timeline->fleet;
    for (int index = 0; index < fleet->pool_count; index++) {
        PoolLine *line = &timeline->pools[index];
        const Pool *pool = &fleet->pools[index];
        profile_forget(&line->free, now);
        line->pinned = line->large_bookings > 0;
        for (int i = 0; line->pinned && i < pool->host_count; i++) {
            profile_forget(&timeline->hosts[pool->first_host + i], now);
        }
    }
    for (SiteLine *line = timeline->sites; line < timeline->sites + fleet->site_count; line++) {
        if (line->power.steps) {
            profile_forget(&line->power, now);
        }
        if (line->starts.steps) {
            profile_forget(&line->starts, now);
        }
    }
}

static bool is_short(const Profile *profile, Time time)
{
    return profile->steps && !profile_room(profile, time, time + 1, (Amount){0, 0}, 1);
}

bool timeline_is_overbooked(const Timeline *timeline, const Booking *booking)
{
    Time start = booking->placement.start;
    const PoolLine *line = &timeline->pools[booking->placement.pool];
    const SiteLine *site = site_line(timeline, booking->placement.pool);
    for (int i = 0; line->pinned && i < booking->share_count; i++) {
        if (is_short(&timeline->hosts[booking->shares[i].host], start)) {
            return true;
        }
    }
    return (line->pinned && !booking->shares) || is_short(&line->free, start) ||
           is_short(&site->power, start) || is_short(&site->starts, start);
}

bool timeline_is_pinned(const Timeline *timeline, int pool)
{
    return timeline->pools[pool].pinned;
}

const Profile *timeline_pool_profile(const Timeline *timeline, int pool)
{
    return &timeline->pools[pool].free;
}

Amount timeline_host_peak(Timeline *timeline, int host, Time now)
{
    int pool = timeline->fleet->hosts[host].pool;
    if (!timeline->pools[pool].pinned) {
        pin(timeline, pool);
    }
    Amount size = host_size(timeline, host);
    Amount least = profile_least(&timeline->hosts[host], now);
    return (Amount){size.units - least.units, size.memory - least.memory};
}

double timeline_spare_power_w(const Timeline *timeline, int site, Time now)
{
    const Profile *power = &timeline->sites[site].power;
    return power->steps ? (double)profile_least(power, now).units : INFINITY;
}

const GQueue *timeline_bookings(const Timeline *timeline, int pool)
{
    return &timeline->pools[pool].bookings;
}

typedef struct {
    const Profile *profile;
    Amount need;
    Time duration_s;
} Limit;

bool timeline_next_starts(const Timeline *timeline, const Request *request,
                          const Profile *host_starts, Starts *starts)
{
    const Demand *demand = request->demand;
    const SiteLine *site = site_line(timeline, request->pool);
    Limit limits[4] = {{&timeline->pools[request->pool].free,
                        pool_amount(demand, request->pool, demand->tasks), request->duration_s}};
    int count = 1;
    if (site->power.steps) {
        limits[count++] =
            (Limit){&site->power, power_amount(timeline->fleet, request), request->duration_s};
    }
    if (site->starts.steps) {
        limits[count++] = (Limit){&site->starts, ONE_START, MINUTE_S};
    }
    if (host_starts) {
        limits[count++] = (Limit){host_starts, {demand->tasks, 0}, 1};
    }
    /* Each limit in turn moves the start on, until all of them agree. */
    Starts agreed = *starts;
    for (int i = 0, agreeing = 0; agreeing < count; i = (i + 1) % count) {
        Starts allowed = {agreed.first, starts->last};
        if (!profile_next_starts(limits[i].profile, limits[i].need, limits[i].duration_s,
                                 &allowed)) {
            return false;
        }
        if (allowed.first > agreed.first) {
            agreed = allowed;
            agreeing = 0;
        }
        agreed.last = MIN(agreed.last, allowed.last);
        agreeing++;
    }
    *starts = agreed;
    return true;
}

bool timeline_hosts_fit(Timeline *timeline, const Request *request, Time start)
{
    return !needs_hosts(timeline, request->demand, request->pool) ||
           pick_hosts(timeline, request, start);
}

/* Adds one to `counts` wherever the host could start `need`. */
static bool count_starts(const Profile *host, Amount need, Time duration_s, Starts starts,
                         Profile *counts)
{
    bool found = false;
    for (Starts run = starts; profile_next_starts(host, need, duration_s, &run);
         run = (Starts){run.last + 1, starts.last}) {
        profile_take(counts, run.first, run.last + 1, times(ONE_START, -1));
        found = true;
    }
    return found;
}

const Profile *timeline_host_starts(Timeline *timeline, const Request *request, Starts starts)
{
    const Pool *pool = &timeline->fleet->pools[request->pool];
    Amount task = task_amount(request->demand, request->pool);
    profile_reset(&timeline->host_starts, (Amount){0, 0});
    for (int host = pool->first_host; host < pool->first_host + pool->host_count; host++) {
        int tasks = 1;
        while (tasks <= request->demand->tasks &&
               count_starts(&timeline->hosts[host], times(task, tasks), request->duration_s, starts,
                            &timeline->host_starts)) {
            tasks++;
        }
    }
    return &timeline->host_starts;
}

Timeline *timeline_new(const Fleet *fleet, const HostRoom *rooms)
{
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){
        .fleet = fleet,
        .rooms = rooms,
        .pools = g_new0(PoolLine, fleet->pool_count),
        .sites = g_new0(SiteLine, fleet->site_count),
        .hosts = g_new0(Profile, fleet->host_count),
        .picked = g_array_new(FALSE, FALSE, sizeof(Share)),
    };
    for (int index = 0; index < fleet->site_count; index++) {
        const Site *site = &fleet->sites[index];
        reset_capacity(timeline, index);
        if (site->max_starts_per_minute > 0) {
            profile_reset(&timeline->sites[index].starts, (Amount){site->max_starts_per_minute, 0});
        }
    }
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    if (!timeline) {
        return;
    }
    for (int pool = 0; pool < timeline->fleet->pool_count; pool++) {
        profile_clear(&timeline->pools[pool].free);
    }
    for (int site = 0; site < timeline->fleet->site_count; site++) {
        profile_clear(&timeline->sites[site].power);
        profile_clear(&timeline->sites[site].starts);
    }
    for (int host = 0; host < timeline->fleet->host_count; host++) {
        profile_clear(&timeline->hosts[host]);
    }
    profile_clear(&timeline->host_starts);
    g_array_unref(timeline->picked);
    g_free(timeline->pools);
    g_free(timeline->sites);
    g_free(timeline->hosts);
    g_free(timeline);
}
