/* A driver by the contract of models/driver.h. It keeps trying while a host is silent, and a new
 * one knows only what it is told again. */
#include "tests/faults/trial.h"

#define LONGEST_BOOT_S 40
#define LONGEST_CHANGE_S 90
#define LONGEST_REMOVAL_S 10

static const char *const command_names[] = {
    [COMMAND_START] = "start",     [COMMAND_STOP] = "stop",   [COMMAND_SAVE] = "save",
    [COMMAND_RESUME] = "resume",   [COMMAND_MOVE] = "move",   [COMMAND_THROTTLE] = "throttle",
    [COMMAND_MIGRATE] = "migrate", [COMMAND_ABORT] = "abort", [COMMAND_SLEEP] = "sleep",
    [COMMAND_WAKE] = "wake",
};

static Run *find_or_add(Trial *trial, const Job *job)
{
    Run *run = run_find(trial, job->id, job->attempt.number);
    if (!run) {
        run = g_new(Run, 1);
        *run = (Run){&trial->jobs[job->id], job->attempt.number, .task_count = job_tasks(job)};
        g_ptr_array_add(trial->runs, run);
    }
    return run;
}

static Hosts forgone_hosts(const Job *job)
{
    Hosts hosts = 0;
    for (int i = 0; job->course && i < job->course->forgone_count; i++) {
        hosts |= 1U << job->course->forgone[i].host;
    }
    return hosts;
}

static void order_attempt(Trial *trial, CommandKind kind, const Job *job)
{
    Run *run = find_or_add(trial, job);
    Order *order = &run->order;
    if (!order->follows && kind == COMMAND_THROTTLE) {
        return;
    }
    if (!order->follows) {
        order->follows = true;
        order->is_inherited = job->attempt.launched <= trial->driver_made;
    }
    trial->tallies[TALLY_THROTTLES] += kind == COMMAND_THROTTLE;
    order->cores = job_task_cores(job);
    order->frequency_ghz = job->placement.frequency_ghz;
    if (kind != COMMAND_THROTTLE) {
        tasks_of(job->attempt.shares, job->attempt.share_count, order->tasks);
    }
    if (kind == COMMAND_STOP) {
        order->stop_at =
            order->stops ? order->stop_at : trial->now + draw(trial, 0, LONGEST_REMOVAL_S);
        order->stops = true;
        order->forgone |= forgone_hosts(job);
        order->origin = 0;
        for (int i = 0; job->course && i < job->course->origin_count; i++) {
            order->origin |= 1U << job->course->origin[i].host;
        }
    } else if (kind != COMMAND_START && kind != COMMAND_THROTTLE) {
        order->change = job->course->change;
        order->change_number = job->course->change_number;
    }
}

void driver_carry_out(Trial *trial, const Command *command)
{
    const char *name = command_names[command->kind];
    const Migration *migration = command->migration;
    if (command->job) {
        TRACE(trial, "  sent: %s job %" PRId64 ".%d", name, command->job->id,
              command->job->attempt.number);
        order_attempt(trial, command->kind, command->job);
    } else if (migration) {
        TRACE(trial, "  sent: %s %d, %s to %s", name, migration->id, migration->vm,
              host_name(trial, migration->to));
        web_vms_order(trial, migration, command->kind == COMMAND_ABORT);
    } else {
        TRACE(trial, "  sent: %s %s", name, host_name(trial, command->host));
        machines_set_power(trial, command->host, command->kind == COMMAND_WAKE);
    }
}

static void report(Trial *trial, const Run *run, Event event)
{
    event.job_id = run->job->id;
    event.attempt = run->number;
    mail_send(trial, event);
}

static void report_transfer(Trial *trial, const Run *run, Direction direction)
{
    if (job_file_count(run->job->spec.data, direction) > 0) {
        double size_bytes = job_file(run->job->spec.data, direction, 0)->size_bytes;
        Transfer transfer = {direction, 0, (int64_t)size_bytes, draw(trial, 5, 200)};
        report(trial, run, (Event){EVENT_TRANSFER_ENDED, .transfer = transfer});
    }
}

static void remove_from(Trial *trial, Run *run, Hosts hosts)
{
    if (run_hosts(run) & hosts || run->phase == PHASE_ABSENT) {
        run_end(trial, run, OUTCOME_CANCELLED);
        run_leave(run, hosts);
    }
}

static Time pursue_stop(Trial *trial, Run *run, Hosts answering)
{
    Order *order = &run->order;
    if (order->stop_at > trial->now) {
        return order->stop_at;
    }
    remove_from(trial, run, answering);
    order->cleared |= answering;
    if (!((hosts_of(order->tasks) | order->origin) & ~order->cleared & ~order->forgone)) {
        run->is_abandoned |= order->forgone != 0;
        *order = (Order){0};
        report(trial, run, (Event){.kind = EVENT_ATTEMPT_GONE});
    }
    return TIME_NEVER;
}

