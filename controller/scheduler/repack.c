#include "controller/scheduler/repack.h"

#include <math.h>

#include "controller/scheduler/quick_search.h"
#include "models/compare.h"

/* Jobs with less than this share of the mean work keep their place while it is free. */
#define NEGLIGIBLE_SHARE 0.1

/* On an overloaded fleet each job that goes back moves many others, and they more. A crowd stops
 * that after this share of its size, and falls back on its old plan. */
#define EVICTED_SHARE 0.5

Time entry_promise(const Entry *entry)
{
    Time deadline = entry->booking.demand->deadline;
    return deadline != TIME_NEVER && entry->before.end <= deadline ? deadline : entry->before.end;
}

static double work_core_s(const Entry *entry)
{
    return entry->booking.demand->cores * entry->booking.demand->runtime_s;
}

static bool is_hurried(const Entry *entry)
{
    return entry_promise(entry) != entry->booking.demand->deadline;
}

static int compare_entries(const void *a, const void *b)
{
    const Entry *left = *(Entry *const *)a;
    const Entry *right = *(Entry *const *)b;
    if (left->goes_first != right->goes_first) {
        return left->goes_first ? -1 : 1;
    }
    double excess = left->goes_first ? (double)(left->before.start - right->before.start)
                                     : right->rank - left->rank;
    excess = excess != 0 ? excess : (double)(left->booking.demand->id - right->booking.demand->id);
    return COMPARE(excess, 0);
}

static double negligible_work(Entry **entries, int count)
{
    double total = 0;
    for (int i = 0; i < count; i++) {
        total += work_core_s(entries[i]);
    }
    return NEGLIGIBLE_SHARE * total / MAX(count, 1);
}

static void restore(Entry *entry)
{
    entry->booking.placement = entry->before;
    booking_set_hosts(&entry->booking, entry->shares_before, entry->share_count_before);
}

static bool book_if_promised(const Search *search, Entry *entry, const Placement *placement)
{
    bool is_in_time = placement->end <= entry_promise(entry);
    if (is_in_time) {
        timeline_book_at(search->timeline, &entry->booking, placement);
    }
    return is_in_time;
}

static bool overlaps(const Booking *other, const Placement *wanted)
{
    /* The start rate looks back a minute. */
    return other->placement.start < wanted->end + MINUTE_S &&
           other->placement.end + MINUTE_S > wanted->start;
}

static bool shares_a_host(const Booking *a, const Booking *b)
{
    for (const Share *share = a->shares; share < a->shares + a->share_count; share++) {
        for (int i = 0; i < b->share_count; i++) {
            if (b->shares[i].host == share->host) {
                return true;
            }
        }
    }
    return false;
}

/* Evicts from one pool, the last booked first, until the entry fits. */
static bool evict_from(const Search *search, int pool, Entry *entry, bool from_own_hosts,
                       GQueue *evicted)
{
    Booking *booking = &entry->booking;
    for (GList *link = timeline_bookings(search->timeline, pool)->tail, *next; link; link = next) {
        Booking *other = link->data;
        next = link->prev;
        if (other->running || !overlaps(other, &entry->before) || ((Entry *)other)->is_anchored ||
            (from_own_hosts && !shares_a_host(booking, other))) {
            continue;
        }
        timeline_release(search->timeline, other);
        g_queue_push_head(evicted, other);
        if ((!from_own_hosts || timeline_own_hosts_fit(search->timeline, booking)) &&
            timeline_try_book(search->timeline, booking)) {
            return true;
        }
        restore(entry);
    }
    return false;
}

static bool anchor(const Search *search, Entry *entry, GQueue *evicted)
{
    int pool = entry->before.pool;
    const Site *site = &search->fleet->sites[search->fleet->pools[pool].site];
    entry->is_anchored = true;
    restore(entry);
    bool has_hosts = entry->share_count_before > 0 && timeline_is_pinned(search->timeline, pool);
    if ((!has_hosts || timeline_own_hosts_fit(search->timeline, &entry->booking)) &&
        timeline_try_book(search->timeline, &entry->booking)) {
        return true;
    }
    restore(entry);
    bool booked = (has_hosts && evict_from(search, pool, entry, true, evicted)) ||
                  evict_from(search, pool, entry, false, evicted);
    /* The site's other pools share its power cap and start rate, and all share a quota. */
    int pool_count = search->fleet->pool_count;
    for (int i = 0; !booked && i < pool_count; i++) {
        booked = evict_from(search, (site->first_pool + i) % pool_count, entry, false, evicted);
    }
    return booked;
}

