/* The measures of service that the scheduling literature compares policies by. */
#pragma once

#include "models/job.h"

/* Sums over the jobs that have ended. */
typedef struct Measures Measures;

/* Completion times count from `start`. */
Measures *measures_new(const Fleet *fleet, Time start);
void measures_free(Measures *measures);

void measures_add(Measures *measures, const Job *job);

/* Under their names in reports; null where no job has ended. */
json_t *measures_to_json(const Measures *measures);
