/* The cores that are held for reservations and kept for interactive work, and their lending. */
#include "controller/scheduler/gate_private.h"

#include <math.h>

#include "controller/scheduler/steering.h"

#define RECALL_RETRY_S 10

/* The interactive share is laid out this far ahead. Beyond that, its largest holds. */
#define TIMETABLE_SPAN_S (15 * DAY_S)

/* So that a share which is a whole number of cores is not rounded up. */
#define CORE_TOLERANCE 1e-9

void holding_free(void *holding)
{
    reservation_clear(holding);
    g_free(holding);
}

const GPtrArray *planner_reservations(const Planner *planner)
{
    return planner->gate->reservations;
}

static void set_own_cap(Planner *planner, const Holding *holding, Profile *total)
{
    timeline_set_cap(planner->timeline, (CapName){CAP_RESERVATION, holding->index}, total,
                     planner->now);
    planner->gate->caps_expire = -TIME_NEVER;
}

void planner_add_reservation(Planner *planner, Reservation *reservation)
{
    Holding *holding = g_new(Holding, 1);
    *holding = (Holding){*reservation, planner->gate->reservations_made++};
    g_ptr_array_add(planner->gate->reservations, holding);
    Profile total = {0};
    profile_reset(&total, (Amount){0, 0});
    profile_take(&total, reservation->start, reservation->end, (Amount){-reservation->cores, 0});
    set_own_cap(planner, holding, &total);
    *reservation = (Reservation){0};
}

void planner_remove_reservation(Planner *planner, const Reservation *reservation)
{
    set_own_cap(planner, (const Holding *)reservation, &(Profile){0});
    g_ptr_array_remove(planner->gate->reservations, (void *)reservation);
}

static int usable_cores(const Planner *planner, const Pool *pool)
{
    int cores = 0;
    for (int host = pool->first_host; host < pool->first_host + pool->host_count; host++) {
        cores += planner->hosts[host].cores;
    }
    return cores;
}

/* Returns whether the pool has any reservation. */
static bool lay_out_unreserved(const Planner *planner, int pool, Profile *total)
{
    const GPtrArray *reservations = planner->gate->reservations;
    bool has_any = false;
    profile_reset(total, (Amount){usable_cores(planner, &planner->fleet->pools[pool]), 0});
    for (guint i = 0; i < reservations->len; i++) {
        const Reservation *reservation = reservations->pdata[i];
        if (reservation->pool == pool && reservation->end > planner->now) {
            profile_take(total, reservation->start, reservation->end,
                         (Amount){reservation->cores, 0});
            has_any = true;
        }
    }
    return has_any;
}

static void keep_interactive_share(const Planner *planner, int pool, Profile *total)
{
    int cores = usable_cores(planner, &planner->fleet->pools[pool]);
    Time time = time_floor(planner->now, DAY_S);
    Time end = time + TIMETABLE_SPAN_S;
    Amount most = {0, 0};
    while (time < end) {
        SeriesPoint share = timetable_at(planner->gate->sharing->interactive, time);
        Amount kept = {(int)ceil(share.value * cores - CORE_TOLERANCE), 0};
        profile_take(total, time, MIN(share.end, end), kept);
        most.units = MAX(most.units, kept.units);
        time = share.end;
    }
    profile_take(total, end, TIME_NEVER, most);
}

static void refresh_pool(Planner *planner, int pool)
{
    Profile total = {0};
    if (!lay_out_unreserved(planner, pool, &total)) {
        profile_clear(&total);
    }
    timeline_set_cap(planner->timeline, (CapName){CAP_UNRESERVED, pool}, &total, planner->now);
    if (planner->gate->sharing->interactive) {
        Profile batch = {0};
        lay_out_unreserved(planner, pool, &batch);
        keep_interactive_share(planner, pool, &batch);
        timeline_set_cap(planner->timeline, (CapName){CAP_BATCH, pool}, &batch, planner->now);
    }
}

/* Once a day is also when the jobs that were set aside get another look. */
void reservations_refresh_caps(Planner *planner)
{
    bool has_expired = planner->now >= planner->gate->caps_expire;
    planner->gate->caps_expire = time_floor(planner->now, DAY_S) + DAY_S;
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        int site = planner->fleet->pools[pool].site;
        if (has_expired) {
            planner_reconsider_site(planner, site);
        }
        if (planner->sites_changed[site]) {
            refresh_pool(planner, pool);
        }
    }
}

Time reservations_next_start(const Planner *planner)
{
    const GPtrArray *reservations = planner->gate->reservations;
    Time next = TIME_NEVER;
    for (guint i = 0; i < reservations->len; i++) {
        Time start = ((const Reservation *)reservations->pdata[i])->start;
        next = start > planner->now ? MIN(next, start) : next;
    }
    return next;
}

