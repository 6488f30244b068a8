#include "controller/core/core_private.h"

#include <math.h>

#include "controller/scheduler/steering.h"
#include "models/compare.h"
#include "models/slurm.h"

/* Placing a job again is safe while its command never began, but must not go on for ever. */
#define ATTEMPT_LIMIT 20

#define LATE_REPORT_GRACE_S 5

static const struct {
    JobState state;
    const char *reason;
} endings[] = {
    [OUTCOME_EXITED] = {JOB_FAILED, "Its command failed."},
    [OUTCOME_CANCELLED] = {JOB_CANCELLED, "It was cancelled."},
    [OUTCOME_TIME_LIMIT] = {JOB_FAILED, "It reached its time limit."},
    [OUTCOME_BOOT_FAILED] = {JOB_FAILED, "Its VM did not boot."},
    [OUTCOME_LOST] = {JOB_FAILED, "Its VM was lost."},
    [OUTCOME_UNREACHABLE] = {JOB_FAILED, "Its hosts could not be reached."},
    [OUTCOME_STAGING_FAILED] = {JOB_FAILED, "One of its files could not be moved."},
};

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

void lifecycle_claim_hosts(Core *core, const Attempt *attempt, int change)
{
    for (int i = 0; i < attempt->share_count; i++) {
        power_claim(core, attempt->shares[i].host, change);
    }
}

PowerState lifecycle_hosts_power(const Core *core, const Attempt *attempt)
{
    PowerState power = POWER_ON;
    for (int i = 0; i < attempt->share_count; i++) {
        power = MAX(power, core->vms.hosts[attempt->shares[i].host].record.power);
    }
    return power;
}

/* Takes the attempt's hosts. False if its start has to wait for them. */
static bool occupy(Core *core, OpenJob *open)
{
    Job *job = open->job;
    lifecycle_claim_hosts(core, &job->attempt, 1);
    if (job_is_on_slurm(core->fleet, job)) {
        clusters_occupy(core, open);
    } else {
        open->account = ledger_open(core->ledger, job);
    }
    open->is_held = lifecycle_hosts_power(core, &job->attempt) != POWER_ON;
    if (open->is_held) {
        g_ptr_array_add(core->held, open);
    }
    return !open->is_held;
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
    Core *core = context;
    OpenJob *open = ticket->owner;
    Job *job = open->job;
    const Booking *booking = &ticket->booking;
    g_free(job->attempt.shares);
    job->state = JOB_RUNNING;
    job->placement = booking->placement;
    job->attempt = (Attempt){
        .number = job->attempt.number + 1,
        .shares = g_memdup2(booking->shares, booking->share_count * sizeof(Share)),
        .share_count = booking->share_count,
        .launched = core->now,
        .ready = core->now,
        .started = TIME_NEVER,
        .exited = TIME_NEVER,
        .ended = TIME_NEVER,
    };
    if (ticket->steering || job->course) {
        courses_launch(core, open);
    }
    plan_wake(core, open);
    lifecycle_record(core, open);
    if (occupy(core, open)) {
        lifecycle_command(core, COMMAND_START, job);
    }
}

PlannerListener lifecycle_listener(Core *core, bool explains)
{
    return (PlannerListener){on_placed, on_launch, core, explains, courses_steer};
}

/* The limit counts only while the driver has confirmed that the command runs. If it has passed by
 * then, as after a restart, the driver gets a moment to report an exit that came first. */
void lifecycle_arm_time_limit(Core *core, OpenJob *open)
{
    const Job *job = open->job;
    Time since = job->course ? job->course->since : job->attempt.started;
    if (!isnan(job->spec.time_limit_s) && !open->time_limit.position && since != TIME_NEVER &&
        !job->attempt.epilog_began) {
        Time limit = job_time_of_work(core->fleet, job, since, job->spec.time_limit_s);
        heap_set(&core->time_limits, &open->time_limit,
                 limit > core->now ? limit : core->now + LATE_REPORT_GRACE_S);
    }
}

static void note_start(Core *core, OpenJob *open, const Event *event)
{
    Job *job = open->job;
    if (job->attempt.started == TIME_NEVER) {
        job->attempt.started = CLAMP(event->time, job->attempt.launched, core->now);
        if (job->course) {
            job->course->since = job->attempt.started;
            planner_note_change(core->planner, &open->ticket, false);
        }
        lifecycle_record(core, open);
    }
    if (job_is_on_slurm(core->fleet, job)) {
        clusters_note_start(core, open, event);
    }
    lifecycle_arm_time_limit(core, open);
}

