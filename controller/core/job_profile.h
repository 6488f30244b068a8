/* What repeated runs of one job teach about its runtime and how CPU-bound it is. */
#pragma once

#include "models/job_spec.h"

#define PROFILE_RUN_LIMIT 16

typedef struct {
    float runtime_s;
    float slowdown; /* the model's top frequency over the one that the run had */
} ProfiledRun;

/* The latest runs that succeeded. All zeros has none. */
typedef struct {
    ProfiledRun runs[PROFILE_RUN_LIMIT];
    int count;
} JobProfile;

void job_profile_observe(JobProfile *profile, double runtime_s, double slowdown);

/* The first two are NAN until runs at different frequencies tell. */
typedef struct {
    double top_s;     /* the runtime at the top frequency */
    double likeliest; /* cpu_bound */
    double safe;      /* the same, with a margin for the runs' scatter */
} RuntimeFit;

RuntimeFit job_profile_fit(const JobProfile *profile);

/* Corrects `runtime_s` and `cpu_bound` where the runs show them to be wrong. */
void job_profile_teach(const JobProfile *profile, JobSpec *spec);
