/* Who may pass a job that cannot start yet. */
#include "controller/scheduler/line.h"

static void look_again(Walk *walk, const Placement *placement)
{
    walk->planner->wakeup = MIN(walk->planner->wakeup, placement->start);
}

static bool let_none_pass(Walk *walk, G_GNUC_UNUSED Ticket *ticket, const Placement *placement)
{
    look_again(walk, placement);
    return false;
}

/* Graham's list scheduling: no core idles while any job could use it. */
static bool let_all_pass(Walk *walk, G_GNUC_UNUSED Ticket *ticket, const Placement *placement)
{
    look_again(walk, placement);
    walk->is_passing = true;
    return true;
}

/* A job may pass if, by the requested times, the first one starts no later for it. */
static bool reserve_for_first(Walk *walk, Ticket *ticket, const Placement *placement)
{
    if (!walk->reserved.demand) {
        walk->reserved = (Booking){.demand = ticket->booking.demand, .placement = *placement};
        walk->latest_start = walk->planner->now;
    }
    return let_all_pass(walk, ticket, placement);
}

static bool reserve_for_each(Walk *walk, Ticket *ticket, const Placement *placement)
{
    if (reserve_is_deferred(walk->planner, ticket->booking.demand, placement)) {
        return let_none_pass(walk, ticket, placement);
    }
    line_book(walk->planner, ticket, placement);
    return true;
}

const Part backfilling_parts[] = {
    {"none", .hold = let_none_pass},
    {"conservative", .hold = reserve_for_each, .books_ahead = true},
    {"easy", .hold = reserve_for_first},
    {"graham", .hold = let_all_pass},
    {0},
};
