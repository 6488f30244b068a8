/* One pass over the gate: in order, each job goes in, holds the next free slot, or waits on. */
#include "controller/scheduler/gate_private.h"

/* How many waiting jobs of a lane are looked past for one that fits a gap. */
#define BACKFILL_DEPTH 64

/* Jobs that a replan may still bring in time go in up to this many in a pool. */
#define HOPEFUL_LIMIT 32

#define REASON_BEHIND "It waits behind other jobs of its project."
#define REASON_BEHIND_QUOTA "It waits behind other jobs of its project, which has a quota."
#define REASON_OVER_BUDGET "It alone would use more than its project's budget for a whole period."
#define REASON_NO_GAP "It does not fit beside reservations and the share kept for interactive work."

static const char *const obstacle_reasons[] = {
    [CAP_QUOTA] = "Its project has reached its quota.",
    [CAP_RESERVATION] = "It waits for its reservation.",
    [CAP_UNRESERVED] = "The free cores are held for a reservation.",
    [CAP_BATCH] = "The free cores are kept for interactive work.",
    [CAP_HEAT] = "The site is too hot to cool more.",
    [CAP_KIND_COUNT] = "It is the next of its project, and waits for room.",
};

typedef struct {
    Planner *planner;
    Contest contest;
    bool *contested; /* by pool: a job with a better claim waits for it */
} Pass;

/* Returns false, since the job stays. */
static bool tell(Planner *planner, Ticket *ticket, const char *reason)
{
    if (ticket->seat->told != reason || ticket->booking.placement.pool != NO_INDEX) {
        ticket->seat->told = reason;
        planner_defer(planner, ticket, NULL, reason);
    }
    return false;
}

static bool tell_behind(Planner *planner, Ticket *ticket)
{
    const Project *project = ticket->seat->standing->project;
    return tell(planner, ticket,
                project->max_cores || project->max_jobs ? REASON_BEHIND_QUOTA : REASON_BEHIND);
}

static CapKind find_obstacle(const Planner *planner, const Demand *demand)
{
    CapKind found = CAP_KIND_COUNT;
    for (int index = 0; index < planner->fleet->pool_count; index++) {
        const Pool *pool = &planner->fleet->pools[index];
        double top_ghz = server_top_ghz(pool->model);
        if (demand_may_use(demand, index)) {
            Request request = {demand, index, top_ghz, demand_duration_s(demand, pool, top_ghz)};
            CapKind kind = timeline_obstacle(planner->timeline, &request, planner->now);
            bool has_cores = planner_free_cores(planner, index) >= demand->cores;
            found = kind == CAP_QUOTA || has_cores ? MIN(found, kind) : found;
        }
    }
    return found;
}

static bool fits_free_cores(const Planner *planner, const Demand *demand)
{
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        if (demand_may_use(demand, pool) && planner_free_cores(planner, pool) >= demand->cores) {
            return true;
        }
    }
    return false;
}

static bool hold_slot(Pass *pass, Ticket *ticket, const Placement *placement)
{
    Planner *planner = pass->planner;
    Booking *booking = &ticket->booking;
    CapKind obstacle = find_obstacle(planner, booking->demand);
    const char *reason = obstacle_reasons[obstacle];
    if (!placement_equal(placement, &booking->placement) ||
        !timeline_try_book(planner->timeline, booking)) {
        planner_book(planner, ticket, placement);
        ticket->seat->told = NULL;
    }
    if (ticket->seat->told != reason) {
        ticket->seat->told = reason;
        planner->listener.placed(planner->listener.context, ticket, reason, NULL);
    }
    ticket_set_timer(ticket, &planner->starts, placement->start);
    g_ptr_array_add(planner->gate->heads, ticket);
    ticket->seat->lane->has_head = true;
    for (int pool = 0; obstacle != CAP_QUOTA && pool < planner->fleet->pool_count; pool++) {
        pass->contested[pool] |= demand_may_use(booking->demand, pool);
    }
    return false;
}

static void commit(Pass *pass, Ticket *ticket, const Placement *placement)
{
    gate_commit(pass->planner, ticket, placement);
    pass->contest.load += ticket->seat->committed.of[USE_CORE_HOURS];
}

static bool book(Pass *pass, Ticket *ticket, const Placement *placement)
{
    commit(pass, ticket, placement);
    planner_book(pass->planner, ticket, placement);
    reserve_track(pass->planner, ticket);
    return true;
}

