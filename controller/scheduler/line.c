#include "controller/scheduler/line.h"

#include "models/compare.h"

static const Part *part_of(const Planner *planner, PartKind kind)
{
    return planner->scheduler->parts[kind];
}

int line_compare(const void *a, const void *b, void *context)
{
    const Planner *planner = context;
    const Demand *left = ((const Ticket *)a)->booking.demand;
    const Demand *right = ((const Ticket *)b)->booking.demand;
    const Part *order = part_of(planner, PART_ORDER);
    double excess =
        order->rank ? order->rank(left, planner->now) - order->rank(right, planner->now) : 0;
    return excess != 0 ? COMPARE(excess, 0) : COMPARE(left->id, right->id);
}

static void sort(Planner *planner, GQueue *line)
{
    if (!part_of(planner, PART_ORDER)->rank) {
        return;
    }
    for (const GList *link = line->head; link && link->next; link = link->next) {
        if (line_compare(link->data, link->next->data, planner) > 0) {
            g_queue_sort(line, line_compare, planner);
            return;
        }
    }
}

/* The planner's outlook, with the goal in place of its objective. */
static const Outlook *goal_outlook(Planner *planner)
{
    const Outlook *source = planner_outlook(planner);
    Outlook *outlook = planner->goal_outlook;
    if (!outlook || outlook->start != source->start) {
        outlook_free(outlook);
        outlook = planner->goal_outlook = outlook_copy(source);
        for (int site = 0; site < planner->fleet->site_count; site++) {
            SiteOutlook *rates = &outlook->sites[site];
            for (int slot = 0; slot < rates->objective.slots; slot++) {
                rates->objective.rate[slot] = part_of(planner, PART_PLACEMENT)
                                                  ->goal(&planner->fleet->sites[site], rates, slot);
            }
        }
        outlook_finish_objective(outlook);
    }
    outlook->overrun_ratio = source->overrun_ratio;
    return outlook;
}

static Search search_in(Planner *planner, int pool)
{
    Search search = planner_search(planner);
    search.pool = pool;
    if (part_of(planner, PART_PLACEMENT)->goal) {
        search.outlook = goal_outlook(planner);
    }
    return search;
}

static bool find(Planner *planner, const Search *search, const Demand *demand, Time latest_start,
                 Option *option)
{
    const Part *placement = part_of(planner, PART_PLACEMENT);
    return placement->find ? placement->find(planner, search, demand, latest_start, option)
                           : search_earliest(search, demand, latest_start, option);
}

/* Whether a goal chose this time, so that the job is not waiting for room. */
static bool is_deliberate(const Planner *planner, const Demand *demand, const Placement *placement)
{
    return part_of(planner, PART_PLACEMENT)->goal && demand->deadline != TIME_NEVER &&
           placement->end <= demand->deadline;
}

void line_book(Planner *planner, Ticket *ticket, const Placement *placement)
{
    planner_book(planner, ticket, placement);
    reserve_track(planner, ticket);
}

/* The most cores that any pool could give now. It spares the search for jobs that cannot start. */
typedef struct {
    int cores;
    int lasting_cores; /* to a job that would run past `until` */
    Time until;
} Room;

/* `reserved` has no demand if there is no reservation. */
static Room room_now(const Planner *planner, int only_pool, const Booking *reserved)
{
    bool limits_length = reserved->demand && !part_of(planner, PART_PLACEMENT)->goal;
    Room room = {.until = limits_length ? reserved->placement.start : TIME_NEVER};
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        if (only_pool != NO_INDEX && pool != only_pool) {
            continue;
        }
        int cores = planner_free_cores(planner, pool);
        room.cores = MAX(room.cores, cores);
        if (limits_length && pool == reserved->placement.pool) {
            const Profile *free = timeline_pool_profile(planner->timeline, pool);
            int unbooked_cores = booking_is_held(reserved) ? 0 : reserved->demand->cores;
            cores = MIN(cores, profile_at(free, room.until).units - unbooked_cores);
        }
        room.lasting_cores = MAX(room.lasting_cores, cores);
    }
    return room;
}

static bool may_fit(const Room *room, const Demand *demand, Time now)
{
    /* On some server model it may take less than its runtime_s. */
    bool is_brief = (demand->ratios_offset != 0) | (now + (Time)demand->runtime_s <= room->until);
    /* No branches, since they could not be predicted. */
    return (demand->cores <= room->lasting_cores) | ((demand->cores <= room->cores) & is_brief);
}

static GList *first_that_may_fit(GList *link, Room room, Time now)
{
    while (link && !may_fit(&room, ((const Booking *)link->data)->demand, now)) {
        link = link->next;
    }
    return link;
}

