/* A flexible job waits with one unbroken run booked, which replans move like any other. This looks
 * for a better size for that run, and for a cheaper itinerary, which it takes when that begins. */
#include "controller/scheduler/steering_private.h"

#include <math.h>

typedef struct {
    Planner *planner;
    Steering *steering;
    Booking *booking; /* not booked */
    Search search;
} Start;

static void set_demand(Booking *booking, Demand *demand)
{
    demand_unref(booking->demand);
    booking->demand = demand;
}

static void rebook(const Start *start, const Placement *placement)
{
    planner_book(start->planner, start->steering->ticket, placement);
    reserve_track(start->planner, start->steering->ticket);
}

/* Deadlines first, then cost; without a deadline, the first to end. */
static bool is_better(const Start *start, const Option *option, const Option *best)
{
    Time deadline = start->steering->own->deadline;
    if (!start->search.outlook || deadline == TIME_NEVER || best->placement.end > deadline) {
        return option->placement.end < best->placement.end;
    }
    return option->placement.end <= deadline &&
           option->cost < best->cost - LEAST_GAIN_RATIO * fabs(best->cost);
}

static void keep_from_full_pools(const Start *start, Demand *demand)
{
    for (int pool = 0; pool < start->planner->fleet->pool_count; pool++) {
        if (demand_may_use(demand, pool) &&
            steering_would_fragment(start->planner, start->steering, demand, pool)) {
            demand->task_memory_mib[pool] = TOO_LARGE;
        }
    }
}

/* Gives the booking the demand of a better size, if there is one, and finds its placement. */
static bool choose_size(const Start *start, Placement *placement)
{
    const Steering *steering = start->steering;
    Booking *booking = start->booking;
    int booked =
        steering_size_of(steering, booking->demand->tasks, booking->demand->cores_per_task);
    Option best = {booking->placement,
                   search_cost(&start->search, booking->demand, &booking->placement)};
    Demand *chosen = NULL;
    for (int size = 0; size < steering->shape.count; size++) {
        g_autoptr(Demand) demand = steering_demand(start->planner, steering, size, false);
        keep_from_full_pools(start, demand);
        Option option;
        if (size != booked && search_best(&start->search, demand, &option) &&
            is_better(start, &option, &best)) {
            best = option;
            g_clear_pointer(&chosen, demand_unref);
            chosen = g_steal_pointer(&demand);
        }
    }
    if (chosen) {
        set_demand(booking, chosen);
        *placement = best.placement;
    }
    return chosen != NULL;
}

static bool mold(const Start *start)
{
    Placement placement;
    bool is_molded = choose_size(start, &placement);
    if (is_molded) {
        rebook(start, &placement);
    }
    return is_molded;
}

static Leg unbroken_leg(const Start *start, const Placement *placement)
{
    const Demand *demand = start->booking->demand;
    return (Leg){placement->start, placement->end,
                 steering_size_of(start->steering, demand->tasks, demand->cores_per_task),
                 placement->frequency_ghz, false};
}

static double unbroken_cost(const Start *start, const Trip *trip, const Placement *placement)
{
    Leg leg = unbroken_leg(start, placement);
    return itinerary_cost(trip, &(GArray){(char *)&leg, 1});
}

/* The run is due, and a better itinerary begins later. Where others may take that itinerary's room
 * meanwhile, the run is put off only if no more is at stake than there is to gain. */
static bool put_off(const Start *start, const Trip *trip, Time until, double most_cost)
{
    Search later = start->search;
    later.now = until;
    later.pool = trip->pool;
    later.crowding = NULL;
    Option option;
    const Demand *demand = start->booking->demand;
    if (!search_cheapest(&later, demand, demand->deadline, &option) ||
        (outlook_has_scarcity(later.outlook) &&
         unbroken_cost(start, trip, &option.placement) > most_cost)) {
        return false;
    }
    rebook(start, &option.placement);
    return true;
}

/* Hosts that have room for its largest size, throughout if there are such. */
static bool find_hosts(const Start *start, const Trip *trip, const GArray *legs, Booking *found)
{
    const Leg *widest = leg_at(legs, 0);
    for (guint i = 1; i < legs->len; i++) {
        const Leg *leg = leg_at(legs, i);
        widest =
            trip->demands[leg->size]->cores > trip->demands[widest->size]->cores ? leg : widest;
    }
    const Leg *first = leg_at(legs, 0);
    *found = (Booking){trip->demands[widest->size],
                       .placement = {trip->pool, first->start, leg_at(legs, legs->len - 1)->end,
                                     first->frequency_ghz}};
    if (steering_find_hosts(start->planner, found)) {
        return true;
    }
    found->placement.end = first->end;
    return steering_find_hosts(start->planner, found);
}

static bool launch(const Start *start, const Trip *trip, GArray *legs)
{
    Planner *planner = start->planner;
    Steering *steering = start->steering;
    const Leg *leg = leg_at(legs, 0);
    Booking first = {steering_demand(planner, steering, leg->size, false),
                     .placement = {trip->pool, leg->start, leg->end, leg->frequency_ghz}};
    booking_set_hosts(&first, trip->shares, trip->share_count);
    Request request = booking_request(&first);
    bool may_start = timeline_next_starts(planner->timeline, &request, NULL,
                                          &(Starts){planner->now, planner->now});
    if (may_start) {
        set_demand(start->booking, demand_ref(first.demand));
        booking_swap_places(start->booking, &first);
        timeline_book(planner->timeline, start->booking);
        steering->legs = g_array_ref(legs);
        steering->holds_cores = trip->holds_cores;
        planner_launch(planner, steering->ticket);
    }
    demand_unref(first.demand);
    booking_drop_hosts(&first);
    return may_start;
}

