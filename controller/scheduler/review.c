/* When to replan, and how a plan made on the side becomes the standing one. */
#include "controller/scheduler/planner_private.h"

#include <math.h>

#include "controller/scheduler/replan_private.h"
#include "controller/scheduler/steering_private.h"

#define REVIEW_INTERVAL_S (30 * MINUTE_S)

/* The wait before an unscheduled replan grows with its cost, so replans take a bounded share of a
 * core however often they are called for. */
#define STALE_WAIT_S_PER_JOB 2.0
#define URGENT_WAIT_S_PER_JOB 0.01
#define URGENT_BACKOFF_LIMIT 6

/* Prices are found again each hour, and sooner if jobs are late or the queue has leapt. */
#define URGENT_PRICING_WAIT_S (10 * MINUTE_S)
#define COLD_MARKET_ROUNDS 120
#define WARM_MARKET_ROUNDS 20
#define QUEUE_GROWTH 1.5

/* A crowd's tight plan no longer fits if jobs start while it is made. After one such loss, plans
 * begin ahead by this many times what the last one took. */
#define LEAD_RATIO 3

bool planner_has_budget(const Planner *planner)
{
    return !isnan(planner->budget.limit_g) && planner->scheduler->weighs_cost;
}

static Time review_due(const Planner *planner)
{
    const Review *review = &planner->review;
    guint waiting = planner->scheduler->replans ? planner->starts.count : 0;
    /* Prices left over from a busy spell must be found again even while no job waits. */
    if (review->is_under_way ||
        (waiting == 0 && !planner_has_budget(planner) && !review->has_prices)) {
        return TIME_NEVER;
    }
    double wait_s = REVIEW_INTERVAL_S;
    if (review->priced_at == 0) {
        wait_s = 0;
    } else if (waiting > 0 && review->is_urgent) {
        wait_s = waiting * URGENT_WAIT_S_PER_JOB * (1 << review->fruitless);
    } else if (waiting > 0 && (review->is_stale || waiting > QUEUE_GROWTH * review->waiting)) {
        wait_s = 1 + review->waiting * STALE_WAIT_S_PER_JOB;
    }
    return MIN(review->last_at + (Time)wait_s,
               time_floor(review->last_at, REVIEW_INTERVAL_S) + REVIEW_INTERVAL_S);
}

bool review_is_at_hand(const Planner *planner)
{
    return planner->scheduler->replans &&
           (planner->review.is_under_way || review_due(planner) <= planner->now);
}

/* Whether jobs that could still be in time wait unbooked, where a replan does not see them. */
static bool backlog_has_hope(const Planner *planner)
{
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        const GList *newest = planner->pools[pool].backlog.tail;
        if (newest && demand_slack_s(((Ticket *)newest->data)->booking.demand, planner->now) >= 0) {
            return true;
        }
    }
    return false;
}

static int market_rounds(Planner *planner)
{
    Review *review = &planner->review;
    bool is_cold = planner->now > review->priced_at + DAY_S ||
                   planner->starts.count > QUEUE_GROWTH * QUEUE_GROWTH * (review->priced_for + 1);
    bool is_due = planner->now >= time_floor(review->priced_at, HOUR_S) + HOUR_S ||
                  (review->is_urgent && planner->now >= review->priced_at + URGENT_PRICING_WAIT_S);
    if (!is_cold && !is_due) {
        return 0;
    }
    review->priced_at = planner->now;
    review->priced_for = planner->starts.count;
    return is_cold ? COLD_MARKET_ROUNDS : WARM_MARKET_ROUNDS;
}

Replan *planner_review(Planner *planner, Time *wakeup)
{
    Time due = review_due(planner);
    if (due > planner->now) {
        *wakeup = MIN(*wakeup, due);
        return NULL;
    }
    arrivals_set_time(planner->history, planner->now);
    budget_set_time(&planner->budget, planner->policy, planner->now);
    Replan *replan = replan_new(planner_outlook(planner), planner->history, planner->hosts,
                                planner->now + planner->review.lead_s);
    replan->caps = timeline_copy_caps(planner->timeline);
    replan->market_rounds = market_rounds(planner);
    replan->repacks = planner->scheduler->replans;
    replan->must_rush = backlog_has_hope(planner);
    replan->policy = carbon_policy_copy(planner->policy, planner->fleet);
    replan->budget = planner->budget;
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        for (GList *link = timeline_bookings(planner->timeline, pool)->head; link;
             link = link->next) {
            Ticket *ticket = link->data;
            Booking booking = ticket->booking;
            booking.running |= planner->review.lead_s > 0 && booking.placement.start < replan->now;
            ticket->entry = replan_add(replan, &booking);
        }
    }
    Review *review = &planner->review;
    review->is_under_way = true;
    review->was_urgent = review->is_urgent;
    review->is_urgent = review->is_stale = review->policy_changed = false;
    review->waiting = planner->starts.count;
    review->last_at = planner->now;
    return replan;
}

/* A ticket, and where the replan would have it. */
typedef struct {
    Ticket *ticket;
    Entry *entry;
} Change;

