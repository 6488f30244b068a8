#include "models/staging.h"

#include <math.h>

#include "models/admission.h"
#include "models/stores.h"

#define MS_PER_S 1e3

/* Keeps absurd sizes on slow links within what planners can add up. */
#define PHASE_LIMIT_S YEAR_S

static void staging_add(Staging *sum, Staging part)
{
    sum->duration_s += part.duration_s;
    sum->size_bytes += part.size_bytes;
    sum->energy_j += part.energy_j;
    sum->egress_cost += part.egress_cost;
}

SitePair staging_route(const Stage *stage, Direction direction, int index)
{
    int other = store_site_of(stage->fleet, job_file(stage->spec->data, direction, index));
    return direction == DIRECTION_INPUT ? (SitePair){other, stage->site}
                                        : (SitePair){stage->site, other};
}

Staging staging_of_bytes(const Fleet *fleet, SitePair route, double size_bytes)
{
    const Link *link = network_link(fleet->network, route.from, route.to);
    return (Staging){
        .size_bytes = size_bytes,
        .energy_j = size_bytes / BYTES_PER_GB * link->energy_kwh_per_gb * J_PER_KWH,
        .egress_cost = size_bytes / BYTES_PER_GB * link->egress_price_per_gb,
    };
}

Staging staging_of_file(const Stage *stage, Direction direction, int index)
{
    SitePair route = staging_route(stage, direction, index);
    const Link *link = network_link(stage->fleet->network, route.from, route.to);
    double size_bytes = fmax(job_file(stage->spec->data, direction, index)->size_bytes, 0);
    int copies = direction == DIRECTION_INPUT ? stage->spec->tasks : 1;
    double alone_gbit_per_s = bandwidth_gbit_per_s(stage->bandwidths, stage->fleet, route);
    double share_gbit_per_s = fmax(link->gbit_per_s, alone_gbit_per_s) / copies;
    Staging staging = staging_of_bytes(stage->fleet, route, size_bytes * copies);
    staging.duration_s = link->latency_ms / MS_PER_S +
                         size_bytes / BYTES_PER_GBIT / fmin(alone_gbit_per_s, share_gbit_per_s);
    return staging;
}

Staging staging_of_phase(const Stage *stage, Direction direction)
{
    Staging sum = {0};
    for (int i = 0; i < job_file_count(stage->spec->data, direction); i++) {
        staging_add(&sum, staging_of_file(stage, direction, i));
    }
    sum.duration_s = round(fmin(sum.duration_s, PHASE_LIMIT_S));
    return sum;
}

Staging staging_of_job(const Stage *stage)
{
    Staging sum = staging_of_phase(stage, DIRECTION_INPUT);
    staging_add(&sum, staging_of_phase(stage, DIRECTION_OUTPUT));
    return sum;
}

double staging_least_s(const Fleet *fleet, const JobSpec *spec)
{
    double least_s = INFINITY;
    for (int site = 0; fleet->data->plan_transfers && site < fleet->site_count; site++) {
        if (admission_allows_site(fleet, site, spec)) {
            least_s = fmin(least_s, staging_of_job(&(Stage){fleet, spec, site, NULL}).duration_s);
        }
    }
    return isinf(least_s) ? 0 : least_s;
}
