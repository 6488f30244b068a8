#include "controller/scheduler/demand_staging.h"

#include <math.h>

#include "models/stores.h"

/* Sites whose transfers differ by less than both of these count as equally near, so that a small
 * file does not tie a job to a dirty site. */
#define NEGLIGIBLE_S 10
#define NEGLIGIBLE_RUNTIME_SHARE 0.05

static bool is_planned(const Fleet *fleet, const JobSpec *spec)
{
    return staging_is_needed(spec) && fleet->data->plan_transfers;
}

size_t demand_staging_size(const Fleet *fleet, const JobSpec *spec, size_t size)
{
    if (!is_planned(fleet, spec)) {
        return size;
    }
    size_t padding = -size % G_ALIGNOF(Staging);
    return size + padding + fleet->site_count * sizeof(Staging);
}

void demand_staging_estimate(Demand *demand, const Fleet *fleet, const JobSpec *spec,
                             const Bandwidths *bandwidths)
{
    if (!is_planned(fleet, spec)) {
        return;
    }
    demand->staging_offset =
        (int)(g_atomic_rc_box_get_size(demand) - fleet->site_count * sizeof(Staging));
    Staging *by_site = G_STRUCT_MEMBER_P(demand, demand->staging_offset);
    double least_s = INFINITY;
    double most_s = 0;
    for (int site = 0; site < fleet->site_count; site++) {
        by_site[site] = staging_of_job(&(Stage){fleet, spec, site, bandwidths});
        least_s = fmin(least_s, by_site[site].duration_s);
        most_s = fmax(most_s, by_site[site].duration_s);
    }
    demand->is_data_heavy =
        most_s - least_s >= fmax(NEGLIGIBLE_S, NEGLIGIBLE_RUNTIME_SHARE * spec->runtime_s);
}

void demand_staging_resize(Demand *demand, const Fleet *fleet, const JobSpec *spec)
{
    JobSpec resized = *spec;
    resized.tasks = demand->tasks;
    Staging *by_site = G_STRUCT_MEMBER_P(demand, demand->staging_offset);
    for (int site = 0; site < fleet->site_count; site++) {
        /* Bandwidths that have been learned carry over as a ratio. */
        double configured_s = staging_of_job(&(Stage){fleet, spec, site, NULL}).duration_s;
        double ratio = configured_s > 0 ? by_site[site].duration_s / configured_s : 1;
        by_site[site] = staging_of_job(&(Stage){fleet, &resized, site, NULL});
        by_site[site].duration_s = ceil(by_site[site].duration_s * ratio);
    }
}

json_t *demand_staging_to_json(const Demand *demand, int site)
{
    if (!demand->staging_offset) {
        return NULL;
    }
    const Staging *staging = demand_staging(demand, site);
    return json_pack("{sf sf sf sf}", "duration_s", staging->duration_s, "size_gb",
                     staging->size_bytes / BYTES_PER_GB, "energy_kwh",
                     staging->energy_j / J_PER_KWH, "egress_cost", staging->egress_cost);
}
