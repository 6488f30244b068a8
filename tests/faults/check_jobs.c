/* The rules on when and where a job may start, and on how it may end. */
#include <math.h>

#include "models/sharing.h"
#include "tests/faults/trial.h"

static void check_work(const Trial *trial, const Job *job, const Run *run)
{
    double counted_s = job_work_s(trial->fleet, job, job->attempt.exited);
    REQUIRE(trial, fabs(counted_s - run->work_s) <= run->doubt_s + ROUNDING_S,
            "work: job %" PRId64 " did %.0f s, but %.0f s are counted", job->id, run->work_s,
            counted_s);
}

static bool has_failed_parent(const Trial *trial, const Submission *job)
{
    for (int i = 0; i < job->parent_count; i++) {
        if (trial->store.jobs[job->parents[i]].state > JOB_SUCCEEDED) {
            return true;
        }
    }
    return false;
}

static bool deserves_failure(const Job *job, const Run *run)
{
    switch (job->attempt.outcome) {
    case OUTCOME_EXITED:
        return run && run->is_complete && run->job->exit_code != 0;
    case OUTCOME_TIME_LIMIT:
        return run && run->work_s + run->doubt_s + ROUNDING_S >= job->spec.time_limit_s;
    case OUTCOME_LOST:
        return (run && run->outcome == OUTCOME_LOST) || job_is_abandoned(job);
    case OUTCOME_UNREACHABLE:
        return job->attempt.number > job->spec.retries;
    default:
        return run && run->outcome == job->attempt.outcome;
    }
}

static void check_end(Trial *trial, const Job *job)
{
    const Run *run = run_find(trial, job->id, job->attempt.number);
    if (job->state == JOB_SUCCEEDED) {
        REQUIRE(trial, run && run->is_complete && run->job->exit_code == 0,
                "work: job %" PRId64 " succeeds without having done so", job->id);
        check_work(trial, job, run);
        trial->tallies[TALLY_SUCCESSES]++;
    } else if (job->state == JOB_FAILED) {
        REQUIRE(trial, deserves_failure(job, run), "lost: job %" PRId64 " fails without cause: %s",
                job->id, job->reason);
    }
}

static void check_place(const Trial *trial, const Job *job)
{
    const JobSpec *spec = &job->spec;
    const Pool *pool = &trial->fleet->pools[job->placement.pool];
    int tasks = 0;
    for (int i = 0; i < job->attempt.share_count; i++) {
        tasks += job->attempt.shares[i].tasks;
        REQUIRE(trial, fleet_pool_of(trial->fleet, job->attempt.shares[i].host) == pool,
                "rule: job %" PRId64 " has a host outside its pool", job->id);
    }
    REQUIRE(trial, tasks == job_tasks(job) && job_task_cores(job) <= job_task_vcpus(job),
            "rule: job %" PRId64 " has %d tasks of %d cores", job->id, tasks, job_task_cores(job));
    REQUIRE(trial, !spec->sites || g_str_equal(*spec->sites, trial->fleet->sites[pool->site].name),
            "rule: job %" PRId64 " is at a site that it does not allow", job->id);
    REQUIRE(trial, !spec->data || !spec->data->labels || pool->model->labels,
            "rule: job %" PRId64 " is on hosts that lack its labels", job->id);
    REQUIRE(trial, trial->has_agents || job->placement.frequency_ghz == TOP_GHZ,
            "rule: job %" PRId64 " is slowed on hosts that cannot do that", job->id);
}

static void note_launch(Trial *trial, const Job *job)
{
    int begun = 0;
    for (int number = 1; number < job->attempt.number; number++) {
        const Run *run = run_find(trial, job->id, number);
        begun += run && run->has_begun;
    }
    REQUIRE(trial, begun <= job->spec.retries, "twice: job %" PRId64 " is past its retries",
            job->id);
    REQUIRE(trial, job->spec.not_before == TIME_NEVER || trial->core_time >= job->spec.not_before,
            "rule: job %" PRId64 " starts too early", job->id);
    trial->tallies[TALLY_RETRIES] += begun > 0;
    if (job->state == JOB_RUNNING) {
        Launch launch = {job->id, trial->fleet->pools[job->placement.pool].site, trial->core_time,
                         .was_queued = trial->store.jobs[job->id].state == JOB_QUEUED};
        g_array_append_val(trial->launches, launch);
    }
}

