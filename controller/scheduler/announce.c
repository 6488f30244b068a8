/* Tells the listener of a job's place or its wait, with an explanation, and gives quotes. */
#include "controller/scheduler/gate_private.h"
#include "controller/scheduler/line.h"
#include "controller/scheduler/steering_private.h"
#include "models/explanation.h"

/* Jobs that a replan moves beyond these, or that join a crowd in one turn, are explained without
 * their alternatives. */
#define FULL_EXPLANATIONS 200

static json_t *explain(Planner *planner, Decision decision)
{
    Search search = planner_search(planner);
    const Part *placement = planner->scheduler->parts[PART_PLACEMENT];
    decision.search = &search;
    decision.outlook = planner_outlook(planner);
    decision.scheduler = planner->scheduler->name;
    decision.rule = placement ? placement->rule : NULL;
    return explain_decision(&decision);
}

void planner_announce_move(Planner *planner, Ticket *ticket, int moved_before)
{
    Booking *booking = &ticket->booking;
    Decision decision = {.demand = booking->demand,
                         .chosen = &booking->placement,
                         .with_alternatives = moved_before < FULL_EXPLANATIONS,
                         .is_brief = moved_before >= CROWD_SIZE};
    json_t *explanation = NULL;
    if (planner->listener.explains && decision.is_brief) {
        explanation = explain(planner, decision);
    } else if (planner->listener.explains) {
        timeline_release(planner->timeline, booking);
        explanation = explain(planner, decision);
        timeline_book(planner->timeline, booking);
    }
    planner->listener.placed(planner->listener.context, ticket, NULL, explanation);
}

void planner_book(Planner *planner, Ticket *ticket, const Placement *placement)
{
    Booking *booking = &ticket->booking;
    json_t *explanation = NULL;
    if (planner->listener.explains) {
        bool is_full =
            planner->starts.count < CROWD_SIZE || planner->explained++ < FULL_EXPLANATIONS;
        explanation = explain(planner, (Decision){.demand = booking->demand, placement, is_full});
    }
    timeline_book_at(planner->timeline, booking, placement);
    planner->listener.placed(planner->listener.context, ticket, NULL, explanation);
}

/* The jobs of a batch mostly wait for one reason, so they share its explanation. */
static json_t *shared_wait(Planner *planner, const char *reason)
{
    if (!planner->last_wait || planner->last_wait_at != planner->now ||
        !g_str_equal(reason, json_string_value(json_object_get(planner->last_wait, "summary")))) {
        json_decref(planner->last_wait);
        planner->last_wait =
            explain_wait(planner->fleet, planner->scheduler->name, planner->now, reason);
        planner->last_wait_at = planner->now;
    }
    return json_incref(planner->last_wait);
}

void planner_defer(Planner *planner, Ticket *ticket, GQueue *queue, const char *reason)
{
    ticket->booking.placement = PLACEMENT_NONE;
    booking_drop_hosts(&ticket->booking);
    ticket_enqueue(ticket, queue);
    ticket_set_timer(ticket, NULL, 0);
    json_t *explanation = NULL;
    if (planner->listener.explains) {
        /* The listener adds to a steered job's. */
        explanation = ticket->steering ? explain_wait(planner->fleet, planner->scheduler->name,
                                                      planner->now, reason)
                                       : shared_wait(planner, reason);
    }
    planner->listener.placed(planner->listener.context, ticket, reason, explanation);
}

static json_t *quote_flexible(Planner *planner, Demand *demand, const JobSpec *spec,
                              const Placement *placement)
{
    Job job = {.spec = *spec, .state = JOB_PLANNED};
    Ticket ticket = {{demand_ref(demand), .placement = *placement}, .job = &job};
    g_autoptr(GArray) runs = steering_rehearse(planner, &ticket);
    Placement whole = ticket_placement(&ticket);
    json_t *explanation =
        explain(planner, (Decision){.demand = ticket.booking.demand, &whole, true, .runs = runs});
    ticket_explain_size(&ticket, explanation);
    if (runs) {
        steering_explain_legs(ticket.steering, explanation);
    }
    ticket_clear(&ticket);
    return explanation;
}

json_t *planner_quote(Planner *planner, Demand *demand, const JobSpec *spec)
{
    planner_follow_hosts(planner);
    Search search = planner_search(planner);
    Option option;
    bool found = planner->scheduler->parts[PART_PLACEMENT] ? line_quote(planner, demand, &option)
                                                           : search_best(&search, demand, &option);
    const char *wait = NULL;
    if (demand->release - RELEASE_LEAD_S > planner->now) {
        wait = REASON_TOO_EARLY;
    } else if (found && planner->gate) {
        wait = gate_would_hold(planner, demand, &option.placement);
    } else if (found && (planner->line.length > 0
                             ? option.placement.start > planner->now
                             : reserve_is_deferred(planner, demand, &option.placement))) {
        wait = REASON_QUEUE;
    }
    if (wait) {
        return explain_wait(planner->fleet, planner->scheduler->name, planner->now, wait);
    }
    return explanation_unpack(
        found && job_is_flexible(spec)
            ? quote_flexible(planner, demand, spec, &option.placement)
            : explain(planner,
                      (Decision){.demand = demand, found ? &option.placement : NULL, true}));
}
