/* What moving a job's files adds to its demand at each site. */
#pragma once

#include "controller/scheduler/demand.h"
#include "models/staging.h"

/* The bytes to allocate for a demand of `size` without its staging. */
size_t demand_staging_size(const Fleet *fleet, const JobSpec *spec, size_t size);

/* Fills in the end of a demand that was so allocated and is not yet shared. `bandwidths` may be
 * NULL, for the configured ones. */
void demand_staging_estimate(Demand *demand, const Fleet *fleet, const JobSpec *spec,
                             const Bandwidths *bandwidths);

/* Makes the staging of an unshared copy that of its own number of tasks. */
void demand_staging_resize(Demand *demand, const Fleet *fleet, const JobSpec *spec);

/* Only for a demand with a staging_offset. */
static inline const Staging *demand_staging(const Demand *demand, int site)
{
    return (const Staging *)((const char *)demand + demand->staging_offset) + site;
}

static inline Time demand_staging_s(const Demand *demand, int site)
{
    return demand->staging_offset ? (Time)demand_staging(demand, site)->duration_s : 0;
}

/* Whether, when it waits only for room, it goes where it ends first and not where it starts first.
 */
static inline bool demand_ranks_by_end(const Demand *demand)
{
    return demand->deadline != TIME_NEVER || demand->is_data_heavy;
}

/* The `transfer` of an explanation's option at the site; NULL if the job has no files. */
json_t *demand_staging_to_json(const Demand *demand, int site);
