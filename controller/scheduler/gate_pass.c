/* One pass over the gate: in order, each job goes in, holds the next free slot, or waits on. */
#include "controller/scheduler/gate_private.h"

/* How many jobs behind the first of their lane are tried in a pass, for one that fits a gap. */
#define BACKFILL_DEPTH 64

/* So many jobs hold a slot in a pool, apart from those that wait for their quota. */
#define HEAD_LIMIT 2

/* Jobs that a replan may still bring in time go in up to this many in a pool. */
#define HOPEFUL_LIMIT 32

#define REASON_TURN "It waits behind jobs that have a better claim by priority or fair share."
#define REASON_BEHIND "It waits behind other jobs of its project."
#define REASON_BEHIND_QUOTA "It waits behind other jobs of its project, which has a quota."
#define REASON_OVER_BUDGET "It alone would use more than its project's budget for a whole period."
#define REASON_BATCH "Its project has its max_interactive_cores in use."
#define REASON_NO_GAP "It does not fit beside reservations and the share kept for interactive work."

static const char *const obstacle_reasons[] = {
    [CAP_QUOTA] = "Its project has reached its quota.",
    [CAP_RESERVATION] = "It waits for its reservation.",
    [CAP_UNRESERVED] = "The free cores are held for a reservation.",
    [CAP_BATCH] = "The free cores are kept for interactive work.",
    [CAP_HEAT] = "The site is too hot to cool more.",
    [CAP_FOREIGN] = "Other people's jobs fill the cluster.",
    [CAP_KIND_COUNT] = "It is the next of its project, and waits for room.",
};

typedef struct {
    Planner *planner;
    Contest contest;
    bool *contested; /* by pool: a job with a better claim waits for it */
    int *heads;      /* by pool */
    int depth;       /* how much of BACKFILL_DEPTH is used */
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

static bool pass_over(Planner *planner, Ticket *ticket)
{
    Lane *lane = ticket->seat->lane;
    bool has_quota = lane->standing->project->max_cores || lane->standing->project->max_jobs;
    if (lane->is_blocked) {
        return tell(planner, ticket, has_quota ? REASON_BEHIND_QUOTA : REASON_BEHIND);
    }
    lane->is_blocked = true;
    return tell(planner, ticket,
                has_quota && find_obstacle(planner, ticket->booking.demand) == CAP_QUOTA
                    ? obstacle_reasons[CAP_QUOTA]
                    : REASON_TURN);
}

/* Far cheaper than a search, and false only if that would find no start now. */
static bool might_start(const Planner *planner, const Demand *demand)
{
    for (int index = 0; index < planner->fleet->pool_count; index++) {
        const Pool *pool = &planner->fleet->pools[index];
        if (demand_may_use(demand, index) && planner_free_cores(planner, index) >= demand->cores &&
            profile_room(timeline_pool_profile(planner->timeline, index), planner->now,
                         planner->now +
                             demand_duration_s(demand, pool, server_top_ghz(pool->model)),
                         (Amount){demand->cores, 0}, 1)) {
            return true;
        }
    }
    return false;
}

static bool may_hold_slot(const Pass *pass, const Lane *lane)
{
    for (int pool = 0; !lane->is_blocked && pool < pass->planner->fleet->pool_count; pool++) {
        if (lane->pools[pool] && pass->heads[pool] < HEAD_LIMIT) {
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
    const char *reason = obstacle == CAP_BATCH && ticket->spec->interactive
                             ? REASON_BATCH
                             : obstacle_reasons[obstacle];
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
    ticket->seat->lane->is_blocked = true;
    pass->heads[placement->pool] += obstacle != CAP_QUOTA;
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

/* Whether the job goes in to meet its deadline, although it does not start now. */
static bool is_promised(const Planner *planner, const Demand *demand, const Placement *placement)
{
    return demand->deadline != TIME_NEVER &&
           (placement->end <= demand->deadline ||
            (planner->scheduler->replans && demand_has_hope(demand, planner->now) &&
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
    return may_hold_slot(pass, ticket->seat->lane) ? hold_slot(pass, ticket, &option->placement)
                                                   : pass_over(planner, ticket);
}

/* A job that its reservation cannot hold runs as any other. */
static bool find_option(Planner *planner, const Ticket *ticket, Option *option, bool *is_member)
{
    Search search = planner_search(planner);
    *is_member = reservations_join(planner, ticket);
    if (*is_member) {
        reservations_make_room(planner, ticket);
        *is_member = search_best(&search, ticket->booking.demand, option);
    }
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
    bool needs_search = is_new && (!lane->is_blocked || demand_has_hope(demand, planner->now) ||
                                   ticket->spec->reservation);
    if (!needs_search && !may_hold_slot(pass, lane) && !might_start(planner, demand)) {
        return pass_over(planner, ticket);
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
        Ticket *ticket = g_tree_node_key(lane->next);
        bool was_starving = contest_is_starving(&pass->contest, lane);
        if (lane->passed_over > 0 && pass->depth >= BACKFILL_DEPTH) {
            lane->next = NULL;
            continue;
        }
        lane->next = g_tree_node_next(lane->next);
        bool has_left = consider(pass, ticket);
        pass->depth += !has_left && lane->passed_over > 0;
        lane->passed_over += !has_left;
        pass->contest.has_shifted = has_left || (was_starving && lane->next);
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
    reservations_take_back(planner);
    interactive_pass_on(planner);
    seat_arrivals(planner, unsettled);
    planner->scheduler->place_waiting(planner);
    g_autofree bool *contested = g_new0(bool, planner->fleet->pool_count);
    g_autofree int *heads = g_new0(int, planner->fleet->pool_count);
    Pass pass = {planner, contest_open(planner), contested, .heads = heads};
    take_turns(&pass);
    for (guint i = 0; i < unsettled->len; i++) {
        Ticket *ticket = unsettled->pdata[i];
        if (ticket->seat->lane && ticket->seat->pass != gate->pass) {
            consider(&pass, ticket);
        }
    }
    close_pass(planner);
}