/* Returns whether to walk on. */
static bool take_turn(Walk *walk, Ticket *ticket)
{
    Planner *planner = walk->planner;
    const Demand *demand = ticket->booking.demand;
    if (walk->reserved.demand && !booking_is_held(&walk->reserved)) {
        timeline_book(planner->timeline, &walk->reserved);
    }
    Option option;
    if (!find(planner, &walk->search, demand, walk->latest_start, &option)) {
        if (walk->search.pool != NO_INDEX && walk->latest_start == TIME_NEVER) {
            /* Its pool has lost the hosts that it needs. */
            ticket_enqueue(ticket, &planner->arrivals);
            planner->wakeup = planner->now + 1;
        }
    } else if (option.placement.start <= planner->now) {
        planner_book(planner, ticket, &option.placement);
        planner_launch(planner, ticket);
    } else if (is_deliberate(planner, demand, &option.placement)) {
        line_book(planner, ticket, &option.placement);
    } else {
        return part_of(planner, PART_BACKFILLING)->hold(walk, ticket, &option.placement);
    }
    return true;
}

static bool any_fits(const GQueue *line, int free_cores)
{
    for (const GList *link = line->head; link && free_cores > 0; link = link->next) {
        if (((const Booking *)link->data)->demand->cores <= free_cores) {
            return true;
        }
    }
    return false;
}

static void await_more_cores(Planner *planner)
{
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        const Profile *free = timeline_pool_profile(planner->timeline, pool);
        int next = profile_find(free, planner->now) + 1;
        planner->wakeup =
            MIN(planner->wakeup, next < free->count ? free->steps[next].time : TIME_NEVER);
    }
}

/* `pool` is NO_INDEX for the common line. */
static void walk_line(Planner *planner, GQueue *line, int pool)
{
    if (!line->head) {
        return;
    }
    /* Some jobs are booked ahead, and a pool's first is looked at in case the pool has gone. */
    bool rests_when_full = pool == NO_INDEX && !part_of(planner, PART_BACKFILLING)->books_ahead &&
                           !part_of(planner, PART_PLACEMENT)->goal;
    Walk walk = {planner, .latest_start = TIME_NEVER};
    Room room = room_now(planner, pool, &walk.reserved);
    if (rests_when_full && !any_fits(line, room.cores)) {
        await_more_cores(planner);
        return;
    }
    sort(planner, line);
    walk.search = search_in(planner, pool);
    for (GList *link = line->head; link;) {
        GList *next = link->next;
        if (!take_turn(&walk, link->data) || !next) {
            break;
        }
        room = room_now(planner, pool, &walk.reserved);
        if (room.cores <= 0 && (rests_when_full || walk.is_passing)) {
            break;
        }
        link = walk.is_passing ? first_that_may_fit(next, room, planner->now) : next;
    }
    if (booking_is_held(&walk.reserved)) {
        timeline_release(planner->timeline, &walk.reserved);
        booking_drop_hosts(&walk.reserved);
    }
}

static void move_up(Planner *planner, Ticket *ticket)
{
    Booking *booking = &ticket->booking;
    bool keeps_pool = part_of(planner, PART_PLACEMENT)->pick != NULL;
    Search search = search_in(planner, keeps_pool ? booking->placement.pool : NO_INDEX);
    Option option;
    timeline_release(planner->timeline, booking);
    if (find(planner, &search, booking->demand, booking->placement.start - 1, &option)) {
        line_book(planner, ticket, &option.placement);
    } else {
        timeline_book(planner->timeline, booking);
    }
}

static int compare_listed(const void *a, const void *b, void *planner)
{
    return line_compare(*(Ticket *const *)a, *(Ticket *const *)b, planner);
}

/* Each reservation in turn moves up as far as the others allow, so none is ever put back. */
static void close_gaps(Planner *planner)
{
    bool has_gaps = false;
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        has_gaps |= planner->pools[pool].freed;
        planner->pools[pool].freed = false;
    }
    g_autoptr(GPtrArray) booked = g_ptr_array_new();
    for (int pool = 0; has_gaps && pool < planner->fleet->pool_count; pool++) {
        for (GList *link = planner->pools[pool].hurried.head; link; link = link->next) {
            const Booking *booking = link->data;
            if (!is_deliberate(planner, booking->demand, &booking->placement)) {
                g_ptr_array_add(booked, link->data);
            }
        }
    }
    g_ptr_array_sort_with_data(booked, compare_listed, planner);
    for (guint i = 0; i < booked->len; i++) {
        move_up(planner, booked->pdata[i]);
    }
}

void line_place_waiting(Planner *planner)
{
    if (part_of(planner, PART_BACKFILLING)->books_ahead) {
        close_gaps(planner);
    }
    for (Ticket *ticket; (ticket = g_queue_peek_head(&planner->arrivals));) {
        if (!planner_hold_until_release(planner, ticket, 0)) {
            planner_defer(planner, ticket, &planner->line, REASON_QUEUE);
        }
    }
    if (!part_of(planner, PART_PLACEMENT)->pick) {
        walk_line(planner, &planner->line, NO_INDEX);
        return;
    }
    sort(planner, &planner->line);
    line_assign(planner);
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        walk_line(planner, &planner->pools[pool].backlog, pool);
    }
}

bool line_quote(Planner *planner, const Demand *demand, Option *option)
{
    bool picks = part_of(planner, PART_PLACEMENT)->pick != NULL;
    Search search = search_in(planner, picks ? line_preferred_pool(planner, demand) : NO_INDEX);
    return find(planner, &search, demand, TIME_NEVER, option);
}
