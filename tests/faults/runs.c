/* What happens to attempts on their hosts, whether or not a controller is watching. It works out
 * their progress by itself, from the cores and the frequency that they really have. */
#include <math.h>

#include "tests/faults/trial.h"

#define LONGEST_EPILOG_S (2 * MINUTE_S)
#define WORK_TOLERANCE_S 1e-6

Hosts hosts_of(const int *tasks)
{
    Hosts hosts = 0;
    for (int host = 0; host < HOST_LIMIT; host++) {
        hosts |= (Hosts)(tasks[host] > 0) << host;
    }
    return hosts;
}

void tasks_of(const Share *shares, int count, int *tasks)
{
    memset(tasks, 0, HOST_LIMIT * sizeof *tasks);
    for (int i = 0; i < count; i++) {
        tasks[shares[i].host] += shares[i].tasks;
    }
}

Run *run_find(const Trial *trial, int64_t job_id, int number)
{
    for (guint i = 0; i < trial->runs->len; i++) {
        Run *run = trial->runs->pdata[i];
        if (run->job->id == job_id && run->number == number) {
            return run;
        }
    }
    return NULL;
}

Hosts run_hosts(const Run *run)
{
    return hosts_of(run->tasks) | hosts_of(run->arriving);
}

int run_tasks_on(const Run *run, int host)
{
    return run->is_on_disk ? 0 : MAX(run->tasks[host], run->arriving[host]);
}

static double pace_at(const Submission *job, int cores, double frequency_ghz)
{
    const JobSpec *spec = &job->spec;
    double size_ratio = (double)cores / (spec->tasks * spec->cores_per_task);
    return (job->scales ? pow(size_ratio, SCALING_EXPONENT) : 1) /
           (spec->cpu_bound * TOP_GHZ / frequency_ghz + 1 - spec->cpu_bound);
}

double run_top_pace(const Run *run)
{
    return run->job->scales ? pow(2, SCALING_EXPONENT) : 1;
}

static double pace(const Run *run)
{
    return run->phase == PHASE_COMPUTING && run->change == CHANGE_NONE
               ? pace_at(run->job, run->task_count * run->cores, run->frequency_ghz)
               : 0;
}

static double stored_pace(const Trial *trial, const Run *run)
{
    const JobRow *row = &trial->store.jobs[run->job->id];
    Time since = row->course ? row->course->since : row->attempt.started;
    bool computes = since != TIME_NEVER && row->attempt.outcome == OUTCOME_NONE;
    return computes ? pace_at(run->job, run->task_count * row_task_cores(trial, run->job->id),
                              row->placement.frequency_ghz)
                    : 0;
}

/* Only while the controller cannot see or steer an attempt may its account of the work stray. */
static double doubt_per_s(const Trial *trial, const Run *run)
{
    const JobRow *row = &trial->store.jobs[run->job->id];
    if (row->attempt.number != run->number || !job_state_has_attempt(row->state)) {
        return run->is_abandoned ? pace(run) : 0;
    }
    if (trial_clock(trial) < trial->latest_clock || mail_has_news_of(trial, run->job->id)) {
        return run_top_pace(run);
    }
    bool is_in_touch = trial->core && run->order.follows && !run->order.stops &&
                       !(hosts_of(run->order.tasks) & ~machines_answering(trial)) &&
                       !(run_hosts(run) & ~machines_answering(trial));
    if (is_in_touch) {
        return 0;
    }
    bool start_is_unheard = run->has_begun && row->attempt.started == TIME_NEVER;
    return start_is_unheard ? run_top_pace(run) : fabs(pace(run) - stored_pace(trial, run));
}

void runs_work(Trial *trial, Time seconds)
{
    for (guint i = 0; i < trial->runs->len; i++) {
        Run *run = trial->runs->pdata[i];
        run->work_s += pace(run) * (double)seconds;
        run->doubt_s += doubt_per_s(trial, run) * (double)seconds;
    }
}

void run_end(Trial *trial, Run *run, Outcome outcome)
{
    if (run->phase != PHASE_OVER) {
        TRACE(trial, "job %" PRId64 ".%d really ends: %s, after %.0f s of work", run->job->id,
              run->number, outcome_names[outcome], run->work_s);
        run->phase = PHASE_OVER;
        run->change = CHANGE_NONE;
        run->outcome = outcome;
        run->exited = trial_clock(trial);
    }
}

void run_leave(Run *run, Hosts hosts)
{
    for (int host = 0; host < HOST_LIMIT; host++) {
        if (hosts & 1U << host) {
            run->tasks[host] = run->arriving[host] = 0;
        }
    }
}

static void end_change(Trial *trial, Run *run)
{
    if (run->change == (run->change_fails ? CHANGE_RESUME : CHANGE_SAVE)) {
        run->is_on_disk = true;
        trial->tallies[TALLY_SAVES] += !run->change_fails;
    } else if (run->change == CHANGE_MOVE && !run->change_fails) {
        memcpy(run->tasks, run->arriving, sizeof run->tasks);
        trial->tallies[TALLY_JOB_MOVES]++;
    }
    run->phase = run->is_on_disk ? PHASE_SAVED : PHASE_COMPUTING;
    memset(run->arriving, 0, sizeof run->arriving);
    run->change = CHANGE_NONE;
    run->changed = trial_clock(trial);
}

/* What lies saved on its disk outlasts it. */
void runs_lose_host(Trial *trial, int host)
{
    for (guint i = 0; i < trial->runs->len; i++) {
        Run *run = trial->runs->pdata[i];
        if (run->tasks[host] > 0 && !run->is_on_disk) {
            run_end(trial, run, OUTCOME_LOST);
            /* An exit code is gone too. */
            run->outcome = run->outcome == OUTCOME_EXITED ? OUTCOME_LOST : run->outcome;
            run_leave(run, 1U << host);
        } else if (run->arriving[host] > 0 && run->change == CHANGE_MOVE) {
            run->change_fails = true;
            end_change(trial, run);
        } else if (run->arriving[host] > 0) {
            run_leave(run, 1U << host);
        }
    }
}

static void end_command(Trial *trial, Run *run)
{
    run->has_tasks_running = false;
    run->is_complete = true;
    run->command_ended = trial_clock(trial);
    if (run->job->exit_code == 0 && job_file_count(run->job->spec.data, DIRECTION_OUTPUT) > 0) {
        run->phase = PHASE_EPILOG;
        run->phase_ends = trial->now + draw(trial, 1, LONGEST_EPILOG_S);
    } else {
        run_end(trial, run, OUTCOME_EXITED);
    }
}

Time run_advance(Trial *trial, Run *run)
{
    if (run->change != CHANGE_NONE && run->phase_ends <= trial->now) {
        end_change(trial, run);
    }
    if (pace(run) > 0 && run->work_s + WORK_TOLERANCE_S >= run->job->actual_s) {
        end_command(trial, run);
    }
    if (pace(run) > 0) {
        double left_s = (run->job->actual_s - run->work_s - WORK_TOLERANCE_S) / pace(run);
        return trial->now + MAX((Time)ceil(left_s), 1);
    }
    bool is_timed =
        run->change != CHANGE_NONE || run->phase == PHASE_BOOTING || run->phase == PHASE_EPILOG;
    return is_timed && run->phase_ends > trial->now ? run->phase_ends : TIME_NEVER;
}
