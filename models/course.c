#include "models/course.h"

#include <math.h>
#include <string.h>

#include "models/admission.h"
#include "models/model_runtimes.h"

/* What any save, restore or move takes beyond its bytes. */
#define CHANGE_OVERHEAD_S 5

/* A VM that asks for no memory still has some. */
#define LEAST_STATE_MIB 256

#define WORK_TOLERANCE_S 1e-6

void course_free(Course *course)
{
    if (course) {
        g_free(course->origin);
        g_free(course->forgone);
        g_free(course);
    }
}

Course *job_course(Job *job)
{
    if (!job->course) {
        job->course = g_new(Course, 1);
        *job->course = (Course){
            .size = size_of_spec(&job->spec),
            .vcpus = job->spec.cores_per_task,
            .since = job->attempt.ended == TIME_NEVER ? job->attempt.started : TIME_NEVER,
            .held_since = job->attempt.launched,
        };
    }
    return job->course;
}

double job_pace_at(const Job *job, const Pool *pool, double frequency_ghz)
{
    return 1 / (model_runtime_ratio(&job->spec, pool->model) *
                server_stretch(pool->model, frequency_ghz, job->spec.cpu_bound));
}

static double pace(const Fleet *fleet, const Job *job)
{
    return (job->course ? job->course->size.speedup : 1) *
           job_pace_at(job, &fleet->pools[job->placement.pool], job->placement.frequency_ghz);
}

double job_work_s(const Fleet *fleet, const Job *job, Time time)
{
    Time since = job->course ? job->course->since : job->attempt.started;
    Time until = MIN(time, attempt_command_end(&job->attempt));
    return (job->course ? job->course->done_s : 0) +
           (until > since ? pace(fleet, job) * (double)(until - since) : 0);
}

void job_count_work(const Fleet *fleet, Job *job, Time time)
{
    Course *course = job->course;
    PastPace last = {course->since, MIN(time, attempt_command_end(&job->attempt)),
                     pace(fleet, job)};
    if (last.end > last.start) {
        if (course->past_count == PAST_PACE_LIMIT) {
            memmove(course->past, course->past + 1, --course->past_count * sizeof last);
        }
        course->past[course->past_count++] = last;
    }
    course->done_s = job_work_s(fleet, job, time);
    course->since = TIME_NEVER;
}

void course_take_back_work(Course *course, Time end)
{
    for (const PastPace *past = course->past; past < course->past + course->past_count; past++) {
        Time after_s = MAX(past->end - MAX(past->start, end), 0);
        course->done_s = MAX(course->done_s - past->work_per_s * (double)after_s, 0);
    }
    course->past_count = 0;
}

Time job_time_of_work(const Fleet *fleet, const Job *job, Time since, double work_s)
{
    double left_s = work_s - (job->course ? job->course->done_s : 0);
    return since + job_stretched_s(fleet, job, MAX(left_s, 0));
}

double job_billed_s(const Fleet *fleet, const Job *job, Time time)
{
    double work_s = job_work_s(fleet, job, time) + WORK_TOLERANCE_S;
    double beyond_s = work_s - job->spec.runtime_s;
    /* Time is counted in whole seconds, and a command that ran at all is billed for one. */
    bool has_ended = job->attempt.started <= time && attempt_command_end(&job->attempt) <= time;
    double billed_s = has_ended && beyond_s >= 0 && beyond_s < pace(fleet, job)
                          ? job->spec.runtime_s
                          : MAX(floor(work_s), has_ended);
    return MAX(billed_s, job->course ? job->course->paid_s : 0);
}

int shares_tasks_on(const Share *shares, int count, int host)
{
    int tasks = 0;
    for (int i = 0; i < count; i++) {
        tasks += shares[i].host == host ? shares[i].tasks : 0;
    }
    return tasks;
}

bool shares_have_host(const Share *shares, int count, int host)
{
    for (int i = 0; i < count; i++) {
        if (shares[i].host == host) {
            return true;
        }
    }
    return false;
}

GArray *shares_not_on(const Share *shares, int count, const Share *others, int other_count)
{
    GArray *rest = g_array_new(FALSE, FALSE, sizeof(Share));
    for (const Share *share = shares; share < shares + count; share++) {
        g_array_append_vals(rest, share, !shares_have_host(others, other_count, share->host));
    }
    return rest;
}

GArray *job_hosts_being_left(const Job *job)
{
    const Course *course = job->course;
    return shares_not_on(course ? course->origin : NULL, course ? course->origin_count : 0,
                         job->attempt.shares, job->attempt.share_count);
}

static double state_mib(const Fleet *fleet, const JobSpec *spec, const Pool *pool)
{
    return MAX(admission_task_memory_mib(fleet, pool, spec), LEAST_STATE_MIB);
}

Time course_save_s(const Fleet *fleet, const JobSpec *spec, int tasks, int pool_index)
{
    const Pool *pool = &fleet->pools[pool_index];
    int host_tasks = CLAMP(pool->model->cores / spec->cores_per_task, 1, tasks);
    double host_mib = MIN(host_tasks * state_mib(fleet, spec, pool),
                          MAX(server_memory_mib(pool->model), LEAST_STATE_MIB));
    return CHANGE_OVERHEAD_S + duration_ceil_s(host_mib / fleet->policy.save_mib_per_s);
}

Time course_wake_s(const Pool *pool)
{
    return pool->sleeps ? pool->model->wake_s : 0;
}

bool course_estimate_move(const Fleet *fleet, const Job *job, int from_index, int to_index,
                          MigrationEstimate *move)
{
    const Pool *from = &fleet->pools[from_index];
    const Pool *to = &fleet->pools[to_index];
    int tasks = job_tasks(job);
    MigrationPath path =
        migration_path(fleet->network, &fleet->limits, from->site, to->site, false);
    if (from->model != to->model || from->driver != to->driver ||
        (tasks > 1 && !path.link->common_network)) {
        return false;
    }
    Vm task = {.memory_gib = state_mib(fleet, &job->spec, from) / MIB_PER_GIB};
    *move = migration_estimate(&task, &path);
    int together = MIN(fleet->limits.max_moves_per_host, fleet->limits.max_moves_per_link);
    move->duration_s = CHANGE_OVERHEAD_S + ceil(move->duration_s * ceil((double)tasks / together));
    move->traffic_gb *= tasks;
    move->energy_j *= tasks;
    move->wide_area_energy_j *= tasks;
    move->egress_cost *= tasks;
    return true;
}
