#include "controller/scheduler/planner_private.h"

#include <math.h>

#include "controller/scheduler/gate_private.h"
#include "controller/scheduler/steering_private.h"

/* An overrunning job is expected to last this much longer, and at least a quarter as long again. */
#define LEAST_EXTENSION_S 10
#define EXTENSION_DIVISOR 4

#define REPLAN_WAIT_LIMIT_S 3

Planner *planner_new(const Fleet *fleet, const Scheduler *scheduler,
                     const PlannerListener *listener)
{
    Planner *planner = g_new(Planner, 1);
    *planner = (Planner){
        .fleet = fleet,
        .scheduler = g_memdup2(scheduler, sizeof *scheduler),
        .listener = *listener,
        .offered_cores = g_new0(int, fleet->host_count),
        .hosts = g_new0(HostRoom, fleet->host_count),
        .sites_changed = g_new0(bool, fleet->site_count),
        .occupancy = occupancy_new(fleet),
        .outlook = outlook_new(fleet, PLANNING_SLOTS),
        .crowding = crowding_new(fleet),
        .history = arrivals_new(fleet),
        .pools = g_new0(PoolQueues, fleet->pool_count),
        .shares = g_array_new(FALSE, FALSE, sizeof(Share)),
    };
    planner->timeline = timeline_new(fleet, planner->hosts);
    planner_set_policy(planner, carbon_policy_new(fleet), 0);
    standings_init(&planner->standings, fleet_sharing(fleet));
    if (fleet->sharing) {
        planner_begin_sharing(planner);
    }
    return planner;
}

void planner_free(Planner *planner)
{
    if (!planner) {
        return;
    }
    gate_free(planner->gate);
    standings_clear(&planner->standings);
    timeline_free(planner->timeline);
    occupancy_free(planner->occupancy);
    outlook_free(planner->outlook);
    outlook_free(planner->goal_outlook);
    g_free(planner->scheduler);
    json_decref(planner->last_wait);
    crowding_free(planner->crowding);
    arrivals_free(planner->history);
    carbon_policy_free(planner->policy);
    heap_clear(&planner->releases);
    heap_clear(&planner->starts);
    heap_clear(&planner->ends);
    heap_clear(&planner->steps);
    g_array_unref(planner->shares);
    g_free(planner->offered_cores);
    g_free(planner->hosts);
    g_free(planner->sites_changed);
    g_free(planner->pools);
    g_free(planner);
}

void planner_set_time(Planner *planner, Time now)
{
    planner->now = now;
}

void planner_set_policy(Planner *planner, CarbonPolicy *policy, double period_carbon_g)
{
    carbon_policy_free(planner->policy);
    planner->policy = policy;
    planner->budget = (Budget){
        .limit_g = policy->carbon_budget_kg * G_PER_KG,
        .tax_per_tonne = policy->virtual_carbon_tax_per_tonne,
        .projected_g = NAN,
    };
    planner_note_carbon(planner, planner->now, period_carbon_g);
    planner_forget_forecast(planner);
}

void planner_forget_forecast(Planner *planner)
{
    steering_review_all(planner);
    planner->outlook_expires = -TIME_NEVER;
    planner->review.policy_changed = true;
    planner->review.priced_at = 0;
}

void planner_note_carbon(Planner *planner, Time time, double carbon_g)
{
    budget_set_time(&planner->budget, planner->policy, time);
    planner->budget.used_g += time >= planner->budget.period_start ? carbon_g : 0;
}

const Outlook *planner_outlook(Planner *planner)
{
    if (planner->now >= planner->outlook_expires) {
        outlook_forecast(planner->outlook, planner->now,
                         fleet_signals_known_at(planner->fleet, planner->now));
        outlook_set_taxes(planner->outlook, planner->policy, planner->budget.tax_per_tonne);
        crowding_forget(planner->crowding);
        arrivals_set_time(planner->history, planner->now);
        if (planner->scheduler->replans) {
            planner->outlook->expected_cores = arrivals_mean_cores(planner->history);
        }
        planner->outlook_expires = planner->outlook->start + SLOT_S;
    }
    return planner->outlook;
}

Search planner_search(Planner *planner)
{
    guint waiting = planner->starts.count + planner->arrivals.length;
    return (Search){planner->timeline,
                    planner->fleet,
                    planner->scheduler->weighs_cost ? planner_outlook(planner) : NULL,
                    planner->now,
                    .pool = NO_INDEX,
                    waiting >= CROWD_SIZE ? planner->crowding : NULL};
}

void ticket_enqueue(Ticket *ticket, GQueue *queue)
{
    if (ticket->queue) {
        g_queue_unlink(ticket->queue, &ticket->link);
    }
    ticket->queue = queue;
    if (queue) {
        ticket->link = (GList){.data = ticket};
        g_queue_push_tail_link(queue, &ticket->link);
    }
}

