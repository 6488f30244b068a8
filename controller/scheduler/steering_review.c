/* Plans the rest of a job that has started: on its own hosts, or after a move to others. */
#include "controller/scheduler/steering_private.h"

#include <math.h>

#include "controller/scheduler/caps.h"
#include "models/admission.h"
#include "models/staging.h"

/* Forecasts err and moves can fail, so a move must gain this share of the remaining cost. */
#define MOVE_GAIN_RATIO 0.02

typedef struct {
    GArray *legs;
    double cost;
    int pool;
    bool holds_cores;
    Share *hosts; /* NULL if it stays */
    int host_count;
    Time move_s;
} Route;

static void route_clear(Route *route)
{
    g_clear_pointer(&route->legs, g_array_unref);
    g_clear_pointer(&route->hosts, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Route, route_clear)

static void take_route(Route *best, Route *route)
{
    route_clear(best);
    *best = *route;
    *route = (Route){0};
}

static bool takes_no_jobs(const Planner *planner, const Share *share)
{
    return planner->hosts[share->host].cores == 0;
}

bool steering_is_displaced(const Planner *planner, const Steering *steering)
{
    for (int i = 0; i < steering->host_count; i++) {
        if (takes_no_jobs(planner, &steering->hosts[i])) {
            return true;
        }
    }
    return false;
}

bool steering_is_cut_off(const Planner *planner, const Steering *steering)
{
    for (int i = 0; i < steering->host_count; i++) {
        if (planner->hosts[steering->hosts[i].host].is_silent) {
            return true;
        }
    }
    return false;
}

/* Deals the tasks of the hosts that take no jobs out to `found`, so that the others keep their
 * ranks and stay where they are. */
static void replace_hosts(const Planner *planner, const Steering *steering, Booking *found)
{
    GArray *hosts = g_array_new(FALSE, FALSE, sizeof(Share));
    Share *source = found->shares;
    for (const Share *old = steering->hosts; old < steering->hosts + steering->host_count; old++) {
        if (!takes_no_jobs(planner, old)) {
            g_array_append_vals(hosts, old, 1);
            continue;
        }
        for (int left = old->tasks; left > 0; source += source->tasks == 0) {
            Share share = {source->host, MIN(left, source->tasks)};
            g_array_append_val(hosts, share);
            left -= share.tasks;
            source->tasks -= share.tasks;
        }
    }
    booking_set_hosts(found, (const Share *)hosts->data, (int)hosts->len);
    g_array_unref(hosts);
}

static int count_displaced(const Planner *planner, const Steering *steering)
{
    int tasks = 0;
    for (int i = 0; i < steering->host_count; i++) {
        tasks += takes_no_jobs(planner, &steering->hosts[i]) ? steering->hosts[i].tasks : 0;
    }
    return tasks;
}

/* Within its own pool only the displaced tasks need room, beside those that stay. */
static bool find_hosts(Planner *planner, Steering *steering, Trip *trip, Route *route)
{
    const Leg *first = leg_at(route->legs, 0);
    bool is_evolving = steering->shape.kind == SHAPE_EVOLVING;
    const JobSpec *spec = &trip->job->spec;
    g_autoptr(Demand) demand = demand_copy(
        trip->demands[is_evolving ? steering_size_of(steering, spec->tasks, spec->cores_per_task)
                                  : first->size]);
    Booking found = {demand, .placement = {trip->pool, planner->now,
                                           leg_at(route->legs, route->legs->len - 1)->end,
                                           first->frequency_ghz}};
    bool stays_in_pool = trip->pool == steering->pool;
    if (stays_in_pool) {
        demand->tasks = count_displaced(planner, steering);
        demand->cores = demand->tasks * demand->cores_per_task;
        steering_book(planner, steering);
    }
    bool is_found = steering_find_hosts(planner, &found);
    if (stays_in_pool) {
        steering_unbook(planner, steering);
    }
    if (is_found && stays_in_pool) {
        replace_hosts(planner, steering, &found);
    }
    trip->shares = route->hosts = found.shares;
    trip->share_count = route->host_count = found.share_count;
    return is_found;
}

static double epilog_cost(const Trip *trip, int pool)
{
    const Fleet *fleet = trip->search->fleet;
    int site = fleet->pools[pool].site;
    Staging epilog =
        staging_of_phase(&(Stage){fleet, &trip->job->spec, site, NULL}, DIRECTION_OUTPUT);
    return epilog.egress_cost +
           epilog.energy_j * MAX(trip->search->outlook->sites[site].objective.rate[0], 0);
}

/* Its outputs will leave from the new site, and the hosts that it leaves draw power until it has
 * arrived. */
static double move_cost(const Trip *trip, const Steering *steering, const MigrationEstimate *move)
{
    const Fleet *fleet = trip->search->fleet;
    const Outlook *outlook = trip->search->outlook;
    const Booking *booking = &steering->ticket->booking;
    const Pool *from = &fleet->pools[steering->pool];
    double origin_j = booking->demand->cores * move->duration_s *
                      pool_core_power_w(from, booking->placement.frequency_ghz);
    double outputs = steering->own->staging_offset
                         ? epilog_cost(trip, trip->pool) - epilog_cost(trip, steering->pool)
                         : 0;
    return outputs + move->egress_cost +
           origin_j * MAX(outlook->sites[from->site].objective.rate[0], 0) +
           move->wide_area_energy_j *
               MAX(outlook->sites[fleet->pools[trip->pool].site].objective.rate[0], 0);
}

static bool weighs_cost(const Trip *trip)
{
    const JobSpec *spec = &trip->job->spec;
    return trip->search->outlook && trip->shape->kind != SHAPE_EVOLVING &&
           (spec->preemptible || spec->migratable || trip->shape->kind == SHAPE_MALLEABLE) &&
           job_work_s(trip->search->fleet, trip->job, trip->search->now) < spec->runtime_s;
}

static Route route_of(const Trip *trip, GArray *legs, double extra_cost)
{
    double cost = legs && trip->search->outlook ? itinerary_cost(trip, legs) : INFINITY;
    return (Route){legs, cost + extra_cost, trip->pool, trip->holds_cores, .move_s = trip->lead_s};
}

/* A move may fail, and the tasks then run on where they were, so their pace changes only after it.
 */
static void keep_pace(const Steering *steering, Route *route)
{
    const Leg *present = leg_at(steering->legs, 0);
    Leg *first = leg_at(route->legs, 0);
    if (first->size == present->size && first->frequency_ghz == present->frequency_ghz) {
        return;
    }
    Leg rest = *first;
    rest.start = MIN(first->start + route->move_s, first->end);
    *first = (Leg){first->start, rest.start, present->size, present->frequency_ghz, false};
    g_array_insert_vals(route->legs, 1, &rest, rest.start < rest.end);
}

/* A job that must leave takes any pool with room: its own first, then one that is in time and
 * cheap. */
static void try_move(Planner *planner, Steering *steering, int pool, bool must_leave, Route *best)
{
    MigrationEstimate move;
    if (!demand_may_use(steering->ticket->booking.demand, pool) ||
        !course_estimate_move(planner->fleet, steering->ticket->job, steering->pool, pool, &move)) {
        return;
    }
    Search search = planner_search(planner);
    g_auto(Trip) trip = steering_trip(planner, steering, &search, pool);
    trip_arrive(&trip, steering, (Time)move.duration_s + course_wake_s(&search.fleet->pools[pool]));
    /* The tasks that stay are not asked whether they have the power to go faster. */
    trip.due = pool == steering->pool ? TIME_NEVER : trip.due;
    double extra_cost = search.outlook ? move_cost(&trip, steering, &move) : 0;
    g_auto(Route) route = route_of(&trip,
                                   must_leave ? trip_plain_legs(&trip, leg_at(steering->legs, 0))
                                              : itinerary_find(&trip),
                                   extra_cost);
    double least_gain = best->hosts ? 0 : MOVE_GAIN_RATIO;
    bool is_first_way_out = must_leave && !best->hosts;
    if (!route.legs || (!is_first_way_out && !is_gain(route.cost, best->cost, least_gain))) {
        return;
    }
    keep_pace(steering, &route);
    /* Its new hosts have room from now to its end, so it needs no pin to be sure of them. */
    route.holds_cores = true;
    if (find_hosts(planner, steering, &trip, &route)) {
        take_route(best, &route);
    }
}

static void try_moves(Planner *planner, Steering *steering, bool must_leave, Route *best)
{
    if (must_leave) {
        try_move(planner, steering, steering->pool, true, best);
    }
    bool stays_in_pool = best->hosts != NULL;
    for (int pool = 0; !stays_in_pool && pool < planner->fleet->pool_count; pool++) {
        if (pool != steering->pool) {
            try_move(planner, steering, pool, must_leave, best);
        }
    }
}

/* What its web VMs and the jobs that are on it now leave. */
static int64_t free_memory_mib(const Planner *planner, int host)
{
    int pool = planner->fleet->hosts[host].pool;
    int64_t free_mib =
        server_memory_mib(planner->fleet->pools[pool].model) - planner->hosts[host].vm_memory_mib;
    for (GList *link = timeline_bookings(planner->timeline, pool)->head; link; link = link->next) {
        const Booking *booking = link->data;
        if (booking->running && booking->placement.start <= planner->now) {
            free_mib -= (int64_t)shares_tasks_on(booking->shares, booking->share_count, host) *
                        MAX(booking->demand->task_memory_mib[pool], 0);
        }
    }
    return free_mib;
}

/* A drained host lets a job end that is on it already, so there it asks only for cores that are
 * free now, and for memory, quota, power and cooling. */
static bool may_enter(const Planner *planner, const Steering *steering, const Trip *trip, Leg leg)
{
    leg.end = leg.start + 1;
    if (!steering_is_displaced(planner, steering)) {
        return trip_has_room(trip, &leg);
    }
    const Pool *pool = &planner->fleet->pools[steering->pool];
    const Booking *booking = &steering->ticket->booking;
    const Demand *demand = trip->demands[leg.size];
    int more_cores =
        demand->cores_per_task - (booking->shares ? booking->demand->cores_per_task : 0);
    for (const Share *share = trip->shares; share < trip->shares + trip->share_count; share++) {
        int tasks = shares_tasks_on(trip->shares, trip->share_count, share->host);
        if (occupancy_busy_cores(planner->occupancy, share->host) + tasks * more_cores >
                pool->model->cores - planner->hosts[share->host].vm_cores ||
            (int64_t)tasks * demand->task_memory_mib[steering->pool] >
                free_memory_mib(planner, share->host)) {
            return false;
        }
    }
    const Profile *quota = timeline_cap(planner->timeline, (CapName){CAP_QUOTA, demand->project});
    return (!quota ||
            profile_room(quota, planner->now, planner->now + 1, (Amount){demand->cores, 1}, 1)) &&
           planner_spare_heat_w(planner, pool->site) >=
               demand->cores * admission_core_heat_w(pool, leg.frequency_ghz) &&
           planner_spare_power_w(planner, pool->site) >=
               demand->cores * admission_core_power_w(planner->fleet, pool, leg.frequency_ghz);
}

static Route plain_route(const Planner *planner, const Steering *steering, Trip *trip)
{
    const Leg *present = leg_at(steering->legs, 0);
    if (trip->stage == TRIP_SAVED) {
        trip->first = MAX(trip->first, steering->calm_until);
        bool resumes_anyway =
            trip->first == planner->now && steering_is_displaced(planner, steering) &&
            !steering_is_cut_off(planner, steering) && may_enter(planner, steering, trip, *present);
        trip->stage = resumes_anyway ? TRIP_RUNNING : TRIP_SAVED;
    }
    GArray *legs = trip_plain_legs(trip, present);
    Leg *first = leg_at(legs, 0);
    /* A phase that finds no room for more cores goes on with those that it has, and asks again. */
    if (trip->stage == TRIP_RUNNING &&
        trip->demands[first->size]->cores > trip->demands[present->size]->cores &&
        !may_enter(planner, steering, trip, *first)) {
        Leg wanted = *first;
        wanted.start = MIN(planner->now + RETRY_S, wanted.end);
        *first = (Leg){first->start, wanted.start, present->size, present->frequency_ghz, false};
        g_array_insert_vals(legs, 1, &wanted, wanted.start < wanted.end);
    }
    return route_of(trip, legs, 0);
}

/* The present leg's start is past, and its plan's last end only an estimate. */
static bool same_legs(const GArray *a, const GArray *b)
{
    for (guint i = 0; a->len == b->len && i < a->len; i++) {
        const Leg *left = leg_at(a, i);
        const Leg *right = leg_at(b, i);
        if (left->is_pause != right->is_pause || left->size != right->size ||
            left->frequency_ghz != right->frequency_ghz || left->end != right->end) {
            return false;
        }
    }
    return a->len == b->len;
}

static void follow_route(Planner *planner, Steering *steering, const Route *route, Cause cause,
                         double gain)
{
    bool is_new = route->hosts || !same_legs(route->legs, steering->legs);
    bool lends_now = steering->holds_cores && !route->holds_cores;
    if ((is_new || lends_now) && pool_is_wanted(planner, steering->pool)) {
        planner->pools[steering->pool].freed = true;
        /* The gate books its first jobs anew in each turn, and a saved job that gave way to them
         * would call for the next one without end. */
        bool only_shifts = steering->ticket->job->state == JOB_SUSPENDED && !lends_now;
        planner->wakeup = planner->gate && only_shifts ? planner->wakeup : planner->now;
    }
    g_autoptr(GArray) left = route->hosts ? shares_not_on(steering->hosts, steering->host_count,
                                                          route->hosts, route->host_count)
                                          : NULL;
    if (route->hosts) {
        steering_set_hosts(steering, route->pool, route->hosts, route->host_count);
        steering->ready_at = planner->now + route->move_s;
        steering->review_at = steering->ready_at;
    }
    if (is_new) {
        g_array_unref(steering->legs);
        steering->legs = g_array_ref(route->legs);
    }
    steering->holds_cores = route->holds_cores;
    if (left) {
        steering_hold_origin(planner, steering, (const Share *)left->data, (int)left->len,
                             steering->ready_at);
    }
    steering_book(planner, steering);
    if (is_new) {
        steering_announce(planner, steering, left ? CHANGE_MOVE : CHANGE_NONE, cause, gain);
    }
}

/* What it would cost to go on as planned; INFINITY if that will not do. */
static double standing_cost(const Trip *trip, const Steering *steering)
{
    if (steering->shape.kind == SHAPE_EVOLVING) {
        return INFINITY;
    }
    if (trip->search->outlook) {
        return itinerary_cost(trip, steering->legs);
    }
    return trip->stage == TRIP_RUNNING ? 0 : INFINITY;
}

void steering_review(Planner *planner, Steering *steering, bool is_void)
{
    const Job *job = steering->ticket->job;
    Search search = planner_search(planner);
    bool is_displaced = steering_is_displaced(planner, steering);
    bool may_change =
        planner->now >= steering->calm_until && !steering_is_cut_off(planner, steering);
    bool may_move = may_change && job->spec.migratable && job->state == JOB_RUNNING;
    steering_pin(planner, steering, steering->pool);
    steering_unbook(planner, steering);
    g_auto(Trip) trip = steering_trip(planner, steering, &search, steering->pool);
    /* On hosts that take no jobs nothing is sure to have room later, so it simply runs. */
    double standing = is_void || is_displaced ? INFINITY : standing_cost(&trip, steering);
    g_auto(Route) best = {g_array_ref(steering->legs), standing, trip.pool,
                          .holds_cores = trip.holds_cores};
    bool seeks_gain = may_change && !is_displaced && weighs_cost(&trip);
    g_auto(Route) cheapest = route_of(&trip, seeks_gain ? itinerary_find(&trip) : NULL, 0);
    Cause cause = CAUSE_GAIN;
    if (is_gain(cheapest.cost, standing, LEAST_GAIN_RATIO)) {
        take_route(&best, &cheapest);
    } else if (isinf(standing)) {
        g_auto(Route) plain = plain_route(planner, steering, &trip);
        take_route(&best, &plain);
        cause = steering->shape.kind == SHAPE_EVOLVING ? CAUSE_PHASES : CAUSE_HASTE;
    }
    if (may_move && (is_displaced || (seeks_gain && isfinite(best.cost)))) {
        standing = best.cost;
        try_moves(planner, steering, is_displaced, &best);
        cause = !best.hosts ? cause : is_displaced ? CAUSE_EVICTION : CAUSE_MOVE_GAIN;
    }
    steering->review_at =
        is_displaced ? planner->now + RETRY_S : time_floor(planner->now, HOUR_S) + HOUR_S;
    if (steering->calm_until > planner->now) {
        steering->review_at = MIN(steering->review_at, steering->calm_until);
    }
    follow_route(planner, steering, &best, cause, gain_ratio(best.cost, standing));
}
