#include "models/job.h"

#include <math.h>

#include "models/course.h"
#include "models/model_runtimes.h"
#include "models/step.h"

#define DURATION_TOLERANCE_S 1e-6

const char *const job_state_names[] = {
    "queued", "planned", "running", "suspended", "succeeded", "failed", "cancelled", NULL,
};

const char *const outcome_names[] = {
    "none", "exited",      "cancelled",      "time_limit", "boot_failed",
    "lost", "unreachable", "staging_failed", NULL,
};

Job *job_new(int64_t id, JobSpec *spec, Time submitted)
{
    Job *job = g_new(Job, 1);
    *job = (Job){
        .id = id,
        .spec = *spec,
        .submitted = submitted,
        .state = JOB_QUEUED,
        .placement = PLACEMENT_NONE,
        .attempt = {.launched = TIME_NEVER,
                    .ready = TIME_NEVER,
                    .started = TIME_NEVER,
                    .exited = TIME_NEVER,
                    .ended = TIME_NEVER},
    };
    *spec = job_spec_defaults();
    return job;
}

void job_free(Job *job)
{
    if (job) {
        job_spec_clear(&job->spec);
        g_free(job->planned_shares);
        g_free(job->attempt.shares);
        g_free(job->reason);
        course_free(job->course);
        step_free(job->step);
        json_decref(job->explanation);
        g_free(job);
    }
}

Time duration_ceil_s(double seconds)
{
    return (Time)ceil(seconds - DURATION_TOLERANCE_S);
}

bool placement_equal(const Placement *a, const Placement *b)
{
    return a->pool == b->pool && a->start == b->start && a->end == b->end &&
           a->frequency_ghz == b->frequency_ghz;
}

void placement_delay(Placement *placement, Time start)
{
    placement->end += start - placement->start;
    placement->start = start;
}

static double stretch(const Fleet *fleet, const Job *job)
{
    const ServerModel *model = fleet->pools[job->placement.pool].model;
    return model_runtime_ratio(&job->spec, model) *
           server_stretch(model, job->placement.frequency_ghz, job->spec.cpu_bound) /
           (job->course ? job->course->size.speedup : 1);
}

Time job_stretched_s(const Fleet *fleet, const Job *job, double top_s)
{
    return duration_ceil_s(top_s * stretch(fleet, job));
}

Time job_unstretched_s(const Fleet *fleet, const Job *job, Time placed_s)
{
    return (Time)((double)placed_s / stretch(fleet, job) + DURATION_TOLERANCE_S);
}