void lifecycle_note_command_end(Core *core, OpenJob *open)
{
    if (open->job->course) {
        course_take_back_work(open->job->course, attempt_command_end(&open->job->attempt));
    }
    if (open->account) {
        ledger_refund(core->ledger, open->account);
    }
}

void lifecycle_settle(Core *core, OpenJob *open, const Event *event)
{
    Attempt *attempt = &open->job->attempt;
    if (attempt->outcome != OUTCOME_NONE) {
        return;
    }
    Time earliest = attempt->started == TIME_NEVER ? attempt->launched : attempt->started;
    attempt->outcome = event->outcome;
    attempt->exit_code = event->exit_code;
    attempt->exited = CLAMP(event->time, earliest, core->now);
    if (event->outcome != OUTCOME_EXITED || event->exit_code != 0) {
        replace_text(&open->job->reason,
                     event->message ? event->message : endings[event->outcome].reason);
    }
    heap_remove(&core->time_limits, &open->time_limit);
    if (event->outcome == OUTCOME_EXITED) {
        lifecycle_note_command_end(core, open);
    }
    if (open->tab) {
        clusters_settle(core, open);
    }
    if (open->job->course) {
        courses_settle(core, open);
    }
    lifecycle_record(core, open);
    if (!open->is_held) {
        lifecycle_command(core, COMMAND_STOP, open->job);
    }
}

static void end_attempt(Core *core, OpenJob *open)
{
    Job *job = open->job;
    Attempt *attempt = &job->attempt;
    attempt->ended = MAX(core->now, attempt->exited);
    if (open->ticket.booking.running) {
        lifecycle_claim_hosts(core, attempt, -1);
    }
    if (open->account) {
        ledger_close(core->ledger, g_steal_pointer(&open->account));
    }
    bool never_began = attempt->outcome == OUTCOME_UNREACHABLE;
    bool runs_again = never_began ? attempt->number < ATTEMPT_LIMIT : losses_allow_retry(core, job);
    if (job->course) {
        courses_end_attempt(core, open);
    }
    planner_remove(core->planner, &open->ticket);
    if (attempt->outcome == OUTCOME_EXITED && attempt->started != TIME_NEVER &&
        job->placement.pool != NO_INDEX) {
        planner_note_end(core->planner, open->ticket.booking.demand,
                         job->course ? floor(job->course->done_s)
                                     : (double)job_unstretched_s(core->fleet, job,
                                                                 attempt_command_end(attempt) -
                                                                     attempt->started));
    }
    lifecycle_record(core, open);
    if ((never_began || runs_again) && open->cancel_wanted) {
        job->state = JOB_CANCELLED;
    } else if (runs_again) {
        losses_start_over(core, job);
        job->state = JOB_QUEUED;
        job->placement = PLACEMENT_NONE;
        g_ptr_array_add(core->retries, open);
    } else if (attempt->outcome == OUTCOME_EXITED && attempt->exit_code == 0) {
        job->state = JOB_SUCCEEDED;
        habits_observe_job(&core->habits, core->fleet, job);
    } else {
        job->state = endings[attempt->outcome].state;
    }
}

/* No driver has heard of a held attempt, so it ends at once. */
static void give_up(Core *core, OpenJob *open, Outcome outcome, const char *message)
{
    lifecycle_settle(core, open,
                     &(Event){.outcome = outcome, .time = core->now, .message = message});
    open->is_held = false;
    g_ptr_array_remove(core->held, open);
    end_attempt(core, open);
}

void lifecycle_follow_wake(Core *core)
{
    courses_follow_wake(core);
    for (guint i = 0; i < core->held->len;) {
        OpenJob *open = core->held->pdata[i];
        PowerState power = lifecycle_hosts_power(core, &open->job->attempt);
        if (power == POWER_WAKE_FAILED) {
            give_up(core, open, OUTCOME_UNREACHABLE, "One of its hosts did not wake.");
        } else if (power == POWER_ON) {
            open->is_held = false;
            g_ptr_array_remove_index(core->held, i);
            open->job->attempt.ready = core->now;
            lifecycle_record(core, open);
            lifecycle_command(core, COMMAND_START, open->job);
        } else {
            i++;
        }
    }
}

void lifecycle_cancel(Core *core, OpenJob *open)
{
    Job *job = open->job;
    open->cancel_wanted = true;
    if (open->is_held) {
        give_up(core, open, OUTCOME_CANCELLED, NULL);
        return;
    }
    if (job_state_has_attempt(job->state)) {
        lifecycle_settle(core, open, &(Event){.outcome = OUTCOME_CANCELLED, .time = core->now});
        return;
    }
    planner_remove(core->planner, &open->ticket);
    g_ptr_array_remove(core->retries, open);
    job->state = JOB_CANCELLED;
    job->placement = PLACEMENT_NONE;
    replace_text(&job->reason, endings[OUTCOME_CANCELLED].reason);
    plan_wake(core, open);
    lifecycle_record(core, open);
}