void check_job_change(Trial *trial, const Job *job)
{
    const JobRow *row = &trial->store.jobs[job->id];
    REQUIRE(trial, !job_state_is_final(row->state), "lost: job %" PRId64 " changes after its end",
            job->id);
    if (job->attempt.number != row->attempt.number) {
        REQUIRE(trial, row->attempt.number == 0 || row->attempt.ended != TIME_NEVER,
                "twice: job %" PRId64 " starts again before its last attempt has ended", job->id);
        note_launch(trial, job);
    }
    if (job_state_has_attempt(job->state)) {
        check_place(trial, job);
    } else if (job_state_is_final(job->state)) {
        check_end(trial, job);
    }
}

static void check_precedence(const Trial *trial, const Submission *job)
{
    for (int i = 0; i < job->parent_count; i++) {
        REQUIRE(trial, trial->store.jobs[job->parents[i]].state == JOB_SUCCEEDED,
                "precedence: job %" PRId64 " starts before job %" PRId64 " has succeeded", job->id,
                job->parents[i]);
    }
    int running = 0;
    for (int task = 0; task < job->array_shape.count; task++) {
        running += job_state_has_attempt(trial->store.jobs[job->array + task].state);
    }
    REQUIRE(trial, !job->array_shape.limit || running <= job->array_shape.limit,
            "precedence: array %" PRId64 " runs %d tasks at once", job->array, running);
}

static void check_hosts_take_jobs(const Trial *trial, int64_t id)
{
    const Attempt *attempt = &trial->store.jobs[id].attempt;
    for (int i = 0; i < attempt->share_count; i++) {
        const HostRecord *host = &trial->store.hosts[attempt->shares[i].host];
        REQUIRE(trial, !host->drained && !host->fenced,
                "rule: job %" PRId64 " starts on %s, which is drained or fenced", id,
                host_name(trial, attempt->shares[i].host));
    }
}

static void check_start_rate(const Trial *trial, const Launch *launch)
{
    const Site *site = &trial->fleet->sites[launch->site];
    int starts = 0;
    for (const Launch *other = (const Launch *)trial->launches->data; other <= launch; other++) {
        starts += other->site == launch->site && other->time > launch->time - MINUTE_S &&
                  other->time <= launch->time;
    }
    REQUIRE(trial, !site->max_starts_per_minute || starts <= site->max_starts_per_minute,
            "rule: %d jobs start at site %s in a minute", starts, site->name);
}

static int running_cores(const Trial *trial, int64_t id)
{
    const JobRow *row = &trial->store.jobs[id];
    int tasks = row->course ? row->course->size.tasks : trial->jobs[id].spec.tasks;
    return row->state == JOB_RUNNING ? tasks * row_task_cores(trial, id) : 0;
}

static void check_quota(const Trial *trial, const Project *project)
{
    int cores = 0;
    int jobs = 0;
    for (int id = 1; id <= trial->store.job_count; id++) {
        if (g_str_equal(trial->jobs[id].spec.project, project->name)) {
            cores += running_cores(trial, id);
            jobs += running_cores(trial, id) > 0;
        }
    }
    REQUIRE(trial,
            (!project->max_cores || cores <= project->max_cores) &&
                (!project->max_jobs || jobs <= project->max_jobs),
            "quota: project %s runs %d jobs on %d cores", project->name, jobs, cores);
}

