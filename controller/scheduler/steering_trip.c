/* States the rest of a steered job as a trip, and finds the plain way through it. */
#include "controller/scheduler/steering_private.h"

#include "controller/scheduler/demand_staging.h"

bool pool_is_wanted(const Planner *planner, int pool)
{
    return planner->pools[pool].hurried.head || planner->pools[pool].backlog.head ||
           planner->line.head;
}

/* Booking small tasks host by host wastes a few percent of a full pool, which is more than lending
 * their cores gains, so while capacity has a price they are lent only to a job that waits for
 * nothing else. */
bool steering_lends(Planner *planner, const Steering *steering, int pool)
{
    const Job *job = steering->ticket->job;
    return !outlook_has_scarcity(planner->outlook) || pool_is_wanted(planner, pool) ||
           demand_is_large(planner->fleet, steering->own, pool) ||
           demand_is_large(planner->fleet, steering->ticket->booking.demand, pool) ||
           (job->state == JOB_SUSPENDED && !steering->holds_cores);
}

bool steering_would_fragment(const Planner *planner, const Steering *steering, const Demand *demand,
                             int pool)
{
    return demand_is_large(planner->fleet, demand, pool) &&
           !demand_is_large(planner->fleet, steering->own, pool) &&
           outlook_has_scarcity(planner->outlook);
}

void steering_pin(Planner *planner, const Steering *steering, int pool)
{
    bool has_idle_cores =
        steering->ticket->job->spec.preemptible || steering->shape.kind == SHAPE_MALLEABLE;
    if (has_idle_cores && steering_lends(planner, steering, pool)) {
        timeline_pin(planner->timeline, pool);
    }
}

static double top_pace(const Trip *trip, int size)
{
    return trip_pace(trip, size, server_top_ghz(trip->search->fleet->pools[trip->pool].model));
}

static int present_size(const Steering *steering)
{
    Size size = ticket_size(steering->ticket);
    return steering_size_of(steering, size.tasks, size.cores_per_task);
}

/* A job without a deadline is not delayed, beyond the time that it takes to arrive. */
static void set_due(Trip *trip, const Steering *steering)
{
    const Demand *own = steering->own;
    Time soonest_s = duration_ceil_s(trip->work_s / top_pace(trip, present_size(steering)));
    if (own->deadline == TIME_NEVER) {
        trip->due = trip->first + trip->lead_s + soonest_s;
        return;
    }
    const Pool *pool = &trip->search->fleet->pools[trip->pool];
    Time after_s = trip->stage == TRIP_WAITING ? 0 : demand_staging_s(own, pool->site);
    Time margin_s = trip->search->outlook ? search_margin_s(trip->search, pool, soonest_s) : 0;
    trip->due = own->deadline - after_s - margin_s;
}

static void list_sizes(Planner *planner, const Steering *steering, Trip *trip)
{
    const Shape *shape = &steering->shape;
    int present = present_size(steering);
    for (int size = 0; size < shape->count; size++) {
        if (size != present && shape->kind != SHAPE_MALLEABLE && shape->kind != SHAPE_EVOLVING) {
            continue;
        }
        Demand *demand = trip->demands[size] = steering_demand(planner, steering, size, true);
        bool is_ruled_out =
            !demand_may_use(demand, trip->pool) ||
            (trip->stage != TRIP_WAITING && demand->cores_per_task > job_task_vcpus(trip->job)) ||
            steering_would_fragment(planner, steering, demand, trip->pool);
        if (size != present && shape->kind == SHAPE_MALLEABLE && is_ruled_out) {
            g_clear_pointer(&trip->demands[size], demand_unref);
        }
    }
}

Trip steering_trip(Planner *planner, const Steering *steering, const Search *search, int index)
{
    const Fleet *fleet = planner->fleet;
    const Pool *pool = &fleet->pools[index];
    const Job *job = steering->ticket->job;
    Trip trip = {
        .search = search,
        .job = job,
        .shape = &steering->shape,
        .pool = index,
        .work_s = job->spec.runtime_s,
        .first = MAX(planner->now, steering->own->release),
        .save_s = course_save_s(fleet, &job->spec, ticket_size(steering->ticket).tasks, index),
        .holds_cores = !steering_lends(planner, steering, index),
    };
    trip.resume_s = trip.save_s + course_wake_s(pool);
    if (job_state_has_attempt(job->state)) {
        double done_s = job_work_s(fleet, job, planner->now);
        trip.stage = job->state == JOB_SUSPENDED ? TRIP_SAVED : TRIP_RUNNING;
        trip.lead_s = trip.stage == TRIP_SAVED ? trip.resume_s : 0;
        trip.work_s = done_s < trip.work_s ? trip.work_s - done_s : (double)overrun_s((Time)done_s);
        trip.shares = (Share *)steering->loads->data;
        trip.share_count = (int)steering->loads->len;
    } else {
        trip.lead_s =
            pool_overhead_s(pool) + demand_staging_s(steering->ticket->booking.demand, pool->site);
    }
    list_sizes(planner, steering, &trip);
    set_due(&trip, steering);
    return trip;
}

