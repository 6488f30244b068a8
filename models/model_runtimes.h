/* A job's `runtime_s_by_model`: how long it takes on machines that are unlike each other. */
#pragma once

#include "models/fleet.h"
#include "models/job_spec.h"

/* How many times its runtime_s the job takes on this model. Its time limit grows likewise. */
double model_runtime_ratio(const JobSpec *spec, const ServerModel *model);

bool model_runtimes_check(const JobSpec *spec, GError **error);
bool model_runtimes_check_names(const JobSpec *spec, const Fleet *fleet, GError **error);

/* Changes runtime_s, and the models' runtimes in proportion. */
void model_runtimes_rescale(JobSpec *spec, double runtime_s);
