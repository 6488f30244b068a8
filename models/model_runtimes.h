/* A job's `runtime_s_by_model`: how long it takes on machines that are unlike each other. */
#pragma once

#include "models/fleet.h"
#include "models/job_spec.h"

/* How many times its runtime_s the job takes on this model. Its time limit grows likewise. */
double model_runtime_ratio(const JobSpec *spec, const ServerModel *model);

typedef struct {
    const ServerModel *model;
    double ratio;
} ModelRatio;

/* The ratio for each of the fleet's models, for planners; NULL if the job gives none. */
ModelRatio *model_ratios_new(const JobSpec *spec, const Fleet *fleet);

static inline double model_ratios_find(const ModelRatio *ratios, const ServerModel *model)
{
    return ratios ? ratios[model - ratios->model].ratio : 1;
}

bool model_runtimes_check(const JobSpec *spec, GError **error);
bool model_runtimes_check_names(const JobSpec *spec, const Fleet *fleet, GError **error);

/* Changes runtime_s, and the models' runtimes in proportion. */
void model_runtimes_rescale(JobSpec *spec, double runtime_s);