/* The scheduler chooses the place by its own rules; `likely` is for the budget. */
static bool hand_over(Pass *pass, Ticket *ticket, const Placement *likely)
{
    commit(pass, ticket, likely);
    ticket->booking.placement = PLACEMENT_NONE;
    ticket_enqueue(ticket, &pass->planner->arrivals);
    pass->planner->scheduler->place_waiting(pass->planner);
    return true;
}

/* Until the fleet changes, so that it holds up no other job. */
static bool set_aside(Planner *planner, Ticket *ticket, const char *reason)
{
    gate_leave_lane(planner, ticket);
    reservations_leave(planner, ticket);
    planner_defer(planner, ticket, &planner->blocked, reason);
    return true;
}

static const char *reason_for_no_place(const Planner *planner, const Demand *demand)
{
    CapKind obstacle = find_obstacle(planner, demand);
    if (obstacle == CAP_UNRESERVED || obstacle == CAP_BATCH) {
        return REASON_NO_GAP;
    }
    return obstacle == CAP_KIND_COUNT ? explain_no_place(demand, planner->fleet)
                                      : obstacle_reasons[obstacle];
}

static bool has_hope(const Planner *planner, const Demand *demand)
{
    return demand_slack_s(demand, MAX(planner->now, demand->release)) >= 0;
}

/* Whether the job goes in to meet its deadline, although it does not start now. */
static bool is_promised(const Planner *planner, const Demand *demand, const Placement *placement)
{
    return demand->deadline != TIME_NEVER &&
           (placement->end <= demand->deadline ||
            (planner->scheduler->replans && has_hope(planner, demand) &&
             planner->pools[placement->pool].hurried.length < HOPEFUL_LIMIT));
}

static bool place(Pass *pass, Ticket *ticket, Option *option)
{
    Planner *planner = pass->planner;
    const Demand *demand = ticket->booking.demand;
    Time soonest = MAX(planner->now, demand->release);
    if (option->placement.start <= soonest) {
        return hand_over(pass, ticket, &option->placement);
    }
    if (is_promised(planner, demand, &option->placement)) {
        /* A deadline is no way to take more than a fair share from those who wait. */
        if (!pass->contested[option->placement.pool] ||
            !contest_exceeds(&pass->contest, ticket->seat->standing, 1)) {
            return hand_over(pass, ticket, &option->placement);
        }
        Search search = planner_search(planner);
        if (search_earliest(&search, demand, TIME_NEVER, option) &&
            option->placement.start <= soonest) {
            return book(pass, ticket, &option->placement);
        }
    }
    Option loan;
    if (reservations_lend(planner, ticket, &loan)) {
        return book(pass, ticket, &loan.placement);
    }
    return ticket->seat->lane->has_head ? tell_behind(planner, ticket)
                                        : hold_slot(pass, ticket, &option->placement);
}

/* A job that its reservation cannot hold runs as any other. */
static bool find_option(Planner *planner, const Ticket *ticket, Option *option, bool *is_member)
{
    Search search = planner_search(planner);
    *is_member =
        reservations_join(planner, ticket) && search_best(&search, ticket->booking.demand, option);
    if (!*is_member) {
        reservations_leave(planner, ticket);
    }
    return *is_member || search_best(&search, ticket->booking.demand, option);
}

/* Returns whether the job has left its lane. */
static bool consider(Pass *pass, Ticket *ticket)
{
    Planner *planner = pass->planner;
    const Demand *demand = ticket->booking.demand;
    Lane *lane = ticket->seat->lane;
    bool is_new = ticket->seat->pass == 0;
    ticket->seat->pass = planner->gate->pass;
    if (lane->overspent) {
        return tell(planner, ticket, lane->overspent);
    }
    bool may_book_ahead = is_new && (has_hope(planner, demand) || ticket->spec->reservation);
    if (lane->has_head && !may_book_ahead && !fits_free_cores(planner, demand)) {
        return tell_behind(planner, ticket);
    }
    Option option;
    bool is_member;
    if (!find_option(planner, ticket, &option, &is_member)) {
        return set_aside(planner, ticket, reason_for_no_place(planner, demand));
    }
    Use wanted = gate_estimate(planner, lane->standing->project, demand, &option.placement);
    if (project_overspends(lane->standing->project, &(Use){0}, &wanted) < USE_KIND_COUNT) {
        return set_aside(planner, ticket, REASON_OVER_BUDGET);
    }
    lane->overspent = gate_overspent(lane->standing, &wanted);
    if (lane->overspent) {
        reservations_leave(planner, ticket);
        return tell(planner, ticket, lane->overspent);
    }
    return is_member ? book(pass, ticket, &option.placement) : place(pass, ticket, &option);
}

