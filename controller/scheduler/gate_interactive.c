/* Which of a project's jobs may use the interactive share: the oldest, up to its limit. */
#include "controller/scheduler/gate_private.h"

#include "controller/scheduler/steering_private.h"

static bool take_cores(const Planner *planner, Ticket *ticket, int cores)
{
    Standing *standing = ticket->seat->standing;
    if (standing->interactive_cores + cores >
        project_interactive_cores(standing->project, planner->fleet)) {
        return false;
    }
    ticket->seat->interactive_cores = cores;
    standing->interactive_cores += cores;
    return true;
}

static void set_interactive(Demand **demand, bool interactive)
{
    g_autoptr(Demand) before = *demand;
    *demand = demand_copy(before);
    (*demand)->interactive = interactive;
}

static GQueue *claims_of(Gate *gate, const Standing *standing)
{
    for (guint i = 0; i < gate->claims->len; i++) {
        const Ticket *first = g_queue_peek_head(gate->claims->pdata[i]);
        if (first && first->seat->standing == standing) {
            return gate->claims->pdata[i];
        }
    }
    g_ptr_array_add(gate->claims, g_queue_new());
    return gate->claims->pdata[gate->claims->len - 1];
}

void interactive_claim(Planner *planner, Ticket *ticket)
{
    Seat *seat = ticket->seat;
    if (!take_cores(planner, ticket, ticket->booking.demand->cores)) {
        set_interactive(&ticket->booking.demand, false);
        seat->claims = claims_of(planner->gate, seat->standing);
        g_queue_push_tail(seat->claims, ticket);
        seat->claim = seat->claims->tail;
    }
}

static void drop_claim(Seat *seat)
{
    if (seat->claims) {
        g_queue_delete_link(g_steal_pointer(&seat->claims), seat->claim);
    }
}

void interactive_release(Ticket *ticket)
{
    ticket->seat->standing->interactive_cores -= ticket->seat->interactive_cores;
    drop_claim(ticket->seat);
}

/* False if the job must go on waiting. One that has a place as a batch job keeps that. But a
 * restart deals the share out anew, so one that is steered may be where it could never resume as
 * such. */
static bool settle_claim(Planner *planner, Ticket *ticket)
{
    Booking *booking = &ticket->booking;
    Steering *steering = ticket->steering;
    if (booking->running ? !steering : booking_is_held(booking)) {
        return true;
    }
    if (!take_cores(planner, ticket, (booking->running ? steering->own : booking->demand)->cores)) {
        return false;
    }
    if (steering) {
        set_interactive(&steering->own, true);
    }
    if (booking->running) {
        return true;
    }
    set_interactive(&booking->demand, true);
    if (ticket->seat->lane || ticket->queue == &planner->blocked) {
        gate_leave_lane(planner, ticket);
        planner_defer(planner, ticket, &planner->arrivals, REASON_QUEUE);
    }
    return true;
}

void interactive_pass_on(Planner *planner)
{
    GPtrArray *all = planner->gate->claims;
    for (guint i = all->len; i-- > 0;) {
        GQueue *claims = all->pdata[i];
        while (claims->head && settle_claim(planner, claims->head->data)) {
            drop_claim(((Ticket *)claims->head->data)->seat);
        }
        if (!claims->head) {
            g_ptr_array_remove_index(all, i);
        }
    }
}
