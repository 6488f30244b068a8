/* The profiles of the jobs that have run lately. Jobs are alike if they have the same project,
 * name, size and stated runtime; one without a name teaches and learns nothing. */
#pragma once

#include "controller/scheduler/demand.h"

/* All zeros knows none. Names that no longer run are forgotten, so that it stays bounded. */
typedef struct {
    GHashTable *recent;
    GHashTable *older;
} Habits;

void habits_clear(Habits *habits);

/* For a run that succeeded at one frequency, `slowdown` times below its model's top one. */
void habits_observe(Habits *habits, const JobSpec *spec, double runtime_s, double slowdown);

/* The same for a job whose attempt has ended, if it did. */
void habits_observe_job(Habits *habits, const Fleet *fleet, const Job *job);

/* demand_new, with what has been learnt of such jobs. */
Demand *habits_demand(const Habits *habits, const Fleet *fleet, int64_t id, const JobSpec *spec,
                      Time submitted);
