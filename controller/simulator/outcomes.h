/* How the jobs of a replay ended, for the steps that are submitted later. It stands in for the
 * daemon's database. */
#pragma once

#include "controller/core/core.h"
#include "models/workload.h"

/* A Parent for each job, by its id; NULL if the workload has no steps. Free it with g_free. */
Parent *outcomes_new(const Workload *workload);

/* Both take NULL for `outcomes`. */
void outcomes_note_end(Parent *outcomes, const Fleet *fleet, const Job *job);
void outcomes_note_refusal(Parent *outcomes, int64_t id);

/* The core's own copy of a workload's step, which may be NULL. */
JobStep *outcomes_make_step(const Parent *outcomes, const Core *core, const JobStep *step);