static bool is_unchanged(const Booking *now, const Booking *planned)
{
    return placement_equal(&now->placement, &planned->placement) &&
           (planned->share_count == 0 ||
            (now->share_count == planned->share_count &&
             memcmp(now->shares, planned->shares, now->share_count * sizeof(Share)) == 0));
}

/* Jobs that have arrived, started or been moved since the snapshot stay as they are. */
static GArray *list_changes(const Planner *planner, const Replan *replan)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    for (guint i = 1; i <= planner->starts.count; i++) {
        Ticket *ticket = planner->starts.nodes[i]->owner;
        Change change = {ticket, replan_entry(replan, ticket->entry, ticket->booking.demand)};
        if (change.entry && placement_equal(&ticket->booking.placement, &change.entry->before) &&
            !is_unchanged(&ticket->booking, &change.entry->booking)) {
            g_array_append_val(changes, change);
        }
    }
    return changes;
}

static void book_as_planned(Planner *planner, Booking *booking, Time promise)
{
    if (booking->placement.start < planner->now) {
        placement_delay(&booking->placement, planner->now);
    }
    if (booking->placement.end <= promise) {
        timeline_try_book(planner->timeline, booking);
    }
}

/* Time has passed and jobs have come, so a few places may be gone; those jobs look for others. */
static bool book_changes(Planner *planner, const Change *changes, guint count)
{
    for (guint i = 0; i < count; i++) {
        book_as_planned(planner, &changes[i].ticket->booking, entry_promise(changes[i].entry));
    }
    Search search = planner_search(planner);
    for (guint i = 0; i < count; i++) {
        Booking *booking = &changes[i].ticket->booking;
        Option option;
        if (booking_is_held(booking)) {
            continue;
        }
        if (!search_best(&search, booking->demand, &option) ||
            option.placement.end > entry_promise(changes[i].entry)) {
            return false;
        }
        timeline_book_at(planner->timeline, booking, &option.placement);
    }
    return true;
}

/* Doing this twice undoes it. */
static void release_and_swap(Planner *planner, const Change *changes, guint count)
{
    for (guint i = 0; i < count; i++) {
        if (booking_is_held(&changes[i].ticket->booking)) {
            timeline_release(planner->timeline, &changes[i].ticket->booking);
        }
        booking_swap_places(&changes[i].ticket->booking, &changes[i].entry->booking);
    }
}

/* Returns whether any late job now ends earlier. */
static bool announce(Planner *planner, const Change *changes, guint count)
{
    bool has_helped = false;
    int explained = 0;
    for (guint i = 0; i < count; i++) {
        Ticket *ticket = changes[i].ticket;
        const Placement *before = &changes[i].entry->before;
        if (!placement_equal(&ticket->booking.placement, before)) {
            has_helped |=
                before->end > MAX(ticket->booking.demand->deadline, ticket->booking.placement.end);
            reserve_track(planner, ticket);
            planner_announce_move(planner, ticket, explained++);
        } else if (planner->listener.explains) {
            planner->listener.placed(planner->listener.context, ticket, NULL, NULL); /* new hosts */
        }
    }
    return has_helped;
}

/* All or nothing: if any job would lose its promise, the standing plan stays. */
static void follow_plan(Planner *planner, const Replan *replan)
{
    g_autoptr(GArray) list = list_changes(planner, replan);
    const Change *changes = (const Change *)list->data;
    Review *review = &planner->review;
    bool has_helped = false;
    crowding_forget(planner->crowding);
    release_and_swap(planner, changes, list->len);
    bool fits = book_changes(planner, changes, list->len);
    bool needs_lead = planner->starts.count >= CROWD_SIZE && (!fits || review->lead_s > 0);
    review->lead_s = needs_lead ? MIN(LEAD_RATIO * (planner->now - review->last_at), SLOT_S) : 0;
    if (fits) {
        has_helped = announce(planner, changes, list->len);
    } else {
        release_and_swap(planner, changes, list->len);
        for (guint i = 0; i < list->len; i++) {
            timeline_book(planner->timeline, &changes[i].ticket->booking);
        }
        review->is_stale = true;
        review->is_urgent |= review->was_urgent && review->lead_s > 0;
    }
    if (review->was_urgent) {
        review->fruitless = has_helped ? 0 : MIN(review->fruitless + 1, URGENT_BACKOFF_LIMIT);
    }
}

bool planner_adopt(Planner *planner, Replan *replan)
{
    planner->review.is_under_way = false;
    bool is_current = !planner->review.policy_changed;
    bool sets_tax = is_current && planner_has_budget(planner) && replan->market_rounds > 0;
    if (sets_tax) {
        budget_adopt(&planner->budget, &replan->budget);
        planner->outlook_expires = -TIME_NEVER;
    }
    if (is_current && replan->repacks) {
        planner_outlook(planner);
        outlook_adopt_scarcity(planner->outlook, replan->outlook);
        planner->review.has_prices = outlook_has_scarcity(planner->outlook);
    }
    if (is_current && replan->has_plan) {
        planner_catch_up(planner);
        follow_plan(planner, replan);
        haste_for_others(planner);
    }
    replan_free(replan);
    return sets_tax;
}
