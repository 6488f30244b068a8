/* First come, first served with EASY backfilling: a job may pass the oldest waiting one only if,
 * by the requested times, that one starts no later for it. */
#include "controller/scheduler/planner_private.h"

static int most_free_cores(const Planner *planner)
{
    int most = 0;
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        most = MAX(most, planner_free_cores(planner, pool));
    }
    return most;
}

static void line_up_arrivals(Planner *planner)
{
    for (Ticket *ticket; (ticket = g_queue_peek_head(&planner->arrivals));) {
        if (!planner_hold_until_release(planner, ticket, 0)) {
            planner_defer(planner, ticket, &planner->line, REASON_QUEUE);
        }
    }
}

void backfill_waiting(Planner *planner)
{
    line_up_arrivals(planner);
    Search search = planner_search(planner);
    Booking oldest = {0};
    int free_cores = most_free_cores(planner);
    for (GList *link = planner->line.head, *next; link && free_cores > 0; link = next) {
        Ticket *ticket = link->data;
        Demand *demand = ticket->booking.demand;
        next = link->next;
        Option option;
        if ((oldest.demand && demand->cores > free_cores) ||
            !search_earliest(&search, demand, oldest.demand ? planner->now : TIME_NEVER, &option)) {
            continue;
        }
        if (option.placement.start > planner->now) {
            oldest = (Booking){.demand = demand, .placement = option.placement};
            timeline_book(planner->timeline, &oldest);
            planner->wakeup = option.placement.start;
            continue;
        }
        planner_book(planner, ticket, &option.placement);
        planner_launch(planner, ticket);
        free_cores = most_free_cores(planner);
    }
    if (oldest.demand) {
        timeline_release(planner->timeline, &oldest);
        booking_drop_hosts(&oldest);
    }
}