static bool place_cheaply(const Search *search, Entry *entry, double negligible_core_s)
{
    bool may_stay = !is_hurried(entry) && work_core_s(entry) < negligible_core_s;
    if (may_stay && timeline_try_book(search->timeline, &entry->booking)) {
        return true;
    }
    Option option;
    const Demand *demand = entry->booking.demand;
    /* In a crowd, going back is far quicker than the exact search for the earliest start. */
    bool found = search->crowding && !is_hurried(entry)
                     ? search_cheapest(search, demand, demand->deadline, &option)
                     : search_best(search, demand, &option);
    return found && book_if_promised(search, entry, &option.placement);
}

static bool book_earliest(const Search *search, Entry *entry)
{
    Option option;
    return search_earliest(search, entry->booking.demand, TIME_NEVER, &option) &&
           book_if_promised(search, entry, &option.placement);
}

/* In a crowd, one pool that keeps the promise spares the search of all the others. */
static bool place_early(const Search *search, Entry *entry)
{
    Search likely = *search;
    likely.pool = search->crowding ? quick_soonest_pool(search, entry->booking.demand) : NO_INDEX;
    return (likely.pool != NO_INDEX && book_earliest(&likely, entry)) ||
           book_earliest(search, entry);
}

static bool is_unwanted(const Search *search)
{
    return search->is_unwanted && *search->is_unwanted;
}

static bool place_all(const Search *search, Entry **entries, int count, bool in_haste)
{
    double negligible_core_s = negligible_work(entries, count);
    int evictions_left = search->crowding ? (int)(EVICTED_SHARE * count) : G_MAXINT;
    g_auto(GQueue) evicted = G_QUEUE_INIT;
    for (int next = 0; next < count || evicted.length > 0;) {
        evictions_left -= evicted.length > 0;
        if (is_unwanted(search) || evictions_left < 0) {
            return false;
        }
        Entry *entry = evicted.length > 0 ? g_queue_pop_head(&evicted) : entries[next++];
        bool placed =
            in_haste ? place_early(search, entry) : place_cheaply(search, entry, negligible_core_s);
        if (!placed && !anchor(search, entry, &evicted)) {
            return false;
        }
    }
    return true;
}

void repack_undo(const Search *search, Entry **entries, int count)
{
    crowding_forget(search->crowding);
    for (int i = 0; i < count; i++) {
        if (booking_is_held(&entries[i]->booking)) {
            timeline_release(search->timeline, &entries[i]->booking);
        }
        restore(entries[i]);
    }
}

/* For a crowd that found no new plan. False for any other. */
static bool fall_back(const Search *search, Entry **entries, int count)
{
    if (!search->crowding || is_unwanted(search)) {
        return false;
    }
    repack_undo(search, entries, count);
    qsort(entries, count, sizeof *entries, booking_compare_starts);
    for (int i = 0; i < count; i++) {
        if (entries[i]->share_count_before > 0) {
            timeline_pin(search->timeline, entries[i]->before.pool);
        }
        timeline_book(search->timeline, &entries[i]->booking);
    }
    return true;
}

/* Jobs that wait only for room come first, in their order. Then the large and impatient, so that
 * the small and patient fit into what those leave. */
