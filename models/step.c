#include "models/step.h"

Parent job_as_parent(const Fleet *fleet, const Job *job)
{
    bool ran = job->state == JOB_SUCCEEDED && job->placement.pool != NO_INDEX;
    return (Parent){job->id, job->state, ran ? fleet->pools[job->placement.pool].site : NO_INDEX,
                    ran ? job->attempt.ended : TIME_NEVER};
}

Cohort *cohort_new(int64_t id, int parent_count)
{
    Cohort *cohort = g_atomic_rc_box_new(Cohort);
    *cohort =
        (Cohort){.id = id, .parents = g_new(Parent, parent_count), .parent_count = parent_count};
    return cohort;
}

Cohort *cohort_copy(const Cohort *cohort)
{
    Cohort *copy = cohort_new(cohort->id, cohort->parent_count);
    for (int i = 0; i < cohort->parent_count; i++) {
        copy->parents[i] = cohort->parents[i];
    }
    copy->array = cohort->array;
    copy->script = g_strdup(cohort->script);
    copy->env = json_incref(cohort->env);
    return copy;
}

Cohort *cohort_ref(Cohort *cohort)
{
    return g_atomic_rc_box_acquire(cohort);
}

static void cohort_clear(void *data)
{
    Cohort *cohort = data;
    g_free(cohort->parents);
    g_free(cohort->script);
    json_decref(cohort->env);
}

void cohort_unref(Cohort *cohort)
{
    g_atomic_rc_box_release_full(cohort, cohort_clear);
}

JobStep *step_new(Cohort *cohort, int64_t workflow, int array_index, const StepTiming *timing)
{
    JobStep *step = g_new(JobStep, 1);
    *step = (JobStep){cohort, workflow, array_index, *timing, STEP_WAITING};
    return step;
}

void step_free(JobStep *step)
{
    if (step) {
        cohort_unref(step->cohort);
        g_free(step);
    }
}
