#include "controller/scheduler/timeline_private.h"

#include <math.h>

#include "models/admission.h"

static const Amount ONE_START = {1, 0};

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

static SiteLine *site_line(const Timeline *timeline, int pool)
{
    return &timeline->sites[timeline->fleet->pools[pool].site];
}

static void take_run(Timeline *timeline, Booking *booking, int sign)
{
    const Placement *placement = &booking->placement;
    PoolLine *line = &timeline->pools[placement->pool];
    Amount amount = pool_amount(booking->demand, placement->pool, booking->booked_tasks);
    profile_take(&line->free, placement->start, placement->end, times(amount, sign));
    line->large_bookings +=
        sign * demand_is_large(timeline->fleet, booking->demand, placement->pool);
    if (line->pinned) {
        timeline_take_hosts(timeline, booking, sign);
    }
    if (timeline->caps) {
        caps_take(timeline->caps, booking, sign);
    }
    Profile *power = &site_line(timeline, placement->pool)->power;
    if (power->steps) {
        Request request = booking_request(booking);
        profile_take(power, placement->start, placement->end,
                     times(power_amount(timeline->fleet, &request), sign));
    }
}

static void take_start(Timeline *timeline, const Booking *booking, int sign)
{
    const Placement *placement = &booking->placement;
    Profile *starts = &site_line(timeline, placement->pool)->starts;
    if (starts->steps && !booking->demand->has_begun) {
        profile_take(starts, placement->start, placement->start + MINUTE_S, times(ONE_START, sign));
    }
}

static void hold(Timeline *timeline, Booking *booking)
{
    int pool = booking->placement.pool;
    bool pinned = timeline_needs_hosts(timeline, booking->demand, pool);
    if (!booking->running && !pinned) {
        booking_drop_hosts(booking);
    } else if (!booking->running && !booking->shares) {
        timeline_assign_hosts(timeline, booking);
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
    take_start(timeline, booking, 1);
}

void timeline_book_at(Timeline *timeline, Booking *booking, const Placement *placement)
{
    booking->placement = *placement;
    booking_drop_hosts(booking);
    timeline_book(timeline, booking);
}

bool timeline_try_book(Timeline *timeline, Booking *booking)
{
    Request request = booking_request(booking);
    Starts start = {booking->placement.start, booking->placement.start};
    if (!timeline_next_starts(timeline, &request, NULL, &start)) {
        return false;
    }
    if (timeline_needs_hosts(timeline, booking->demand, request.pool) &&
        !timeline_own_hosts_fit(timeline, booking) && !timeline_assign_hosts(timeline, booking)) {
        return false;
    }
    timeline_book(timeline, booking);
    return true;
}

void timeline_release(Timeline *timeline, Booking *booking)
{
    take_run(timeline, booking, -1);
    if (!booking->running) {
        take_start(timeline, booking, -1);
    }
    g_queue_unlink(&timeline->pools[booking->placement.pool].bookings, &booking->link);
    booking->link.data = NULL;
}

void timeline_retime(Timeline *timeline, Booking *booking, const Placement *placement)
{
    take_run(timeline, booking, -1);
    booking->placement = *placement;
    take_run(timeline, booking, 1);
}

void timeline_extend(Timeline *timeline, Booking *booking, Time end)
{
    Placement placement = booking->placement;
    placement.end = end;
    timeline_retime(timeline, booking, &placement);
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
        memory_mib += timeline_host_size(timeline, host).memory;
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

void timeline_pause_starts(Timeline *timeline, Time now)
{
    for (int site = 0; site < timeline->fleet->site_count; site++) {
        int rate = timeline->fleet->sites[site].max_starts_per_minute;
        if (rate > 0) {
            profile_take(&timeline->sites[site].starts, now, now + MINUTE_S,
                         times(ONE_START, rate));
        }
    }
}

void timeline_forget(Timeline *timeline, Time now)
{
    const Fleet *fleet = timeline->fleet;
    timeline->now = now;
    for (int index = 0; index < fleet->pool_count; index++) {
        PoolLine *line = &timeline->pools[index];
        const Pool *pool = &fleet->pools[index];
        profile_forget(&line->free, now);
        line->pinned = line->large_bookings > 0;
        pool_line_drop_indexes(line);
        for (int i = 0; line->pinned && i < pool->host_count; i++) {
            profile_forget(&timeline->hosts[pool->first_host + i], now);
        }
    }
    if (timeline->caps) {
        caps_forget(timeline->caps, now);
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
           is_short(&site->power, start) || is_short(&site->starts, start) ||
           (timeline->caps && caps_are_short(timeline->caps, booking));
}

bool timeline_is_pinned(const Timeline *timeline, int pool)
{
    return timeline->pools[pool].pinned;
}

const Profile *timeline_pool_profile(const Timeline *timeline, int pool)
{
    return &timeline->pools[pool].free;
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
    Limit limits[4 + CAP_KIND_COUNT];
    limits[0] = (Limit){&timeline->pools[request->pool].free,
                        pool_amount(demand, request->pool, demand->tasks), request->duration_s};
    int count = 1;
    if (site->power.steps) {
        limits[count++] =
            (Limit){&site->power, power_amount(timeline->fleet, request), request->duration_s};
    }
    if (site->starts.steps && !demand->has_begun) {
        limits[count++] = (Limit){&site->starts, ONE_START, MINUTE_S};
    }
    CapNeed needs[CAP_KIND_COUNT];
    for (int i = timeline->caps ? caps_needs(timeline->caps, request, needs) : 0; i-- > 0;) {
        limits[count++] = (Limit){needs[i].profile, needs[i].need, request->duration_s};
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

Time timeline_tightest_time(const Timeline *timeline, const Request *request, Time start)
{
    const Profile *free = &timeline->pools[request->pool].free;
    Amount need = pool_amount(request->demand, request->pool, request->demand->tasks);
    Time tightest = start;
    double least = INFINITY;
    for (const Step *step = &free->steps[profile_find(free, start)];
         step < free->steps + free->count && step->time < start + request->duration_s; step++) {
        double room = MIN((double)step->free.units / need.units,
                          need.memory ? (double)step->free.memory / need.memory : INFINITY);
        if (room < least || room < 1) {
            least = MIN(least, room);
            tightest = MAX(step->time, start);
        }
    }
    return tightest;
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
        pool_line_drop_indexes(&timeline->pools[pool]);
    }
    for (int site = 0; site < timeline->fleet->site_count; site++) {
        profile_clear(&timeline->sites[site].power);
        profile_clear(&timeline->sites[site].starts);
    }
    for (int host = 0; host < timeline->fleet->host_count; host++) {
        profile_clear(&timeline->hosts[host]);
    }
    caps_free(timeline->caps);
    profile_clear(&timeline->host_starts);
    g_array_unref(timeline->picked);
    g_free(timeline->pools);
    g_free(timeline->sites);
    g_free(timeline->hosts);
    g_free(timeline);
}
