/* Finds a new place for a job whose start an overrun has blocked, and disturbs few others. */
#include "controller/scheduler/planner_private.h"

/* The delay is not known yet, so jobs make way for this many times the span of those that slide. */
#define REACH_RATIO 2

/* Releases the site's bookings that start by `until`, from one node of the heap down. */
static void release_until(Planner *planner, guint node, int site, Time until, GPtrArray *released)
{
    if (node > planner->starts.count || planner->starts.nodes[node]->time > until) {
        return;
    }
    Booking *booking = planner->starts.nodes[node]->owner;
    if (planner->fleet->pools[booking->placement.pool].site == site) {
        if (booking_is_held(booking)) {
            timeline_release(planner->timeline, booking);
        }
        g_ptr_array_add(released, booking);
    }
    release_until(planner, 2 * node, site, until, released);
    release_until(planner, 2 * node + 1, site, until, released);
}

/* Books the jobs that wait only for room again in their order, with any that are in their way. */
static void slide_back(Planner *planner, const Placement *blocked)
{
    int index = planner->fleet->pools[blocked->pool].site;
    const Site *site = &planner->fleet->sites[index];
    Time end = blocked->end;
    for (int pool = site->first_pool; pool < site->first_pool + site->pool_count; pool++) {
        for (const GList *link = planner->pools[pool].hurried.head; link; link = link->next) {
            end = MAX(end, ((const Booking *)link->data)->placement.end);
        }
    }
    g_autoptr(GPtrArray) released = g_ptr_array_new();
    release_until(planner, 1, index, planner->now + REACH_RATIO * (end - planner->now), released);
    crowding_forget(planner->crowding);
    g_ptr_array_sort(released, booking_compare_starts);
    for (guint i = 0; i < released->len; i++) {
        reserve_again(planner, released->pdata[i]);
    }
}

static bool step_aside(Planner *planner, Ticket *ticket)
{
    const Demand *demand = ticket->booking.demand;
    Search search = planner_search(planner);
    Option option;
    if (!search.outlook || demand->deadline == TIME_NEVER ||
        !search_in_time(&search, demand, &option)) {
        return false;
    }
    planner_book(planner, ticket, &option.placement);
    reserve_track(planner, ticket);
    return true;
}

void mend_blocked_start(Planner *planner, Ticket *ticket)
{
    Booking *booking = &ticket->booking;
    timeline_release(planner->timeline, booking);
    if (!timeline_try_book(planner->timeline, booking) && !step_aside(planner, ticket)) {
        slide_back(planner, &booking->placement);
    }
}
