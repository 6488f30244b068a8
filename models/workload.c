#include "models/workload.h"

static void workload_job_clear(void *job)
{
    job_spec_clear(&((WorkloadJob *)job)->spec);
    step_free(((WorkloadJob *)job)->step);
}

Workload *workload_new(void)
{
    Workload *workload = g_new0(Workload, 1);
    workload->jobs = g_array_new(FALSE, FALSE, sizeof(WorkloadJob));
    g_array_set_clear_func(workload->jobs, workload_job_clear);
    return workload;
}

void workload_free(Workload *workload)
{
    if (workload) {
        g_array_unref(workload->jobs);
        g_free(workload);
    }
}
