/* The jobs that a simulation replays. */
#pragma once

#include "models/job_spec.h"

typedef struct {
    JobSpec spec; /* with a name; a command is not needed */
    Time submit;
    double actual_runtime_s; /* at the top frequency; only the simulated site may look at it */
} WorkloadJob;

typedef struct {
    GArray *jobs; /* WorkloadJob, by submit time and then in the file's order */
} Workload;

/* One uninterrupted run of a job's command. */
typedef struct {
    const WorkloadJob *job;
    int site;
    Time start;
    Time end;
    double frequency_ghz;
} WorkloadRun;

Workload *workload_new(void);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)