static void make_member(Planner *planner, const Ticket *ticket, const Holding *holding)
{
    timeline_set_member(planner->timeline, ticket->booking.demand->id, holding->index,
                        holding->reservation.pool);
}

bool reservations_join(Planner *planner, const Ticket *ticket)
{
    const Reservation *reservation =
        reservation_find(planner->gate->reservations, ticket->spec->reservation);
    bool joins = reservation && reservation->pool != NO_INDEX &&
                 reservation_admits(reservation, ticket->spec, NULL);
    if (joins) {
        make_member(planner, ticket, (const Holding *)reservation);
    }
    return joins;
}

void reservations_leave(Planner *planner, const Ticket *ticket)
{
    timeline_set_member(planner->timeline, ticket->booking.demand->id, NO_INDEX, NO_INDEX);
    ticket->seat->borrows = false;
}

static bool is_open(const Planner *planner, const Reservation *reservation)
{
    return reservation->pool != NO_INDEX && reservation->start <= planner->now &&
           planner->now < reservation->end;
}

bool reservations_lend(Planner *planner, Ticket *ticket, Option *option)
{
    const GPtrArray *reservations = planner->gate->reservations;
    for (guint i = 0; i < reservations->len; i++) {
        const Reservation *reservation = reservations->pdata[i];
        if (!is_open(planner, reservation) || reservation->notice_s == 0) {
            continue;
        }
        Search search = planner_search(planner);
        search.pool = reservation->pool;
        make_member(planner, ticket, reservations->pdata[i]);
        if (search_earliest(&search, ticket->booking.demand, planner->now, option) &&
            (ticket->spec->preemptible ||
             option->placement.end <= planner->now + reservation->notice_s)) {
            ticket->seat->borrows = true;
            return true;
        }
        reservations_leave(planner, ticket);
    }
    return false;
}

/* After a restart, or if the reservation came later, a job is on its cores without a loan. */
static bool stands_in_the_way(const Planner *planner, const Ticket *ticket, const Holding *holding)
{
    const Booking *booking = &ticket->booking;
    if (!ticket->steering || !ticket->job || ticket->job->state != JOB_RUNNING ||
        !ticket->spec->preemptible ||
        booking->placement.end <= planner->now + holding->reservation.notice_s) {
        return false;
    }
    if (booking->reservation_number > 0) {
        return booking->reservation_number == holding->index + 1 && ticket->seat->borrows;
    }
    const Profile *unreserved =
        timeline_cap(planner->timeline, (CapName){CAP_UNRESERVED, holding->reservation.pool});
    return unreserved &&
           profile_at(unreserved, planner->now + holding->reservation.notice_s).units < 0;
}

/* Has one job saved that keeps the reservation's cores. One that cannot be just now is tried again.
 */
static bool take_back(Planner *planner, const Holding *holding)
{
    const GQueue *bookings = timeline_bookings(planner->timeline, holding->reservation.pool);
    for (const GList *link = bookings->tail; link; link = link->prev) {
        Ticket *ticket = link->data;
        if (!stands_in_the_way(planner, ticket, holding)) {
            continue;
        }
        bool borrows = gate_seat(planner, ticket)->borrows;
        timeline_set_member(planner->timeline, ticket->booking.demand->id, NO_INDEX, NO_INDEX);
        bool is_saved = planner_suspend(planner, ticket);
        planner->wakeup = MIN(planner->wakeup, planner->now + RECALL_RETRY_S);
        if (is_saved) {
            reservations_leave(planner, ticket);
            return true;
        }
        if (borrows) {
            make_member(planner, ticket, holding);
        }
    }
    return false;
}

void reservations_make_room(Planner *planner, const Ticket *ticket)
{
    const Reservation *reservation =
        reservation_find(planner->gate->reservations, ticket->spec->reservation);
    const Demand *demand = ticket->booking.demand;
    Search search = planner_search(planner);
    Option option;
    while (is_open(planner, reservation) &&
           !search_earliest(&search, demand,
                            MAX(planner->now, demand->release) + reservation->notice_s, &option) &&
           take_back(planner, (const Holding *)reservation)) {
    }
}

static bool keeps_owner_waiting(const Planner *planner, const Holding *holding)
{
    for (const GList *link = planner->pools[holding->reservation.pool].hurried.head; link;
         link = link->next) {
        const Booking *booking = link->data;
        if (booking->reservation_number == holding->index + 1 &&
            booking->demand->release <= planner->now &&
            booking->placement.start > planner->now + holding->reservation.notice_s) {
            return true;
        }
    }
    return false;
}

void reservations_take_back(Planner *planner)
{
    const GPtrArray *holdings = planner->gate->reservations;
    for (guint i = 0; i < holdings->len; i++) {
        if (is_open(planner, holdings->pdata[i]) &&
            keeps_owner_waiting(planner, holdings->pdata[i])) {
            take_back(planner, holdings->pdata[i]);
        }
    }
}
