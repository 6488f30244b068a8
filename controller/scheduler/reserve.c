/* Books each job as it arrives, and moves jobs up when capacity comes free early. */
#include "controller/scheduler/steering_private.h"

/* Jobs that wait only for room are booked up to this many in a pool. The rest queue behind them at
 * no cost, however many they are. */
#define HURRIED_LIMIT 256

/* How many jobs that cannot start now are still moved up in one turn. */
#define SHIFT_LIMIT 8

static bool is_hurried(const Planner *planner, const Demand *demand, const Placement *placement)
{
    return placement->start > MAX(planner->now, demand->release) &&
           (!planner->scheduler->weighs_cost || demand->deadline == TIME_NEVER ||
            placement->end > demand->deadline || placement->start > planner->now + HORIZON_S);
}

void reserve_track(Planner *planner, Ticket *ticket)
{
    const Placement *placement = &ticket->booking.placement;
    bool hurried = is_hurried(planner, ticket->booking.demand, placement);
    GQueue *queue = hurried ? &planner->pools[placement->pool].hurried : NULL;
    if (ticket->queue != queue) {
        ticket_enqueue(ticket, queue);
    }
    ticket_set_timer(ticket, &planner->starts, placement->start);
    if (ticket->job && job_is_flexible(&ticket->job->spec)) {
        steering_note_booked(planner, ticket);
    }
}

bool reserve_is_deferred(const Planner *planner, const Demand *demand, const Placement *placement)
{
    return planner->pools[placement->pool].hurried.length >= HURRIED_LIMIT &&
           is_hurried(planner, demand, placement);
}

/* False if the job is left in a backlog. One that has waited there is not delayed or slowed. */
static bool reserve(Planner *planner, Ticket *ticket, bool may_queue)
{
    const Demand *demand = ticket->booking.demand;
    bool is_backlogged = may_queue && ticket->queue != &planner->arrivals;
    Search search = planner_search(planner);
    Option option;
    if (!(is_backlogged ? search_earliest(&search, demand, TIME_NEVER, &option)
                        : search_best(&search, demand, &option))) {
        planner_defer(planner, ticket, &planner->blocked, explain_no_place(demand, planner->fleet));
        return true;
    }
    if (may_queue && reserve_is_deferred(planner, demand, &option.placement)) {
        if (!is_backlogged) {
            planner_defer(planner, ticket, &planner->pools[option.placement.pool].backlog,
                          REASON_QUEUE);
        }
        return false;
    }
    planner->review.is_urgent |= option.placement.end > demand->deadline;
    planner_book(planner, ticket, &option.placement);
    reserve_track(planner, ticket);
    return true;
}

static bool keep_placement(Planner *planner, Ticket *ticket)
{
    Booking *booking = &ticket->booking;
    const Placement *placement = &booking->placement;
    if (placement->pool == NO_INDEX ||
        !demand_accepts(booking->demand, planner->fleet, placement,
                        planner->outlook->pools[placement->pool].lowest_frequency)) {
        return false;
    }
    bool delayed = placement->start < planner->now;
    if (delayed) {
        placement_delay(&booking->placement, planner->now);
    }
    if ((delayed && placement->end > booking->demand->deadline) ||
        !timeline_try_book(planner->timeline, booking)) {
        return false;
    }
    reserve_track(planner, ticket);
    if (delayed) {
        planner->listener.placed(planner->listener.context, ticket, NULL, NULL);
    }
    return true;
}

/* In a full pool, hosts that were chosen afresh would leave many a restored job without its slot.
 * The stored ones may be out of date, or have left the fleet. */
static void keep_planned_hosts(Planner *planner, Ticket *ticket)
{
    const Job *job = ticket->job;
    Booking *booking = &ticket->booking;
    if (!job || !job->planned_shares || booking->placement.pool == NO_INDEX) {
        return;
    }
    int tasks = 0;
    for (int i = 0; i < job->planned_share_count; i++) {
        if (job->planned_shares[i].host == NO_INDEX) {
            return;
        }
        tasks += job->planned_shares[i].tasks;
    }
    if (tasks != booking->demand->tasks) {
        return;
    }
    timeline_pin(planner->timeline, booking->placement.pool);
    booking_set_hosts(booking, job->planned_shares, job->planned_share_count);
    if (!timeline_own_hosts_fit(planner->timeline, booking) || !keep_placement(planner, ticket)) {
        booking_drop_hosts(booking);
    }
}

void reserve_again(Planner *planner, Ticket *ticket)
{
    if (!keep_placement(planner, ticket)) {
        reserve(planner, ticket, false);
    }
}

static void move_up(Planner *planner, Ticket *ticket, Time latest_start)
{
    Booking *booking = &ticket->booking;
    Search search = planner_search(planner);
    Option option;
    timeline_release(planner->timeline, booking);
    if (search_earliest(&search, booking->demand, latest_start, &option) &&
        option.placement.end < booking->placement.end) {
        planner_book(planner, ticket, &option.placement);
        reserve_track(planner, ticket);
    } else {
        timeline_book(planner->timeline, booking);
    }
}

/* Offers a pool's freed capacity to the jobs of `queue`, oldest first. */
static void offer(Planner *planner, int pool, const GQueue *queue, int shifts)
{
    GList *next = queue->head;
    for (guint left = queue->length; left > 0; left--) {
        Ticket *ticket = next->data;
        const Booking *booking = &ticket->booking;
        next = next->next;
        int free_cores = planner_free_cores(planner, pool);
        if (shifts <= 0 && free_cores <= 0) {
            return;
        }
        if (!demand_may_use(booking->demand, pool)) {
            continue;
        }
        if (shifts > 0) {
            move_up(planner, ticket, booking->placement.start - 1);
            shifts -= booking->placement.start > planner->now;
        } else if (booking->demand->cores <= free_cores) {
            move_up(planner, ticket, planner->now);
        }
    }
}

static void use_freed_capacity(Planner *planner, int freed)
{
    offer(planner, freed, &planner->pools[freed].hurried, SHIFT_LIMIT);
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        if (pool != freed) {
            offer(planner, freed, &planner->pools[pool].hurried, 1);
        }
    }
}

/* Whether a crowd has taken every place in which a job may wait for room. */
static bool is_jammed(const Planner *planner)
{
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        if (planner->pools[pool].freed || planner->pools[pool].hurried.length < HURRIED_LIMIT) {
            return false;
        }
    }
    return planner->starts.count >= CROWD_SIZE;
}

void reserve_waiting(Planner *planner)
{
    bool backlogs_may_move = !is_jammed(planner);
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        if (planner->pools[pool].freed) {
            planner->pools[pool].freed = false;
            planner->review.is_stale = true;
            use_freed_capacity(planner, pool);
        }
    }
    for (int pool = 0; backlogs_may_move && pool < planner->fleet->pool_count; pool++) {
        GQueue *backlog = &planner->pools[pool].backlog;
        while (backlog->head && reserve(planner, backlog->head->data, true)) {
        }
    }
    /* After a restart, the jobs that held a slot get it back before any other is placed. */
    for (GList *link = planner->arrivals.head, *next; link; link = next) {
        next = link->next;
        keep_planned_hosts(planner, link->data);
    }
    for (GList *link = planner->arrivals.head, *next; link; link = next) {
        next = link->next;
        keep_placement(planner, link->data);
    }
    for (Ticket *ticket; (ticket = g_queue_peek_head(&planner->arrivals));) {
        if (!planner_hold_until_release(planner, ticket, RELEASE_LEAD_S)) {
            reserve(planner, ticket, true);
        }
    }
}
