/* A task from the mark on: the launch of its command, its output and its exit. */
#include "datacenter/libvirt/task_private.h"

#include <math.h>

#define OUTPUT_DELAY (250 * G_TIME_SPAN_MILLISECOND)
/* How long output is awaited from children that outlive the command, or before a removal. */
#define DRAIN_TIME (2 * G_TIME_SPAN_SECOND)
#define LAUNCHER_CHECK_INTERVAL (10 * G_TIME_SPAN_SECOND)
#define LONGEST_REST G_TIME_SPAN_MINUTE

static GTimeSpan launch(Task *task)
{
    if (task->launch_sent || gang_is_interrupted(task->gang) ||
        !reporter_may_act(task->gang->reporter)) {
        return task_keep_waiting(task);
    }
    g_autoptr(GError) error = NULL;
    task->launch_sent = guest_command_launch(&task->command, task->domain, &error);
    if (task->launch_sent) {
        return SHORTEST_DELAY;
    }
    return error->domain == SUNWARD_ERROR ? task_retry_or_give_up(task, error)
                                          : task_keep_waiting(task);
}

/* When the guest's uptime was `then_s`, as far as that agrees with what has been seen. */
static Time time_of_uptime(const Task *task, double then_s, double now_s)
{
    double now = (double)g_get_real_time() / G_USEC_PER_SEC;
    return (Time)fmin(fmax(now - (now_s - then_s), (double)task->unchanged_at), now);
}

static bool date_reports(Task *task, GError **error)
{
    const CommandStatus *status = &task->command.status;
    bool new_exit = status->exited && task->exit_time == TIME_NEVER;
    double uptime_s;
    if (task->noted_start && !new_exit) {
        return true;
    }
    if (!guest_read_uptime(task->domain, &uptime_s, error)) {
        return false;
    }
    if (!task->noted_start) {
        task->noted_start = true;
        gang_note_started(task->gang, time_of_uptime(task, status->started_uptime_s, uptime_s));
    }
    if (new_exit) {
        task->exit_time = time_of_uptime(task, status->exited_uptime_s, uptime_s);
    }
    task->waiting_since_us = task->active_at_us = g_get_monotonic_time();
    task->launcher_checked_us = task->active_at_us;
    return true;
}

static bool read_status(Task *task, GError **error)
{
    GuestCommand *command = &task->command;
    Time asked_at = wall_time();
    if (!guest_command_read_status(command, task->domain, error)) {
        return false;
    }
    if (task->noted_start && !command->status.exited &&
        elapsed(task->launcher_checked_us) > LAUNCHER_CHECK_INTERVAL) {
        task->launcher_checked_us = g_get_monotonic_time();
        if (!guest_command_check_launcher(command, task->domain, error)) {
            return false;
        }
    }
    if (command->status.started && !date_reports(task, error)) {
        return false;
    }
    task->unchanged_at = asked_at;
    return true;
}

static GTimeSpan handle_follow_error(Task *task, gint64 begun_us, const GError *error)
{
    if (g_error_matches(error, SUNWARD_ERROR, ERROR_NOT_FOUND) ||
        g_error_matches(error, SUNWARD_ERROR, ERROR_CONFLICT)) {
        return task_give_up(task, OUTCOME_LOST, "the guest lost track of the command: %s",
                            error->message);
    }
    /* Asking a silent guest holds one of its host's few calls for seconds, which others need. */
    task->unanswered += elapsed(begun_us);
    GTimeSpan delay = task_keep_waiting(task);
    return task->phase == PHASE_MARKED ? MAX(delay, MIN(task->unanswered / 2, LONGEST_REST))
                                       : delay;
}

static GTimeSpan note_exit(Task *task)
{
    int exit_code = task->command.status.exit_code;
    g_autofree char *message =
        task->gang->tasks == 1
            ? NULL
            : g_strdup_printf("task %d exited with code %d", task->command.origin.rank, exit_code);
    gang_note_end(task->gang, &(TaskEnd){OUTCOME_EXITED, exit_code, task->exit_time, message});
    return task_enter(task, PHASE_ENDED);
}

GTimeSpan task_follow(Task *task)
{
    const CommandStatus *status = &task->command.status;
    g_autoptr(GError) error = NULL;
    if (!task->domain) {
        return task_give_up_on_dead_vm(task);
    }
    gint64 begun_us = g_get_monotonic_time();
    if (!read_status(task, &error)) {
        return handle_follow_error(task, begun_us, error);
    }
    if (!status->started) {
        return launch(task);
    }
    /* Decided before the output is read, so that the last read sees all of it. */
    bool over = status->exited && (status->drained || elapsed(task->waiting_since_us) > DRAIN_TIME);
    OutputProgress progress =
        guest_command_read_output(&task->command, task->domain, task->gang->reporter, &error);
    if (progress == OUTPUT_FAILED) {
        return handle_follow_error(task, begun_us, error);
    }
    task->unanswered = 0;
    if (progress == OUTPUT_MORE) {
        return 0;
    }
    if (over) {
        return note_exit(task);
    }
    if (progress == OUTPUT_SOME && !status->exited) {
        /* More is likely, but a steady trickle is not worth the shortest delay. */
        gint64 recently_us = g_get_monotonic_time() - OUTPUT_DELAY * BACKOFF_DIVISOR;
        task->active_at_us = MAX(task->active_at_us, recently_us);
    }
    return task_backoff(task);
}

void task_drain(Task *task)
{
    gint64 begun_us = g_get_monotonic_time();
    while (guest_command_read_output(&task->command, task->domain, task->gang->reporter, NULL) ==
               OUTPUT_MORE &&
           elapsed(begun_us) < DRAIN_TIME) {
    }
}