void ticket_set_timer(Ticket *ticket, Heap *heap, Time time)
{
    if (ticket->heap && ticket->heap != heap) {
        heap_remove(ticket->heap, &ticket->timer);
    }
    ticket->heap = heap;
    if (heap) {
        heap_set(heap, &ticket->timer, time);
    }
}

int planner_free_cores(const Planner *planner, int pool)
{
    return profile_at(timeline_pool_profile(planner->timeline, pool), planner->now).units;
}

bool planner_hold_until_release(Planner *planner, Ticket *ticket, Time lead_s)
{
    Time from = ticket->booking.demand->release - lead_s;
    if (from <= planner->now) {
        return false;
    }
    planner_defer(planner, ticket, NULL, REASON_TOO_EARLY);
    ticket_set_timer(ticket, &planner->releases, from);
    return true;
}

static void occupy(Planner *planner, const Booking *booking, int sign)
{
    planner_occupy(planner, booking, sign);
    planner_review_hosts(planner, booking);
}

void planner_pick_hosts(Planner *planner, Booking *booking)
{
    if (!timeline_is_pinned(planner->timeline, booking->placement.pool)) {
        g_array_set_size(planner->shares, 0);
        occupancy_pick(planner->occupancy, booking->placement.pool, booking->demand->tasks,
                       planner->shares);
        booking_set_hosts(booking, (const Share *)planner->shares->data, (int)planner->shares->len);
    }
}

static bool is_flexible(const Ticket *ticket)
{
    return ticket->job && job_is_flexible(&ticket->job->spec);
}

void planner_launch(Planner *planner, Ticket *ticket)
{
    Booking *booking = &ticket->booking;
    planner_pick_hosts(planner, booking);
    booking->running = true;
    planner->history->late_jobs += booking->placement.end > booking->demand->deadline &&
                                   booking->placement.start > booking->demand->release;
    occupy(planner, booking, 1);
    ticket_enqueue(ticket, NULL);
    ticket_set_timer(ticket, &planner->ends, booking->placement.end);
    if (is_flexible(ticket)) {
        steering_launch(planner, ticket);
    }
    planner->listener.launch(planner->listener.context, ticket);
}

void planner_note_restart(Planner *planner)
{
    planner->has_restarted = true;
}

void planner_note_arrival(Planner *planner, Demand *demand, Time submitted)
{
    if (planner->scheduler->weighs_cost) {
        arrivals_note(planner->history, demand, submitted);
    }
}

void planner_note_end(Planner *planner, const Demand *demand, double runtime_s)
{
    arrivals_note_end(planner->history, demand, runtime_s);
    planner->outlook->overrun_ratio = arrivals_overrun_ratio(planner->history);
}

void planner_add(Planner *planner, Ticket *ticket)
{
    Booking *booking = &ticket->booking;
    ticket->timer = (HeapNode){.order = booking->demand->id, .owner = ticket};
    if (ticket->spec) {
        gate_note_added(planner, ticket);
    }
    if (booking->running && is_flexible(ticket)) {
        steering_restore(planner, ticket);
    } else if (booking->running) {
        timeline_book(planner->timeline, booking);
        occupy(planner, booking, 1);
        ticket_set_timer(ticket, &planner->ends, booking->placement.end);
    } else {
        ticket_enqueue(ticket, &planner->arrivals);
    }
}

void planner_remove(Planner *planner, Ticket *ticket)
{
    Booking *booking = &ticket->booking;
    if (ticket->seat) {
        gate_note_removed(planner, ticket);
    }
    if (booking_is_held(booking)) {
        planner->pools[booking->placement.pool].freed |= booking->placement.end > planner->now;
        if (!booking->running) {
            crowding_note_room(planner->crowding, booking->placement.pool);
        }
        timeline_release(planner->timeline, booking);
    }
    if (booking->running) {
        occupy(planner, booking, -1);
    }
    if (ticket->steering) {
        steering_remove(planner, ticket);
    }
    booking_drop_hosts(booking);
    booking->running = false;
    booking->placement = PLACEMENT_NONE;
    ticket_enqueue(ticket, NULL);
    ticket_set_timer(ticket, NULL, 0);
}

void planner_follow_hosts(Planner *planner)
{
    if (planner->gate) {
        reservations_refresh_caps(planner);
    }
    site_caps_refresh(planner);
    g_autoptr(GPtrArray) waiting = NULL;
    for (int site = 0; site < planner->fleet->site_count; site++) {
        if (planner->sites_changed[site]) {
            planner->sites_changed[site] = false;
            waiting = waiting ? waiting : g_ptr_array_new();
            timeline_reset_site(planner->timeline, site, waiting);
            crowding_forget(planner->crowding);
            steering_follow_site(planner, site);
        }
    }
    for (guint i = 0; waiting && i < waiting->len; i++) {
        reserve_again(planner, waiting->pdata[i]);
    }
    for (Ticket *ticket; waiting && (ticket = g_queue_peek_head(&planner->blocked));) {
        ticket_enqueue(ticket, &planner->arrivals);
    }
}

