/* The runs of named jobs that a restarted core learns from again. */
#pragma once

#include "models/fleet.h"
#include "models/job_spec.h"
#include "sql/database.h"

/* `slowdown` is the model's top frequency over that of the run. */
typedef void (*RunVisitor)(void *context, const JobSpec *spec, double runtime_s, double slowdown);

/* Those among the latest jobs that succeeded at one frequency, oldest first. */
bool past_runs_read(Database *database, const Fleet *fleet, RunVisitor visit, void *context,
                    GError **error);