void trip_arrive(Trip *trip, const Steering *steering, Time move_s)
{
    for (int size = 0; size < trip->shape->count; size++) {
        if (size != present_size(steering) && trip->shape->kind == SHAPE_MALLEABLE) {
            g_clear_pointer(&trip->demands[size], demand_unref);
        }
    }
    trip->shares = NULL;
    trip->share_count = 0;
    trip->lead_s = move_s;
    set_due(trip, steering);
}

void trip_clear(Trip *trip)
{
    for (int size = 0; size < SHAPE_SIZE_LIMIT; size++) {
        g_clear_pointer(&trip->demands[size], demand_unref);
    }
}

static Leg whole_leg(const Trip *trip, Time start, int size, double frequency_ghz)
{
    Time run_s = duration_ceil_s(trip->work_s / trip_pace(trip, size, frequency_ghz));
    return (Leg){start, start + trip->lead_s + MAX(run_s, 1), size, frequency_ghz, false};
}

/* Room comes free only where the pool's profile has a step. */
static bool find_room(const Trip *trip, int size, double frequency_ghz, Leg *leg)
{
    const Profile *free = timeline_pool_profile(trip->search->timeline, trip->pool);
    int first = profile_find(free, trip->first);
    for (int i = first; i < (trip->stage == TRIP_SAVED ? free->count : first + 1); i++) {
        *leg = whole_leg(trip, MAX(free->steps[i].time, trip->first), size, frequency_ghz);
        if (trip_has_room(trip, leg)) {
            return true;
        }
    }
    return false;
}

/* Whether a size may stand for all the rest; for an evolving job only its largest does. */
static bool serves_throughout(const Trip *trip, int size)
{
    return trip->demands[size] &&
           (trip->shape->kind != SHAPE_EVOLVING ||
            trip->shape->sizes[size].cores_per_task == trip->job->spec.cores_per_task);
}

GArray *trip_plain_legs(const Trip *trip, const Leg *present)
{
    double top_ghz = server_top_ghz(trip->search->fleet->pools[trip->pool].model);
    Leg best = whole_leg(trip, trip->first, present->size, present->frequency_ghz);
    bool is_found = trip->stage == TRIP_RUNNING;
    const double frequencies_ghz[] = {present->frequency_ghz, top_ghz};
    for (size_t i = 0; i < G_N_ELEMENTS(frequencies_ghz); i++) {
        for (int size = 0; size < trip->shape->count; size++) {
            Leg leg;
            if ((!is_found || best.end > trip->due) && serves_throughout(trip, size) &&
                find_room(trip, size, frequencies_ghz[i], &leg) &&
                (!is_found || leg.end < best.end)) {
                best = leg;
                is_found = true;
            }
        }
    }
    GArray *legs = g_array_new(FALSE, FALSE, sizeof(Leg));
    Leg pause = {trip->search->now, is_found ? best.start : trip->first + RETRY_S, best.size,
                 best.frequency_ghz, true};
    g_array_append_vals(legs, &pause, pause.end > pause.start);
    g_array_append_vals(legs, &best, is_found);
    if (is_found) {
        trip_cut_phases(trip, legs);
    }
    return legs;
}

void trip_cut_phases(const Trip *trip, GArray *legs)
{
    const Shape *shape = trip->shape;
    if (shape->kind != SHAPE_EVOLVING) {
        return;
    }
    Leg whole = *leg_at(legs, legs->len - 1);
    g_array_set_size(legs, legs->len - 1);
    double done_s = trip->stage == TRIP_WAITING
                        ? 0
                        : job_work_s(trip->search->fleet, trip->job, trip->search->now);
    double pace = trip_pace(trip, whole.size, whole.frequency_ghz);
    Time began = whole.start + trip->lead_s;
    Leg leg = whole;
    for (leg.size = 0; leg.start < whole.end; leg.size++) {
        double left_s = MIN((shape->phase_ends_s[leg.size] - done_s) / pace, (double)YEAR_S * 100);
        leg.end = MIN(whole.end, began + duration_ceil_s(left_s));
        if (leg.end > MAX(leg.start, began) || leg.end == whole.end) {
            g_array_append_val(legs, leg);
            leg.start = leg.end;
        }
    }
}