void lifecycle_attempt_event(Core *core, OpenJob *open, const Event *event)
{
    Attempt *attempt = &open->job->attempt;
    if (!job_state_has_attempt(open->job->state) || event->attempt != attempt->number) {
        return;
    }
    attempt->measured_j = MAX(attempt->measured_j, event->energy_j);
    if (recovery_defers(core, open, event)) {
        return;
    }
    bool should_run = attempt->outcome == OUTCOME_NONE;
    if (event->kind == EVENT_ATTEMPT_STARTED && should_run) {
        note_start(core, open, event);
    } else if (event->kind == EVENT_ATTEMPT_PENDING && should_run) {
        clusters_note_pending(core, open, event->message);
    } else if (event->kind == EVENT_EPILOG_BEGAN && should_run) {
        transfers_begin_epilog(core, open, event->time);
    } else if (event->kind == EVENT_TRANSFER_ENDED) {
        transfers_note(core, open->job, &event->transfer);
    } else if (event->kind == EVENT_ATTEMPT_CHANGED && should_run) {
        courses_note_change(core, open, event);
    } else if (event->kind == EVENT_ATTEMPT_EXITED) {
        lifecycle_settle(core, open, event);
    } else if (event->kind == EVENT_ATTEMPT_GONE && !should_run) {
        end_attempt(core, open);
    }
}

void lifecycle_enforce_time_limits(Core *core)
{
    for (OpenJob *open; (open = heap_due(&core->time_limits, core->now));) {
        lifecycle_settle(core, open, &(Event){.outcome = OUTCOME_TIME_LIMIT, .time = core->now});
    }
}

static bool hosts_are_unchanged(const Fleet *fleet, const Job *job)
{
    const Attempt *attempt = &job->attempt;
    bool is_whole = job->placement.pool != NO_INDEX && attempt->share_count > 0;
    for (int i = 0; is_whole && i < attempt->share_count; i++) {
        int host = attempt->shares[i].host;
        is_whole = host != NO_INDEX && fleet->hosts[host].pool == job->placement.pool;
    }
    for (int i = 0; is_whole && job->course && i < job->course->origin_count; i++) {
        is_whole = job->course->origin[i].host != NO_INDEX;
    }
    return is_whole;
}

/* An outcome that is stored stands, or a job that has succeeded could run again. */
static void end_without_hosts(Core *core, OpenJob *open)
{
    Job *job = open->job;
    if (job->attempt.outcome == OUTCOME_NONE) {
        job->attempt.outcome = OUTCOME_LOST;
        job->attempt.exited = MAX(core->now, job->attempt.launched);
        replace_text(&job->reason,
                     "Its host was removed from the fleet or changed while it ran, so Sunward "
                     "no longer follows its VM.");
    }
    if (job->course) {
        job->course->forgone_count = 0; /* no retry: its other hosts have not confirmed the stop */
    }
    end_attempt(core, open);
}

static void restore_running(Core *core, OpenJob *open)
{
    Job *job = open->job;
    const Attempt *attempt = &job->attempt;
    if (!hosts_are_unchanged(core->fleet, job)) {
        end_without_hosts(core, open);
        return;
    }
    Time held_since = job->course ? job->course->held_since : attempt->launched;
    ledger_set_time(core->ledger, held_since);
    if (job->state == JOB_RUNNING && lifecycle_hosts_power(core, attempt) == POWER_ON) {
        recovery_expect(core, open);
    }
    core_pass_time(core, held_since);
    open->ticket.booking.running = true;
    booking_set_hosts(&open->ticket.booking, attempt->shares, attempt->share_count);
    planner_add(core->planner, &open->ticket);
    if (job->course && attempt->started != TIME_NEVER && !job_is_on_slurm(core->fleet, job)) {
        courses_restore(core, open);
    } else if (occupy(core, open)) {
        lifecycle_command(core, attempt->outcome == OUTCOME_NONE ? COMMAND_START : COMMAND_STOP,
                          job);
    }
}

void lifecycle_restore(Core *core, Job *job)
{
    if (job_state_has_attempt(job->state)) {
        restore_running(core, track(core, job));
    } else {
        plan_wake(core, lifecycle_open(core, job));
    }
}
