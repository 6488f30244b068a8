/* Writes job,site,start,end,cores,frequency_ghz. */
#pragma once

#include "models/fleet.h"
#include "models/workload.h"

/* `runs` holds WorkloadRun. */
bool schedule_csv_write(const char *path, const Fleet *fleet, const GArray *runs,
                        const GArray *stretches, GError **error);
