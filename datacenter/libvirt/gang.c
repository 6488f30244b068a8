#include "datacenter/libvirt/gang.h"

#include "datacenter/libvirt/workers.h"

void gang_init(Gang *gang, const Job *job, bool inherited, Reporter *reporter)
{
    *gang = (Gang){
        .job_id = job->id,
        .attempt = job->attempt.number,
        .reporter = reporter,
        .has_outputs = job_file_count(job->spec.data, DIRECTION_OUTPUT) > 0,
        .inherited = inherited,
        .touched = inherited,
    };
    for (int share = 0; share < job->attempt.share_count; share++) {
        gang->tasks += job->attempt.shares[share].tasks;
    }
    g_mutex_init(&gang->lock);
}

void gang_clear(Gang *gang)
{
    g_mutex_clear(&gang->lock);
}

void gang_interrupt(Gang *gang)
{
    g_atomic_int_set(&gang->interrupted, true);
}

bool gang_is_interrupted(const Gang *gang)
{
    return g_atomic_int_get(&gang->interrupted);
}

bool gang_allows_creation(Gang *gang)
{
    LOCK_UNTIL_RETURN(&gang->lock);
    gang->touched = true;
    return !gang_is_interrupted(gang);
}

void gang_report(const Gang *gang, Event event)
{
    event.job_id = gang->job_id;
    event.attempt = gang->attempt;
    reporter_event(gang->reporter, &event);
}

void gang_wake(const Gang *gang)
{
    gang->wake(gang->wake_context);
}

static void report_start(Gang *gang)
{
    if (!gang->reported_start && !gang->settled) {
        gang->reported_start = true;
        gang_report(gang, (Event){.kind = EVENT_ATTEMPT_STARTED, .time = gang->last_start});
    }
}

static void settle(Gang *gang, const TaskEnd *end)
{
    if (gang->settled) {
        return;
    }
    /* One task can fail before another is seen to start. */
    if (end->outcome == OUTCOME_EXITED) {
        report_start(gang);
    }
    gang->settled = true;
    gang_interrupt(gang);
    gang_report(gang, (Event){.kind = EVENT_ATTEMPT_EXITED,
                              .time = MAX(end->time, gang->last_start),
                              .outcome = end->outcome,
                              .exit_code = end->exit_code,
                              .message = end->message});
}

void gang_note_unreachable(Gang *gang, const char *host_name)
{
    LOCK_UNTIL_RETURN(&gang->lock);
    if (!gang->touched) {
        g_autofree char *message = g_strdup_printf("host %s cannot be reached", host_name);
        Time now = wall_time();
        settle(gang, &(TaskEnd){.outcome = OUTCOME_UNREACHABLE, .time = now, .message = message});
    }
}

void gang_note_ready(Gang *gang)
{
    LOCK_UNTIL_RETURN(&gang->lock);
    gang->ready_count++;
}

bool gang_is_ready(Gang *gang)
{
    LOCK_UNTIL_RETURN(&gang->lock);
    return gang->ready_count == gang->tasks;
}

void gang_note_started(Gang *gang, Time time)
{
    LOCK_UNTIL_RETURN(&gang->lock);
    gang->last_start = MAX(gang->last_start, time);
    if (++gang->started_count == gang->tasks) {
        report_start(gang);
    }
}

void gang_note_end(Gang *gang, const TaskEnd *end)
{
    LOCK_UNTIL_RETURN(&gang->lock);
    if (end->outcome != OUTCOME_EXITED || end->exit_code != 0) {
        settle(gang, end);
        return;
    }
    gang->last_exit = MAX(gang->last_exit, end->time);
    if (++gang->succeeded_count < gang->tasks || gang->settled) {
        return;
    }
    if (gang->has_outputs) {
        gang->in_epilog = true;
        gang_report(gang, (Event){.kind = EVENT_EPILOG_BEGAN, .time = gang->last_exit});
        gang_wake(gang);
    } else {
        settle(gang, &(TaskEnd){.outcome = OUTCOME_EXITED, .time = gang->last_exit});
    }
}

bool gang_is_in_epilog(Gang *gang)
{
    LOCK_UNTIL_RETURN(&gang->lock);
    return gang->in_epilog && !gang->settled;
}

void gang_note_outputs_returned(Gang *gang)
{
    LOCK_UNTIL_RETURN(&gang->lock);
    settle(gang, &(TaskEnd){.outcome = OUTCOME_EXITED, .time = wall_time()});
}
