/* When to replan, and how a plan made on the side becomes the standing one. */
#include "controller/scheduler/planner_private.h"

#include "controller/scheduler/replan_private.h"

#define REVIEW_INTERVAL_S ((Time)30 * MINUTE_S)

#define COLD_MARKET_ROUNDS 200
#define WARM_MARKET_ROUNDS ((int)20)

static Time review_due(const Planner *planner)
{
    const Review *review = &planner->review;
    if (review->is_under_way || planner->starts.count == 0) {
        return TIME_NEVER;
    }
    if (review->is_urgent) {
        return review->last_at;
    }
    if (review->is_stale) {
        return review->last_at + (Time)MIN(REVIEW_INTERVAL_S, 1 + planner->starts.count * 2);
    }
    return time_floor(review->last_at, REVIEW_INTERVAL_S) + REVIEW_INTERVAL_S;
}

Replan *planner_review(Planner *planner, Time *wakeup)
{
    Review *review = &planner->review;
    Time due = planner->scheduler->replans ? review_due(planner) : TIME_NEVER;
    if (due > planner->now) {
        *wakeup = MIN(*wakeup, due);
        return NULL;
    }
    arrivals_set_time(planner->history, planner->now);
    Replan *replan =
        replan_new(planner_outlook(planner), planner->history, planner->hosts, planner->now);
    if (planner->now >= review->priced_at + (Time)60 * 60) {
        replan->market_rounds =
            planner->now > review->priced_at + DAY_S ? COLD_MARKET_ROUNDS : WARM_MARKET_ROUNDS;
        review->priced_at = time_floor(planner->now, SLOT_S);
    }
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        for (GList *link = timeline_bookings(planner->timeline, pool)->head; link;
             link = link->next) {
            const Booking *booking = link->data;
            ((Ticket *)booking)->entry = booking->running ? 0 : replan->waiting->len + 1;
            replan_add(replan, booking);
        }
    }
    review->is_under_way = true;
    review->is_urgent = review->is_stale = false;
    review->last_at = planner->now;
    return replan;
}

static bool same_placement(const Placement *a, const Placement *b)
{
    return a->pool == b->pool && a->start == b->start && a->end == b->end &&
           a->frequency_ghz == b->frequency_ghz;
}

bool planner_adopt(Planner *planner, Replan *replan)
{
    planner->review.is_under_way = false;
    planner_outlook(planner);
    outlook_adopt_scarcity(planner->outlook, replan->outlook);
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    for (guint i = 1; replan->has_plan && i <= planner->starts.count; i++) {
        Ticket *ticket = planner->starts.nodes[i]->owner;
        if (ticket->entry &&
            !same_placement(
                &ticket->booking.placement,
                &g_array_index(replan->waiting, Entry, ticket->entry - 1).booking.placement)) {
            g_ptr_array_add(moved, ticket);
            timeline_release(planner->timeline, &ticket->booking);
        }
    }
    for (guint i = 0; i < moved->len; i++) {
        Ticket *ticket = moved->pdata[i];
        ticket->booking.placement =
            g_array_index(replan->waiting, Entry, ticket->entry - 1).booking.placement;
        reserve_again(planner, ticket);
        planner->listener.placed(planner->listener.context, ticket, NULL, NULL);
    }
    replan_free(replan);
    return true;
}
