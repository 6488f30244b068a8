#include "controller/scheduler/repack.h"

#include <math.h>

/* Jobs with less than this share of the mean work keep their place while it is free. */
#define NEGLIGIBLE_SHARE 0.1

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

/* Jobs that wait only for room come first, in their order. Then the awkward ones, so that
 * the small and patient fit into what those leave. */
static int compare_entries(const void *a, const void *b)
{
    const Entry *left = *(Entry *const *)a;
    const Entry *right = *(Entry *const *)b;
    if (is_hurried(left) != is_hurried(right)) {
        return is_hurried(left) ? -1 : 1;
    }
    double excess = is_hurried(left) ? (double)(left->before.start - right->before.start)
                                     : right->awkwardness - left->awkwardness;
    excess = excess != 0 ? excess : (double)(left->booking.demand->id - right->booking.demand->id);
    return (excess > 0) - (excess < 0);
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

static void book(const Search *search, Entry *entry, const Placement *placement)
{
    entry->booking.placement = *placement;
    booking_drop_hosts(&entry->booking);
    timeline_book(search->timeline, &entry->booking);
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
    /* The site's other pools share its power cap and start rate. */
    for (int i = 0; !booked && i < site->pool_count; i++) {
        booked = evict_from(search, site->first_pool + i, entry, false, evicted);
    }
    return booked;
}

static bool place(const Search *search, Entry *entry, double negligible_core_s, GQueue *evicted)
{
    bool may_stay = !is_hurried(entry) && work_core_s(entry) < negligible_core_s;
    if (may_stay && timeline_try_book(search->timeline, &entry->booking)) {
        return true;
    }
    Option option;
    const Demand *demand = entry->booking.demand;
    bool found = is_hurried(entry) ? search_best(search, demand, &option)
                                   : search_cheapest(search, demand, demand->deadline, &option);
    if (found && option.placement.end <= entry_promise(entry)) {
        book(search, entry, &option.placement);
        return true;
    }
    return anchor(search, entry, evicted);
}

bool repack(const Search *search, Entry **entries, int count)
{
    for (int i = 0; i < count; i++) {
        Time slack_s = MAX(0, demand_slack_s(entries[i]->booking.demand, search->now));
        entries[i]->awkwardness = work_core_s(entries[i]) / sqrt((double)(slack_s + HOUR_S));
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    double negligible_core_s = negligible_work(entries, count);
    g_auto(GQueue) evicted = G_QUEUE_INIT;
    for (int next = 0; next < count || evicted.length > 0;) {
        Entry *entry = evicted.length > 0 ? g_queue_pop_head(&evicted) : entries[next++];
        if (!place(search, entry, negligible_core_s, &evicted)) {
            return false;
        }
    }
    return true;
}

void repack_refine(const Search *search, Entry **entries, int count)
{
    double negligible_core_s = negligible_work(entries, count);
    for (int i = 0; i < count; i++) {
        Booking *booking = &entries[i]->booking;
        if (is_hurried(entries[i]) || work_core_s(entries[i]) < negligible_core_s) {
            continue;
        }
        Option option;
        timeline_release(search->timeline, booking);
        if (search_cheapest(search, booking->demand, booking->demand->deadline, &option)) {
            book(search, entries[i], &option.placement);
        } else {
            timeline_book(search->timeline, booking);
        }
    }
}

void repack_compact(const Search *search, Entry **entries, int count)
{
    qsort(entries, count, sizeof *entries, booking_compare_starts);
    for (int i = 0; i < count; i++) {
        Booking *booking = &entries[i]->booking;
        Placement placement = booking->placement;
        timeline_release(search->timeline, booking);
        search_sooner(search, booking->demand, &placement);
        if (placement.start < booking->placement.start) {
            book(search, entries[i], &placement);
        } else {
            timeline_book(search->timeline, booking);
        }
    }
}