static void boot(Trial *trial, Run *run)
{
    run->phase = PHASE_BOOTING;
    run->phase_ends = trial->now + draw(trial, 1, LONGEST_BOOT_S);
    memcpy(run->tasks, run->order.tasks, sizeof run->tasks);
}

static void begin_command(Trial *trial, Run *run)
{
    if (goes_wrong(trial, trial->odds.failure / 8)) {
        run_end(trial, run, run->job->spec.data ? OUTCOME_STAGING_FAILED : OUTCOME_BOOT_FAILED);
        return;
    }
    report_transfer(trial, run, DIRECTION_INPUT);
    run->phase = PHASE_COMPUTING;
    run->has_begun = run->has_tasks_running = true;
    run->started = trial_clock(trial);
}

static void begin_change(Trial *trial, Run *run)
{
    const Order *order = &run->order;
    REQUIRE(trial,
            run->change == CHANGE_NONE && run->has_begun &&
                (order->change == CHANGE_RESUME) == (run->phase == PHASE_SAVED),
            "contract: job %" PRId64 " is not ready for change %d", run->job->id,
            order->change_number);
    run->change = order->change;
    run->change_number = order->change_number;
    run->change_fails = goes_wrong(trial, trial->odds.failure);
    run->phase_ends = trial->now + draw(trial, 1, LONGEST_CHANGE_S);
    run->is_on_disk = false;
    if (run->change == CHANGE_MOVE) {
        memcpy(run->arriving, order->tasks, sizeof run->arriving);
    }
}

static void act(Trial *trial, Run *run)
{
    const Order *order = &run->order;
    run->cores = order->cores;
    run->frequency_ghz = order->frequency_ghz;
    if (run->phase == PHASE_ABSENT) {
        boot(trial, run);
    } else if (run->phase == PHASE_BOOTING && run->phase_ends <= trial->now) {
        begin_command(trial, run);
    } else if (run->phase == PHASE_EPILOG && run->phase_ends <= trial->now && order->told_epilog) {
        report_transfer(trial, run, DIRECTION_OUTPUT);
        run_end(trial, run, OUTCOME_EXITED);
    } else if (run->phase < PHASE_EPILOG && order->change_number > run->change_number) {
        begin_change(trial, run);
    }
}

static void tell(Trial *trial, Run *run)
{
    Order *order = &run->order;
    if (run->has_begun && !order->told_start && run->outcome != OUTCOME_LOST) {
        order->told_start = true;
        report(trial, run, (Event){EVENT_ATTEMPT_STARTED, .time = run->started});
    }
    if (order->change_number == run->change_number && order->told_change < run->change_number &&
        run->change == CHANGE_NONE && run->outcome != OUTCOME_LOST) {
        order->told_change = run->change_number;
        report(trial, run,
               (Event){EVENT_ATTEMPT_CHANGED, .time = run->changed, .change = run->change_number,
                       .failed = run->change_fails});
        tasks_of(NULL, 0, order->tasks); /* from here on it follows the tasks where they are */
    }
    if (run->phase == PHASE_EPILOG && !order->told_epilog) {
        order->told_epilog = true;
        run->phase_ends = MAX(run->phase_ends, trial->now + 1);
        report(trial, run, (Event){EVENT_EPILOG_BEGAN, .time = run->command_ended});
    }
    if (run->phase == PHASE_OVER && !order->told_exit) {
        order->told_exit = true;
        Time time = run->outcome == OUTCOME_LOST ? trial_clock(trial) : run->exited;
        report(trial, run,
               (Event){EVENT_ATTEMPT_EXITED, .time = time, .outcome = run->outcome,
                       .exit_code = run->outcome == OUTCOME_EXITED ? run->job->exit_code : 0});
    }
}

static Time pursue(Trial *trial, Run *run, Hosts answering)
{
    const Order *order = &run->order;
    /* As daemon/strays.c has it done, once a host lists what is left. */
    if (run->is_abandoned && trial->core) {
        remove_from(trial, run, answering);
    }
    if (order->stops) {
        return pursue_stop(trial, run, answering);
    }
    if (order->follows && !((hosts_of(order->tasks) | run_hosts(run)) & ~answering)) {
        act(trial, run);
        tell(trial, run);
    } else if (order->follows && run->phase == PHASE_ABSENT && !order->is_inherited) {
        run_end(trial, run, OUTCOME_UNREACHABLE);
        tell(trial, run);
    }
    return TIME_NEVER;
}

Time driver_advance(Trial *trial)
{
    Hosts answering = machines_answering(trial);
    Time next = TIME_NEVER;
    for (guint i = 0; i < trial->runs->len; i++) {
        Run *run = trial->runs->pdata[i];
        run_advance(trial, run);
        Time driver_due = pursue(trial, run, answering);
        Time run_due = run_advance(trial, run);
        next = MIN(next, MIN(driver_due, run_due));
    }
    return next;
}
