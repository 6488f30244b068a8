/* The jobs that a simulation replays. */
#pragma once

#include "models/step.h"

typedef struct {
    JobSpec spec; /* with a name; a command is not needed */
    Time submit;
    double actual_runtime_s; /* at the top frequency; only the simulated site may look at it */
    double actual_wait_s;    /* from its submission, as logged; NAN if unknown */
    JobStep *step;           /* of every job or of none; it names jobs by their place, from 1 */
} WorkloadJob;

typedef struct {
    GArray *jobs;    /* WorkloadJob, by submit time and then in the file's order */
    Time idle_until; /* hosts are accounted for until then at least; 0 for no such time */
} Workload;

/* One uninterrupted run of a job's command. */
typedef struct {
    const WorkloadJob *job;
    int site;
    Time start;
    Time end;
    double frequency_ghz;
    int cores; /* 0 if it only spans the stretches of a job that changed course */
} WorkloadRun;

Workload *workload_new(void);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)