static void take_turns(Pass *pass)
{
    for (Lane *lane; (lane = contest_pick(&pass->contest, pass->planner->gate->lanes));) {
        /* The order changes only when a job goes in, or a starving one has had its turn. */
        for (bool keeps_turn = true; keeps_turn && lane->next;) {
            Ticket *ticket = g_tree_node_key(lane->next);
            lane->next = g_tree_node_next(lane->next);
            bool has_left = consider(pass, ticket);
            lane->passed_over += !has_left;
            lane->next = lane->passed_over > BACKFILL_DEPTH ? NULL : lane->next;
            keeps_turn = !has_left && lane->passed_over > 1;
        }
    }
}

/* After a restart, a job that was planned in time, or in its reservation, keeps its place. */
static bool keeps_stored_place(Planner *planner, Ticket *ticket)
{
    const Booking *booking = &ticket->booking;
    if (booking->placement.pool == NO_INDEX ||
        !(reservations_join(planner, ticket) ||
          (booking->demand->deadline != TIME_NEVER &&
           booking->placement.end <= booking->demand->deadline))) {
        return false;
    }
    gate_commit(planner, ticket, &booking->placement);
    return true;
}

static void seat_arrivals(Planner *planner, GPtrArray *fresh)
{
    for (GList *link = planner->arrivals.head, *next; link; link = next) {
        Ticket *ticket = link->data;
        next = link->next;
        if (!ticket->spec) {
            continue;
        }
        Seat *seat = gate_seat(planner, ticket);
        gate_uncommit(ticket);
        reservations_leave(planner, ticket);
        bool books_ahead =
            ticket->booking.demand->deadline != TIME_NEVER || ticket->spec->reservation;
        if (keeps_stored_place(planner, ticket) ||
            planner_hold_until_release(planner, ticket, books_ahead ? RELEASE_LEAD_S : 0)) {
            continue;
        }
        ticket_enqueue(ticket, NULL);
        gate_join_lane(planner, ticket);
        seat->pass = 0;
        seat->told = NULL;
        g_ptr_array_add(fresh, ticket);
    }
}

void gate_withdraw_heads(Planner *planner)
{
    GPtrArray *heads = planner->gate->heads;
    for (guint i = 0; i < heads->len; i++) {
        Ticket *ticket = heads->pdata[i];
        if (ticket->booking.running) {
            gate_commit(planner, ticket, &ticket->booking.placement);
            continue;
        }
        if (booking_is_held(&ticket->booking)) {
            timeline_release(planner->timeline, &ticket->booking);
        }
        ticket_enqueue(ticket, NULL);
        ticket_set_timer(ticket, NULL, 0);
    }
}

/* Drops the empty lanes, and looks again when a budget that holds one up is renewed. */
static void close_pass(Planner *planner)
{
    GPtrArray *lanes = planner->gate->lanes;
    for (guint i = lanes->len; i-- > 0;) {
        const Lane *lane = lanes->pdata[i];
        if (g_tree_nnodes(lane->tickets) == 0) {
            g_ptr_array_remove_index(lanes, i);
        } else if (lane->overspent) {
            planner->wakeup = MIN(planner->wakeup, lane->standing->period.end);
        }
    }
    if (lanes->len > 0) {
        planner->wakeup = MIN(planner->wakeup, reservations_next_start(planner));
    }
}

void gate_place_waiting(Planner *planner)
{
    Gate *gate = planner->gate;
    /* Arrivals and former heads are considered however far back they stand. */
    g_autoptr(GPtrArray) unsettled = gate->heads;
    gate->heads = g_ptr_array_new();
    seat_arrivals(planner, unsettled);
    planner->scheduler->place_waiting(planner);
    g_autofree bool *contested = g_new0(bool, planner->fleet->pool_count);
    Pass pass = {planner, contest_open(planner), contested};
    take_turns(&pass);
    for (guint i = 0; i < unsettled->len; i++) {
        Ticket *ticket = unsettled->pdata[i];
        if (ticket->seat->lane && ticket->seat->pass != gate->pass) {
            consider(&pass, ticket);
        }
    }
    close_pass(planner);
}