/* Only a job that goes straight from the gate to its hosts shows what the gate knew. */
static void check_budget(const Trial *trial, const Launch *launch)
{
    const char *name = trial->jobs[launch->job_id].spec.project;
    double budget = sharing_project(fleet_sharing(trial->fleet), name)->budget.of[USE_CORE_HOURS];
    double used = 0;
    for (int id = 1; id <= trial->store.job_count; id++) {
        used +=
            g_strcmp0(trial->jobs[id].spec.project, name) ? 0 : trial->books.earlier_core_hours[id];
    }
    bool is_today = trial->books.day == time_floor(launch->time, DAY_S);
    REQUIRE(trial, !launch->was_queued || !is_today || !(used > budget),
            "budget: job %" PRId64 " starts after its project has used %.1f core-hours",
            launch->job_id, used);
}

/* Whether it cannot be in a reservation, as a member or on loan. */
static bool is_outsider(const Trial *trial, int64_t id)
{
    const JobSpec *spec = &trial->jobs[id].spec;
    return !spec->reservation && !spec->preemptible && !spec->shape && spec->runtime_s > NOTICE_S;
}

static int count_outsiders(const Trial *trial, int pool, bool with_interactive)
{
    int cores = 0;
    for (int id = 1; id <= trial->store.job_count; id++) {
        bool counts = trial->store.jobs[id].placement.pool == pool && is_outsider(trial, id) &&
                      (with_interactive || !trial->jobs[id].spec.interactive);
        cores += counts ? running_cores(trial, id) : 0;
    }
    return cores;
}

static void check_kept_cores(const Trial *trial, int64_t id)
{
    const Sharing *sharing = fleet_sharing(trial->fleet);
    int index = trial->store.jobs[id].placement.pool;
    int cores = trial->fleet->pools[index].host_count * trial->fleet->pools[index].model->cores;
    const Reservation *kept = sharing->reservation_count > 0 ? sharing->reservations : NULL;
    if (kept && kept->pool == index && kept->start <= trial->core_time &&
        trial->core_time < kept->end && is_outsider(trial, id)) {
        REQUIRE(trial, count_outsiders(trial, index, true) <= cores - kept->cores,
                "reservation: job %" PRId64 " takes reserved cores", id);
    }
    if (sharing->interactive && !trial->jobs[id].spec.interactive && is_outsider(trial, id)) {
        REQUIRE(trial, count_outsiders(trial, index, false) <= cores * 3 / 4,
                "reservation: job %" PRId64 " takes cores that are kept for interactive work", id);
    }
}

void check_launches(Trial *trial)
{
    for (guint i = 0; i < trial->launches->len; i++) {
        Launch *launch = &g_array_index(trial->launches, Launch, i);
        if (!launch->is_checked) {
            launch->is_checked = true;
            check_precedence(trial, &trial->jobs[launch->job_id]);
            check_hosts_take_jobs(trial, launch->job_id);
            check_start_rate(trial, launch);
            check_budget(trial, launch);
            check_kept_cores(trial, launch->job_id);
        }
    }
    const Sharing *sharing = fleet_sharing(trial->fleet);
    for (int i = 0; i < sharing->project_count; i++) {
        check_quota(trial, &sharing->projects[i]);
    }
    for (int id = 1; id <= trial->store.job_count; id++) {
        const JobRow *row = &trial->store.jobs[id];
        REQUIRE(trial,
                row->state != JOB_CANCELLED || row->cancel_requested ||
                    has_failed_parent(trial, &trial->jobs[id]),
                "lost: job %d is cancelled without cause", id);
    }
}

void check_command(const Trial *trial, const Command *command)
{
    const Job *job = command->job;
    const JobRow *row = job ? &trial->store.jobs[job->id] : NULL;
    if (row && row->state != JOB_CANCELLED) {
        REQUIRE(trial,
                row->attempt.number == job->attempt.number &&
                    (command->kind != COMMAND_STOP || row->attempt.outcome != OUTCOME_NONE) &&
                    (!job->course ||
                     (row->course && row->course->change_number == job->course->change_number)),
                "contract: a command for job %" PRId64 " has no stored intent", job->id);
    }
}