/* The itinerary was found in the pool's totals, and must hold on particular hosts too. */
static bool set_out(const Start *start, Trip *trip, const GArray *draft, double standing)
{
    Booking found;
    if (!find_hosts(start, trip, draft, &found)) {
        return false;
    }
    trip->shares = found.shares;
    trip->share_count = found.share_count;
    g_autoptr(GArray) legs = itinerary_find(trip);
    double cost = legs ? itinerary_cost(trip, legs) : INFINITY;
    bool has_begun = legs && is_gain(cost, standing, LEAST_GAIN_RATIO) &&
                     leg_at(legs, 0)->start == start->planner->now && launch(start, trip, legs);
    g_clear_pointer(&trip->shares, g_free);
    if (has_begun) {
        steering_announce(start->planner, start->steering, CHANGE_NONE, CAUSE_GAIN,
                          gain_ratio(cost, standing));
    }
    return has_begun;
}

/* NULL unless it beats the unbroken run, which costs `standing`. */
static GArray *find_better_legs(const Trip *trip, double standing)
{
    g_autoptr(GArray) legs = itinerary_find(trip);
    return legs && legs->len > 1 && is_gain(itinerary_cost(trip, legs), standing, LEAST_GAIN_RATIO)
               ? g_steal_pointer(&legs)
               : NULL;
}

static bool seek_itinerary(const Start *start)
{
    Steering *steering = start->steering;
    const Placement *placement = &start->booking->placement;
    Time now = start->planner->now;
    g_auto(Trip) trip = steering_trip(start->planner, steering, &start->search, placement->pool);
    double standing = unbroken_cost(start, &trip, placement);
    g_autoptr(GArray) legs = find_better_legs(&trip, standing);
    if (!legs) {
        return false;
    }
    double cost = itinerary_cost(&trip, legs);
    Time begins = leg_at(legs, 0)->start;
    if (begins == now) {
        return set_out(start, &trip, legs, standing);
    }
    steering->review_at = MIN(steering->review_at, begins);
    return placement->start <= now && put_off(start, &trip, begins, standing + (standing - cost));
}

static bool may_change_on_the_way(const Start *start)
{
    const Steering *steering = start->steering;
    const Placement *placement = &start->booking->placement;
    ShapeKind kind = steering->shape.kind;
    return start->search.outlook && steering->own->deadline != TIME_NEVER &&
           placement->end - placement->start > SLOT_S && kind != SHAPE_EVOLVING &&
           (kind == SHAPE_MALLEABLE || steering->ticket->job->spec.preemptible);
}

/* Runs one attempt with the job out of the timeline, and puts it back if that changed nothing. */
static bool attempt(const Start *start, bool (*change)(const Start *start))
{
    timeline_release(start->planner->timeline, start->booking);
    bool has_changed = change(start);
    if (!has_changed) {
        timeline_book(start->planner->timeline, start->booking);
    }
    return has_changed;
}

bool steering_review_start(Planner *planner, Steering *steering)
{
    Start start = {planner, steering, &steering->ticket->booking, planner_search(planner)};
    ShapeKind kind = steering->shape.kind;
    bool is_due = start.booking->placement.start <= planner->now;
    /* In a crowd, a job is looked at when it is first booked and when it is due. */
    steering->review_at =
        start.search.crowding ? TIME_NEVER : time_floor(planner->now, HOUR_S) + HOUR_S;
    bool molds =
        (kind == SHAPE_MOLDABLE || kind == SHAPE_MALLEABLE) && steering->molded_at < planner->now;
    steering->molded_at = planner->now;
    bool has_changed = molds && attempt(&start, mold);
    if (may_change_on_the_way(&start) && (is_due || !start.search.crowding)) {
        steering_pin(planner, steering, start.booking->placement.pool);
        has_changed |= attempt(&start, seek_itinerary);
    }
    if (!steering->legs) {
        heap_set(&planner->steps, &steering->timer, steering->review_at);
    }
    return has_changed;
}

static GArray *foresee_legs(const Start *start)
{
    const Placement *placement = &start->booking->placement;
    g_auto(Trip) trip =
        steering_trip(start->planner, start->steering, &start->search, placement->pool);
    if (start->steering->shape.kind == SHAPE_EVOLVING) {
        Leg whole = unbroken_leg(start, placement);
        GArray *phases = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Leg)), &whole, 1);
        trip_cut_phases(&trip, phases);
        return phases;
    }
    return may_change_on_the_way(start)
               ? find_better_legs(&trip, unbroken_cost(start, &trip, placement))
               : NULL;
}

static void run_clear(void *run)
{
    demand_unref(((Booking *)run)->demand);
}

GArray *steering_rehearse(Planner *planner, Ticket *ticket)
{
    Steering *steering = steering_of(ticket);
    Placement *placement = &ticket->booking.placement;
    Start start = {planner, steering, &ticket->booking, planner_search(planner)};
    if (steering->shape.kind != SHAPE_EVOLVING) {
        choose_size(&start, placement);
    }
    steering->legs = foresee_legs(&start);
    if (!steering->legs) {
        return NULL;
    }
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(Booking));
    g_array_set_clear_func(runs, run_clear);
    for (guint i = 0; i < steering->legs->len; i++) {
        const Leg *leg = leg_at(steering->legs, i);
        if (!leg->is_pause) {
            Booking run = {
                steering_demand(planner, steering, leg->size, i > 0),
                .placement = {placement->pool, leg->start, leg->end, leg->frequency_ghz}};
            g_array_append_val(runs, run);
        }
    }
    *placement = g_array_index(runs, Booking, 0).placement;
    return runs;
}