bool repack(const Search *search, Entry **entries, int count)
{
    for (int i = 0; i < count; i++) {
        Time slack_s = MAX(0, demand_slack_s(entries[i]->booking.demand, search->now));
        entries[i]->rank = work_core_s(entries[i]) / sqrt((double)(slack_s + HOUR_S));
        entries[i]->goes_first = is_hurried(entries[i]);
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    return place_all(search, entries, count, false) || fall_back(search, entries, count);
}

/* The entries are booked, and in order of start. Each job in turn ends as early in its pool as the
 * others allow. */
static bool close_ranks(const Search *search, Entry **entries, int count)
{
    for (int i = 0; i < count && !is_unwanted(search); i++) {
        Booking *booking = &entries[i]->booking;
        Search own_pool = *search;
        own_pool.pool = booking->placement.pool;
        Option option;
        timeline_release(search->timeline, booking);
        if (search_earliest(&own_pool, booking->demand, TIME_NEVER, &option) &&
            option.placement.end < booking->placement.end) {
            timeline_book_at(search->timeline, booking, &option.placement);
        } else {
            timeline_book(search->timeline, booking);
        }
    }
    return !is_unwanted(search);
}

bool repack_in_haste(const Search *search, Entry **entries, int count)
{
    for (int i = 0; i < count; i++) {
        Entry *entry = entries[i];
        const Demand *demand = entry->booking.demand;
        bool has_hope = demand_has_hope(demand, search->now);
        entry->rank = -(double)(has_hope ? demand->deadline : entry_promise(entry));
        entry->goes_first = entry->is_anchored = false;
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    return place_all(search, entries, count, true) ||
           (fall_back(search, entries, count) && close_ranks(search, entries, count));
}

/* Jobs that slide in order of start leave each later one its old place, unless their speed takes
 * the power or the starts that it needs. */
static bool slide(const Search *search, Entry *entry)
{
    Booking *booking = &entry->booking;
    Request request = search_fastest(search, booking->demand, entry->before.pool);
    Starts starts = {MAX(search->now, booking->demand->release),
                     entry_promise(entry) - request.duration_s};
    Time start;
    if (booking->shares) {
        timeline_pin(search->timeline, request.pool);
    }
    if (!(booking->shares
              ? timeline_first_start_on(search->timeline, &request, booking, starts, &start)
              : timeline_first_start(search->timeline, &request, starts, &start))) {
        return false;
    }
    booking->placement = request_placement(&request, start);
    timeline_book(search->timeline, booking);
    return true;
}

/* Moves a late job into a gap on any hosts of its pool, if it is in time there. */
static void rescue(const Search *search, Booking *booking)
{
    const Demand *demand = booking->demand;
    Request request = booking_request(booking);
    Starts starts = {MAX(search->now, demand->release), demand->deadline - request.duration_s};
    Time start;
    if (booking->placement.end > demand->deadline && starts.first <= starts.last &&
        quick_first_start(search, &request, starts, &start)) {
        Placement placement = request_placement(&request, start);
        timeline_release(search->timeline, booking);
        timeline_book_at(search->timeline, booking, &placement);
    }
}

bool repack_by_sliding(const Search *search, Entry **entries, int count)
{
    qsort(entries, count, sizeof *entries, booking_compare_starts);
    for (int i = 0; i < count; i++) {
        if (is_unwanted(search) || !slide(search, entries[i])) {
            return false;
        }
    }
    for (int i = 0; i < count && !is_unwanted(search); i++) {
        rescue(search, &entries[i]->booking);
    }
    return true;
}

void repack_refine(const Search *search, Entry **entries, int count)
{
    double negligible_core_s = negligible_work(entries, count);
    for (int i = 0; i < count && !is_unwanted(search); i++) {
        Booking *booking = &entries[i]->booking;
        if (is_hurried(entries[i]) || work_core_s(entries[i]) < negligible_core_s) {
            continue;
        }
        Option option;
        timeline_release(search->timeline, booking);
        if (search_cheapest(search, booking->demand, booking->demand->deadline, &option)) {
            timeline_book_at(search->timeline, &entries[i]->booking, &option.placement);
        } else {
            timeline_book(search->timeline, booking);
        }
    }
}

void repack_compact(const Search *search, Entry **entries, int count)
{
    qsort(entries, count, sizeof *entries, booking_compare_starts);
    for (int i = 0; i < count && !is_unwanted(search); i++) {
        Booking *booking = &entries[i]->booking;
        Placement placement = booking->placement;
        timeline_release(search->timeline, booking);
        search_sooner(search, booking->demand, &placement);
        if (placement.start < booking->placement.start) {
            timeline_book_at(search->timeline, &entries[i]->booking, &placement);
        } else {
            timeline_book(search->timeline, booking);
        }
    }
}
