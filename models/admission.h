/* Where a job could ever run, whatever else is running. */
#pragma once

#include "models/fleet.h"
#include "models/job_spec.h"

/* The memory that each task takes: what it asks for, and in a VM at least its image's minimum. */
int admission_task_memory_mib(const Fleet *fleet, const Pool *pool, const JobSpec *spec);

bool admission_allows_site(const Fleet *fleet, int site, const JobSpec *spec);

/* The facility power left for jobs under a site's cap, with every host at rest. */
double admission_spare_power_w(const Fleet *fleet, int site);

/* An upper bound on the facility power that one busy core adds, however its host is filled. */
double admission_core_power_w(const Fleet *fleet, const Pool *pool, double frequency_ghz);

/* The IT power left for work at a site whose plant can cool `capacity_w`, with every host awake;
 * INFINITY if that covers all the hosts at full load. Each busy core takes admission_core_heat_w.
 */
double admission_heat_room_w(const Fleet *fleet, int site, double capacity_w);
double admission_core_heat_w(const Pool *pool, double frequency_ghz);

/* Whether so many busy cores, alone at their site, stay under its power cap and its plant's rating.
 */
bool admission_fits_power_cap(const Fleet *fleet, const Pool *pool, int cores,
                              double frequency_ghz);

/* Whether the empty pool could run the job. The error names the field and the rule. */
bool admission_fits_pool(const Fleet *fleet, const Pool *pool, const JobSpec *spec, GError **error);

/* Whether the job's names exist and some pool fits it. */
bool admission_check(const Fleet *fleet, const JobSpec *spec, GError **error);
