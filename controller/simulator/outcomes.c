#include "controller/simulator/outcomes.h"

Parent *outcomes_new(const Workload *workload)
{
    const GArray *jobs = workload->jobs;
    if (jobs->len == 0 || !g_array_index(jobs, WorkloadJob, 0).step) {
        return NULL;
    }
    Parent *outcomes = g_new(Parent, jobs->len + 1);
    for (guint id = 0; id <= jobs->len; id++) {
        outcomes[id] = (Parent){id, JOB_QUEUED, NO_INDEX, TIME_NEVER};
    }
    return outcomes;
}

void outcomes_note_end(Parent *outcomes, const Fleet *fleet, const Job *job)
{
    if (outcomes) {
        outcomes[job->id] = job_as_parent(fleet, job);
    }
}

void outcomes_note_refusal(Parent *outcomes, int64_t id)
{
    if (outcomes) {
        outcomes[id].state = JOB_FAILED;
    }
}

JobStep *outcomes_make_step(const Parent *outcomes, const Core *core, const JobStep *step)
{
    if (!step) {
        return NULL;
    }
    Cohort *known = core_find_cohort(core, step->cohort->id);
    Cohort *cohort = known ? cohort_ref(known) : cohort_copy(step->cohort);
    for (int i = 0; !known && i < cohort->parent_count; i++) {
        cohort->parents[i] = outcomes[cohort->parents[i].id];
    }
    return step_new(cohort, step->workflow, step->array_index, &step->timing);
}
