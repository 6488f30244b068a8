/* The setting `workload.jobs.freedoms`, which makes all the jobs of a log flexible. */
#pragma once

#include "models/workload.h"

/* Gives the freedoms to `jobs`, which is of WorkloadJob or NULL to only check them. `json` may be
 * NULL, for none. */
bool jobs_grant_freedoms(const json_t *json, GArray *jobs, GError **error);
