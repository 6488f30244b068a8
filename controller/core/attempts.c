/* An attempt, from its launch until its hosts are free and the job is over or placed again. */
#include "controller/core/core_private.h"

#include <math.h>

#include "controller/scheduler/steering.h"
#include "models/slurm.h"

/* Placing a job again is safe while its command never began, but must not go on for ever. */
#define ATTEMPT_LIMIT 20

#define LATE_REPORT_GRACE_S 5

static const struct {
    JobState state;
    const char *reason;
} endings[] = {
    [OUTCOME_EXITED] = {JOB_FAILED, "Its command failed."},
    [OUTCOME_CANCELLED] = {JOB_CANCELLED, REASON_CANCELLED},
    [OUTCOME_TIME_LIMIT] = {JOB_FAILED, "It reached its time limit."},
    [OUTCOME_BOOT_FAILED] = {JOB_FAILED, "Its VM did not boot."},
    [OUTCOME_LOST] = {JOB_FAILED, "Its VM was lost."},
    [OUTCOME_UNREACHABLE] = {JOB_FAILED, "Its hosts could not be reached."},
    [OUTCOME_STAGING_FAILED] = {JOB_FAILED, "One of its files could not be moved."},
};

void attempts_claim_hosts(Core *core, const Attempt *attempt, int change)
{
    for (int i = 0; i < attempt->share_count; i++) {
        power_claim(core, attempt->shares[i].host, change);
    }
}

PowerState attempts_hosts_power(const Core *core, const Attempt *attempt)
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
    attempts_claim_hosts(core, &job->attempt, 1);
    if (job_is_on_slurm(core->fleet, job)) {
        clusters_occupy(core, open);
    } else {
        open->account = ledger_open(core->ledger, job);
    }
    open->is_held = attempts_hosts_power(core, &job->attempt) != POWER_ON;
    if (open->is_held) {
        g_ptr_array_add(core->held, open);
    }
    return !open->is_held;
}

void attempts_launch(Core *core, OpenJob *open)
{
    Job *job = open->job;
    const Booking *booking = &open->ticket.booking;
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
    if (open->ticket.steering || job->course) {
        courses_launch(core, open);
    }
    lifecycle_record(core, open);
    if (occupy(core, open)) {
        lifecycle_command(core, COMMAND_START, job);
    }
}

/* The limit counts only while the driver has confirmed that the command runs. If it has passed by
 * then, as after a restart, the driver gets a moment to report an exit that came first. */
void attempts_arm_time_limit(Core *core, OpenJob *open)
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
    attempts_arm_time_limit(core, open);
}

void attempts_note_command_end(Core *core, OpenJob *open)
{
    if (open->job->course) {
        course_take_back_work(open->job->course, attempt_command_end(&open->job->attempt));
    }
    if (open->account) {
        ledger_refund(core->ledger, open->account);
    }
}

void attempts_settle(Core *core, OpenJob *open, const Event *event)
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
        attempts_note_command_end(core, open);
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
        attempts_claim_hosts(core, attempt, -1);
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
    attempts_settle(core, open,
                    &(Event){.outcome = outcome, .time = core->now, .message = message});
    open->is_held = false;
    g_ptr_array_remove(core->held, open);
    end_attempt(core, open);
}

void attempts_follow_wake(Core *core)
{
    courses_follow_wake(core);
    for (guint i = 0; i < core->held->len;) {
        OpenJob *open = core->held->pdata[i];
        PowerState power = attempts_hosts_power(core, &open->job->attempt);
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

void attempts_cancel(Core *core, OpenJob *open)
{
    if (open->is_held) {
        give_up(core, open, OUTCOME_CANCELLED, NULL);
    } else {
        attempts_settle(core, open, &(Event){.outcome = OUTCOME_CANCELLED, .time = core->now});
    }
}

void attempts_handle(Core *core, OpenJob *open, const Event *event)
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
        attempts_settle(core, open, event);
    } else if (event->kind == EVENT_ATTEMPT_GONE && !should_run) {
        end_attempt(core, open);
    }
}

void attempts_enforce_time_limits(Core *core)
{
    for (OpenJob *open; (open = heap_due(&core->time_limits, core->now));) {
        attempts_settle(core, open, &(Event){.outcome = OUTCOME_TIME_LIMIT, .time = core->now});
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

void attempts_restore(Core *core, OpenJob *open)
{
    Job *job = open->job;
    const Attempt *attempt = &job->attempt;
    if (!hosts_are_unchanged(core->fleet, job)) {
        end_without_hosts(core, open);
        return;
    }
    Time held_since = job->course ? job->course->held_since : attempt->launched;
    ledger_set_time(core->ledger, held_since);
    if (job->state == JOB_RUNNING && attempts_hosts_power(core, attempt) == POWER_ON) {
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
