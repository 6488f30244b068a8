/* The open jobs, and what the planner says of them while they wait. */
#include "controller/core/core_private.h"

#include "controller/scheduler/steering.h"
#include "models/compare.h"

void lifecycle_record(Core *core, OpenJob *open)
{
    core->vms.view.is_stale = true;
    if (!open->in_output) {
        open->in_output = true;
        g_ptr_array_add(core->changed, open);
        g_ptr_array_add(core->output.jobs, open->job);
    }
}

void lifecycle_command(Core *core, CommandKind kind, const Job *job)
{
    Command entry = {.kind = kind, .job = job};
    g_array_append_val(core->output.commands, entry);
}

Demand *lifecycle_demand(Core *core, const Job *job)
{
    Demand *demand = habits_demand(&core->habits, core->fleet, job->id, &job->spec, job->submitted);
    transfers_estimate(core, demand, &job->spec);
    return demand;
}

static OpenJob *track(Core *core, Job *job)
{
    OpenJob *open = g_new(OpenJob, 1);
    *open = (OpenJob){
        .job = job,
        .ticket.owner = open,
        .ticket.spec = &job->spec,
        .ticket.job = job,
        .ticket.booking.demand = lifecycle_demand(core, job),
        .ticket.booking.placement = job->placement,
        .time_limit = {.order = job->id, .owner = open},
        .wake_ahead = {.order = job->id, .owner = open},
    };
    g_hash_table_insert(core->jobs, &job->id, open);
    if (job->step) {
        steps_enter(core, job);
    }
    return open;
}

void open_job_free(void *data)
{
    OpenJob *open = data;
    ticket_clear(&open->ticket);
    departure_free(open->departure);
    g_free(open->tab);
    job_free(open->job);
    g_free(open);
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE((*(OpenJob *const *)a)->job->id, (*(OpenJob *const *)b)->job->id);
}

GPtrArray *lifecycle_select(const Core *core, bool (*is_wanted)(const Core *, const OpenJob *))
{
    GPtrArray *selected = g_ptr_array_new();
    GHashTableIter jobs;
    g_hash_table_iter_init(&jobs, core->jobs);
    for (void *open; g_hash_table_iter_next(&jobs, NULL, &open);) {
        if (is_wanted(core, open)) {
            g_ptr_array_add(selected, open);
        }
    }
    g_ptr_array_sort(selected, compare_ids);
    return selected;
}

OpenJob *lifecycle_open(Core *core, Job *job)
{
    OpenJob *open = track(core, job);
    if (!job->step || job->step->progress == STEP_RELEASED) {
        planner_add(core->planner, &open->ticket);
    }
    return open;
}

static void plan_wake(Core *core, OpenJob *open)
{
    const Placement *placement = &open->job->placement;
    const Pool *pool = open->job->state == JOB_PLANNED && placement->pool != NO_INDEX
                           ? &core->fleet->pools[placement->pool]
                           : NULL;
    if (pool && pool->sleeps && pool->model->wake_s > 0) {
        heap_set(&core->wakes_ahead, &open->wake_ahead, placement->start - pool->model->wake_s);
    } else {
        heap_remove(&core->wakes_ahead, &open->wake_ahead);
    }
}

Time lifecycle_wake_ahead(Core *core)
{
    for (OpenJob *open; (open = heap_due(&core->wakes_ahead, core->now));) {
        heap_remove(&core->wakes_ahead, &open->wake_ahead);
        const Booking *booking = &open->ticket.booking;
        if (booking->share_count == 0) {
            /* Asking for the claims gives every planned job its hosts. */
            g_autofree Amount *claims = g_new(Amount, core->fleet->host_count);
            planner_job_claims(core->planner, claims);
        }
        for (int i = 0; open->job->state == JOB_PLANNED && i < booking->share_count; i++) {
            power_need(core, booking->shares[i].host, booking->placement.start + 1);
        }
    }
    return heap_first_time(&core->wakes_ahead);
}

static void note_planned_hosts(Job *job, const Booking *booking)
{
    g_free(job->planned_shares);
    job->planned_shares = g_memdup2(booking->shares, booking->share_count * sizeof(Share));
    job->planned_share_count = booking->share_count;
}

static void on_placed(void *context, Ticket *ticket, const char *reason, json_t *explanation)
{
    OpenJob *open = ticket->owner;
    Job *job = open->job;
    job->placement = ticket->steering ? ticket_placement(ticket) : ticket->booking.placement;
    if (explanation && ticket->steering) {
        ticket_explain_size(ticket, explanation);
    }
    if (!job_state_has_attempt(job->state)) {
        job->state = job->placement.pool == NO_INDEX ? JOB_QUEUED : JOB_PLANNED;
        replace_text(&job->reason, reason);
        note_planned_hosts(job, &ticket->booking);
    }
    if (explanation) {
        json_decref(job->explanation);
        job->explanation = explanation;
    }
    plan_wake(context, open);
    lifecycle_record(context, open);
}

static void on_launch(void *context, Ticket *ticket)
{
    attempts_launch(context, ticket->owner);
    plan_wake(context, ticket->owner);
}

PlannerListener lifecycle_listener(Core *core, bool explains)
{
    return (PlannerListener){on_placed, on_launch, core, explains, courses_steer};
}

void lifecycle_cancel(Core *core, OpenJob *open)
{
    Job *job = open->job;
    open->cancel_wanted = true;
    if (job_state_has_attempt(job->state)) {
        attempts_cancel(core, open);
        return;
    }
    planner_remove(core->planner, &open->ticket);
    g_ptr_array_remove(core->retries, open);
    job->state = JOB_CANCELLED;
    job->placement = PLACEMENT_NONE;
    replace_text(&job->reason, REASON_CANCELLED);
    plan_wake(core, open);
    lifecycle_record(core, open);
}

void lifecycle_restore(Core *core, Job *job)
{
    if (job_state_has_attempt(job->state)) {
        attempts_restore(core, track(core, job));
    } else {
        plan_wake(core, lifecycle_open(core, job));
    }
}
