#include "controller/scheduler/replan_private.h"

#include <math.h>

#include "controller/scheduler/market.h"
#include "controller/scheduler/quick_search.h"

#define CROWD_SHARE 0.8

/* Sliding is enough if it brings this share of the late jobs back in time. Jobs then come in from
 * the backlog, and call for the next plan. */
#define RESCUED_SHARE 0.25

static void booking_clear(void *data)
{
    Booking *booking = data;
    demand_unref(booking->demand);
    booking_drop_hosts(booking);
}

static void entry_clear(void *entry)
{
    booking_clear(entry);
    g_free(((Entry *)entry)->shares_before);
}

Replan *replan_new(const Outlook *outlook, const Arrivals *arrivals, const HostRoom *hosts,
                   Time now)
{
    Replan *replan = g_new(Replan, 1);
    *replan = (Replan){
        .fleet = outlook->fleet,
        .now = now,
        .hosts = g_memdup2(hosts, outlook->fleet->host_count * sizeof *hosts),
        .outlook = outlook_copy(outlook),
        .arrivals = arrivals_copy(arrivals),
        .running = g_array_new(FALSE, FALSE, sizeof(Booking)),
        .waiting = g_array_new(FALSE, FALSE, sizeof(Entry)),
    };
    g_array_set_clear_func(replan->running, booking_clear);
    g_array_set_clear_func(replan->waiting, entry_clear);
    return replan;
}

guint replan_add(Replan *replan, const Booking *booking)
{
    Booking copy = {demand_ref(booking->demand), booking->placement, .running = booking->running};
    booking_set_hosts(&copy, booking->shares, booking->share_count);
    if (booking->running) {
        g_array_append_val(replan->running, copy);
        return 0;
    }
    Entry entry = {
        .booking = copy,
        .before = copy.placement,
        .shares_before = g_memdup2(copy.shares, copy.share_count * sizeof(Share)),
        .share_count_before = copy.share_count,
    };
    g_array_append_val(replan->waiting, entry);
    return replan->waiting->len - 1;
}

Entry *replan_entry(const Replan *replan, guint place, const Demand *demand)
{
    Entry *entry =
        place < replan->waiting->len ? &g_array_index(replan->waiting, Entry, place) : NULL;
    return entry && entry->booking.demand == demand ? entry : NULL;
}

void replan_free(Replan *replan)
{
    if (replan) {
        g_array_unref(replan->running);
        g_array_unref(replan->waiting);
        carbon_policy_free(replan->policy);
        arrivals_free(replan->arrivals);
        outlook_free(replan->outlook);
        caps_free(replan->caps);
        g_free(replan->hosts);
        g_free(replan);
    }
}

static void set_prices(Replan *replan, const Timeline *timeline)
{
    g_autoptr(Market) market = market_new(replan->fleet, timeline, replan->hosts, replan->now);
    for (guint i = 0; i < replan->waiting->len; i++) {
        market_add_job(market, g_array_index(replan->waiting, Entry, i).booking.demand);
    }
    market_add_expected(market, replan->arrivals);
    market_clear(market, replan->outlook, replan->market_rounds);
    if (!isnan(replan->budget.limit_g)) {
        budget_solve(&replan->budget, replan->policy, market, replan->outlook);
    }
}

/* Packing at the full prices leaves holes, which this fills at a discount. A crowd is instead
 * packed once, with some of the discount in its prices. */
static void polish(Replan *replan, const Search *search, Entry **entries, int count)
{
    if (!search->crowding) {
        outlook_charge_scarcity(replan->outlook, LEFTOVER_SHARE_NOW, LEFTOVER_SHARE_LATER);
        repack_refine(search, entries, count);
        repack_compact(search, entries, count);
    }
}

/* Of the jobs that could be in time if they had the fleet to themselves. */
static int avoidably_late(const Replan *replan)
{
    int late = 0;
    for (guint i = 0; i < replan->waiting->len; i++) {
        const Booking *booking = &g_array_index(replan->waiting, Entry, i).booking;
        late += booking->placement.end > booking->demand->deadline &&
                demand_has_hope(booking->demand, replan->now);
    }
    return late;
}

/* Deadlines come before savings, so a plan in haste wins if it leaves fewer jobs late. */
static void try_haste(Replan *replan, const Search *search, Entry **entries, int count)
{
    int late = avoidably_late(replan);
    g_autofree Booking *thrifty = g_new0(Booking, count);
    for (int i = 0; i < count; i++) {
        Booking *booking = &g_array_index(replan->waiting, Entry, i).booking;
        timeline_release(search->timeline, booking);
        booking_swap_places(booking, &thrifty[i]);
    }
    if (search->crowding) {
        crowding_forget(search->crowding);
    }
    bool is_better = repack_in_haste(search, entries, count) && avoidably_late(replan) < late;
    if (is_better) {
        polish(replan, search, entries, count);
    }
    for (int i = 0; i < count; i++) {
        if (!is_better) {
            booking_swap_places(&g_array_index(replan->waiting, Entry, i).booking, &thrifty[i]);
        }
        booking_drop_hosts(&thrifty[i]);
    }
}

/* An overloaded crowd mostly needs its gaps closed. It is sorted by deadline, at ten times the
 * cost, only where that helps few. */
static bool rush(Replan *replan, const Search *search, Entry **entries, int count)
{
    if (search->crowding) {
        int late = avoidably_late(replan);
        if (repack_by_sliding(search, entries, count) &&
            late - avoidably_late(replan) >= RESCUED_SHARE * late) {
            return true;
        }
        repack_undo(search, entries, count);
    }
    return repack_in_haste(search, entries, count);
}

static bool make_plan(Replan *replan, Timeline *timeline)
{
    int count = (int)replan->waiting->len;
    g_autofree Entry **entries = g_new(Entry *, count + 1);
    for (int i = 0; i < count; i++) {
        entries[i] = &g_array_index(replan->waiting, Entry, i);
    }
    g_autoptr(Crowding) crowding = count >= CROWD_SIZE ? crowding_new(replan->fleet) : NULL;
    Search search = {timeline,
                     replan->fleet,
                     replan->outlook,
                     replan->now,
                     NO_INDEX,
                     crowding,
                     .is_unwanted = replan->is_unwanted};
    double share = crowding ? CROWD_SHARE : 1;
    outlook_charge_scarcity(replan->outlook, share, share);
    if (replan->must_rush) {
        return rush(replan, &search, entries, count);
    }
    if (!repack(&search, entries, count)) {
        return false;
    }
    polish(replan, &search, entries, count);
    if (avoidably_late(replan) > 0) {
        try_haste(replan, &search, entries, count);
    }
    return true;
}

void replan_heed(Replan *replan, const atomic_bool *is_unwanted)
{
    replan->is_unwanted = is_unwanted;
}

void replan_run(Replan *replan)
{
    g_autoptr(Timeline) timeline = timeline_new(replan->fleet, replan->hosts);
    timeline_forget(timeline, replan->now);
    timeline_adopt_caps(timeline, g_steal_pointer(&replan->caps));
    for (guint i = 0; i < replan->running->len; i++) {
        timeline_book(timeline, &g_array_index(replan->running, Booking, i));
    }
    if (replan->market_rounds > 0) {
        set_prices(replan, timeline);
    }
    replan->has_plan = replan->repacks && make_plan(replan, timeline);
}
