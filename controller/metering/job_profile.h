/* What repeated runs of one job teach about its runtime and how CPU-bound it is. */
#pragma once

#include "models/codec.h"

/* The latest runs. All zeros has none; codec_clear frees it. */
typedef struct {
    Numbers slowdowns; /* the top frequency over the one that the run had */
    Numbers runtimes_s;
} JobProfile;

extern const Field job_profile_fields[];

typedef struct {
    double runtime_s;      /* at the top frequency; NAN until enough runs are known */
    double cpu_bound;      /* the likeliest value; 1 until runs at different frequencies tell */
    double safe_cpu_bound; /* with a margin for the runs' scatter: the one to plan with */
} JobEstimate;

/* For a run that succeeded. `top_ghz` is the server model's, never a frequency once observed. */
void job_profile_observe(JobProfile *profile, double runtime_s, double frequency_ghz,
                         double top_ghz);

JobEstimate job_profile_estimate(const JobProfile *profile);