Time overrun_s(Time elapsed_s)
{
    return MAX(LEAST_EXTENSION_S, elapsed_s / EXTENSION_DIVISOR);
}

/* A job's next leg begins only with its turn. Where that is overdue or may not be taken, the
 * present one is booked for this moment too. */
static void await_turn(Planner *planner, Ticket *ticket)
{
    if (ticket->booking.placement.end < planner->now ||
        steering_is_cut_off(planner, ticket->steering)) {
        timeline_extend(planner->timeline, &ticket->booking, planner->now + 1);
    }
    ticket_set_timer(ticket, NULL, 0);
}

void planner_catch_up(Planner *planner)
{
    GQueue overrunning = G_QUEUE_INIT;
    for (Ticket *ticket; (ticket = heap_due(&planner->ends, planner->now));) {
        if (ticket->steering && steering_goes_on(ticket)) {
            await_turn(planner, ticket);
            continue;
        }
        Time end = planner->now + overrun_s(planner->now - ticket->booking.placement.start);
        timeline_extend(planner->timeline, &ticket->booking, end);
        ticket_set_timer(ticket, &planner->ends, end);
        if (!ticket->booking.demand->has_begun || ticket->steering) {
            g_queue_push_tail(&overrunning, ticket);
        }
    }
    planner_follow_hosts(planner);
    for (Ticket *ticket; (ticket = g_queue_pop_head(&overrunning));) {
        haste_for_itself(planner, ticket);
        planner->listener.placed(planner->listener.context, ticket, NULL, NULL);
    }
}

/* A slowed job waits for a replan that may want it faster, since a running one is rarely sped up.
 */
static bool waits_for_replan(const Planner *planner, const Placement *placement)
{
    return planner->review.lead_s == 0 &&
           placement->frequency_ghz <
               server_top_ghz(planner->fleet->pools[placement->pool].model) &&
           planner->now < placement->start + REPLAN_WAIT_LIMIT_S && review_is_at_hand(planner);
}

static void launch_due(Planner *planner)
{
    for (Ticket *ticket; (ticket = heap_due(&planner->starts, planner->now));) {
        Booking *booking = &ticket->booking;
        if (waits_for_replan(planner, &booking->placement)) {
            return;
        }
        if (booking->placement.start < planner->now) {
            timeline_release(planner->timeline, booking);
            placement_delay(&booking->placement, planner->now);
            timeline_book(planner->timeline, booking);
        }
        if (timeline_is_overbooked(planner->timeline, booking)) {
            mend_blocked_start(planner, ticket);
        } else if (ticket->steering && steering_review_start(planner, ticket->steering)) {
            continue;
        } else if (ticket->steering && timeline_is_overbooked(planner->timeline, booking)) {
            /* The review has pinned its pool, and left it without hosts. */
            timeline_release(planner->timeline, booking);
            reserve_again(planner, ticket);
        } else {
            planner_launch(planner, ticket);
        }
    }
}

Time planner_decide(Planner *planner)
{
    planner->explained = 0;
    if (planner->now >= planner->tidied_at + SLOT_S) {
        timeline_forget(planner->timeline, planner->now);
        planner->tidied_at = planner->now;
    }
    if (planner->has_restarted) {
        planner->has_restarted = false;
        timeline_pause_starts(planner->timeline, planner->now);
    }
    if (planner->gate) {
        gate_withdraw_heads(planner);
    }
    planner_catch_up(planner);
    if (planner->steps.count > 0) {
        steering_advance(planner);
    }
    /* Jobs that are due go first, so that what they need is settled before others are placed. */
    launch_due(planner);
    for (Ticket *ticket; (ticket = heap_due(&planner->releases, planner->now));) {
        ticket_set_timer(ticket, NULL, 0);
        ticket_enqueue(ticket, &planner->arrivals);
    }
    planner->wakeup = TIME_NEVER;
    (planner->gate ? gate_place_waiting : planner->scheduler->place_waiting)(planner);
    if (planner->steps.count > 0) {
        steering_advance(planner);
    }
    launch_due(planner);
    Time next_start = MAX(heap_first_time(&planner->starts), planner->now + 1);
    next_start = MIN(next_start, heap_first_time(&planner->steps));
    return MIN(MIN(planner->wakeup, heap_first_time(&planner->releases)),
               MIN(next_start, heap_first_time(&planner->ends)));
}

json_t *planner_status(const Planner *planner)
{
    return json_pack("{ss so so}", "scheduler", planner->scheduler->name,
                     "virtual_carbon_tax_per_tonne", number_to_json(planner->budget.tax_per_tonne),
                     "budget", budget_to_json(&planner->budget));
}
