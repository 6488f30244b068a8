#include "controller/scheduler/foreign.h"

#include "controller/scheduler/gate_private.h"
#include "models/slurm.h"

/* A job in a line has no site yet, so it first gives the others this long to come free. */
#define LINE_PATIENCE_S (15 * MINUTE_S)

/* The queue is laid out from a full minute, or each report would shift the plan by seconds. */
#define LAYOUT_STEP_S MINUTE_S

static void lay_out_waiting(Profile *total, const ForeignLoad *load, Time from)
{
    Amount need = {load->cores, 0};
    Starts starts = {MAX(load->time, from), from + YEAR_S};
    if (starts.first <= starts.last &&
        profile_next_starts(total, need, load->duration_s + LAYOUT_STEP_S, &starts)) {
        profile_take(total, starts.first, starts.first + load->duration_s + LAYOUT_STEP_S, need);
    }
}

void planner_set_foreign(Planner *planner, int pool, int cores, const GArray *loads)
{
    Time from = time_floor(planner->now, LAYOUT_STEP_S);
    Profile total = {0};
    profile_reset(&total, (Amount){cores, 0});
    for (guint i = 0; i < loads->len; i++) {
        const ForeignLoad *load = &g_array_index(loads, ForeignLoad, i);
        if (load->is_running) {
            Time end = load->time > planner->now ? load->time : from + 2 * LAYOUT_STEP_S;
            profile_take(&total, from, end, (Amount){load->cores, 0});
        }
    }
    for (guint i = 0; i < loads->len; i++) {
        const ForeignLoad *load = &g_array_index(loads, ForeignLoad, i);
        if (!load->is_running) {
            lay_out_waiting(&total, load, from);
        }
    }
    if (timeline_set_cap(planner->timeline, (CapName){CAP_FOREIGN, pool}, &total, planner->now)) {
        planner_reconsider_site(planner, planner->fleet->pools[pool].site);
    }
}

void planner_note_dequeued(Planner *planner, Ticket *ticket, Time start, double frequency_ghz)
{
    Placement placement = ticket->booking.placement;
    Time duration_s = demand_duration_s(ticket->booking.demand,
                                        &planner->fleet->pools[placement.pool], frequency_ghz);
    placement.end = MAX(start + duration_s, planner->now + 1);
    placement.frequency_ghz = frequency_ghz;
    planner->pools[placement.pool].freed |= placement.end < ticket->booking.placement.end;
    timeline_retime(planner->timeline, &ticket->booking, &placement);
    ticket_set_timer(ticket, &planner->ends, placement.end);
    planner->listener.placed(planner->listener.context, ticket, NULL, NULL);
}

/* Books the ticket from now, if all but other people's jobs allow it. */
static bool book_now(Planner *planner, Ticket *ticket, int index)
{
    const Pool *pool = &planner->fleet->pools[index];
    Booking *booking = &ticket->booking;
    double top_ghz = server_top_ghz(pool->model);
    Request request = {booking->demand, index, top_ghz,
                       demand_duration_s(booking->demand, pool, top_ghz)};
    Booking trial = {booking->demand, .placement = request_placement(&request, planner->now)};
    bool was_held = booking_is_held(booking);
    if (was_held) {
        timeline_release(planner->timeline, booking);
    }
    timeline_ignore_foreign(planner->timeline, true);
    bool fits = timeline_try_book(planner->timeline, &trial);
    timeline_ignore_foreign(planner->timeline, false);
    if (fits) {
        timeline_release(planner->timeline, &trial);
        booking_swap_places(booking, &trial);
    }
    if (fits || was_held) {
        timeline_book(planner->timeline, booking);
    }
    booking_drop_hosts(&trial);
    return fits;
}

static bool join(Planner *planner, Ticket *ticket, int pool, Time patience_s)
{
    const Demand *demand = ticket->booking.demand;
    if (demand->release + patience_s > planner->now || !demand_may_use(demand, pool) ||
        demand->cores > planner_free_cores(planner, pool) || !book_now(planner, ticket, pool)) {
        return false;
    }
    planner_launch(planner, ticket);
    return true;
}

static void join_from_line(Planner *planner, const GQueue *line, int pool)
{
    while (line->head && join(planner, line->head->data, pool, LINE_PATIENCE_S)) {
    }
}

static void join_from_gate(Planner *planner, const GPtrArray *heads, int pool)
{
    for (guint i = 0; i < heads->len; i++) {
        const Booking *booking = heads->pdata[i];
        if (!booking->running && booking->placement.pool == pool) {
            join(planner, heads->pdata[i], pool, 0);
        }
    }
}

/* A busy cluster gives each core that comes free to the next in its own queue, so a job that waited
 * outside for room would wait for ever. */
void foreign_join_queues(Planner *planner)
{
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        if (!pool_is_slurm(&planner->fleet->pools[pool])) {
            continue;
        }
        for (GList *link = planner->pools[pool].hurried.head, *next; link; link = next) {
            next = link->next;
            join(planner, link->data, pool, 0);
        }
        if (planner->gate) {
            join_from_gate(planner, planner->gate->heads, pool);
        }
        join_from_line(planner, &planner->pools[pool].backlog, pool);
        join_from_line(planner, &planner->line, pool);
    }
}
