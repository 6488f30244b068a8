/* What hosts offer to jobs, and what jobs claim of them: the border with the balancer. */
#include "controller/scheduler/planner_private.h"

static void resize_host(Planner *planner, int host, int cores)
{
    int pool = planner->fleet->hosts[host].pool;
    planner->sites_changed[planner->fleet->pools[pool].site] = true;
    planner->pools[pool].freed |= cores > planner->hosts[host].cores;
    planner->hosts[host].cores = cores;
    occupancy_set_cores(planner->occupancy, host, cores);
}

/* A host whose jobs exceed what it offers takes no more until they do not. */
static inline void review_host(Planner *planner, int host)
{
    int offered = planner->offered_cores[host];
    int cores = occupancy_busy_cores(planner->occupancy, host) <= offered ? offered : 0;
    if (planner->hosts[host].cores != cores) {
        resize_host(planner, host, cores);
    }
}

void planner_occupy(Planner *planner, const Booking *booking, int sign)
{
    for (int i = 0; i < booking->share_count; i++) {
        occupancy_take(planner->occupancy, booking->shares[i].host,
                       sign * booking->shares[i].tasks * booking->demand->cores_per_task);
    }
}

void planner_review_hosts(Planner *planner, const Booking *booking)
{
    for (int i = 0; i < booking->share_count; i++) {
        review_host(planner, booking->shares[i].host);
    }
}

void planner_set_host(Planner *planner, int host, const HostOffer *offer)
{
    const Pool *pool = &planner->fleet->pools[planner->fleet->hosts[host].pool];
    const ServerModel *model = pool->model;
    /* Memory goes with cores, so that any free core still serves any small task. */
    int64_t memory_mib = MAX(server_memory_mib(model), 1);
    int64_t memory_cores =
        (offer->vm_memory_mib * (int64_t)model->cores + memory_mib - 1) / memory_mib;
    int vm_cores = MIN(offer->vm_cores, model->cores);
    planner->offered_cores[host] =
        offer->takes_jobs ? (int)MAX(model->cores - MAX(vm_cores, memory_cores), 0) : 0;
    planner->sites_changed[pool->site] |= planner->hosts[host].vm_cores != vm_cores;
    planner->sites_changed[pool->site] |= planner->hosts[host].is_silent != offer->is_silent;
    planner->hosts[host].is_silent = offer->is_silent;
    planner->hosts[host].vm_cores = vm_cores;
    planner->hosts[host].vm_memory_mib = offer->vm_memory_mib;
    planner->hosts[host].vm_power_w = offer->vm_power_w;
    review_host(planner, host);
}

static void claim_pool(Planner *planner, int index, Amount *claims)
{
    const Pool *pool = &planner->fleet->pools[index];
    for (int host = pool->first_host; host < pool->first_host + pool->host_count; host++) {
        claims[host] = (Amount){0, 0};
    }
    bool has_waiting = false;
    for (GList *link = timeline_bookings(planner->timeline, index)->head; link; link = link->next) {
        const Booking *booking = link->data;
        bool runs = booking->running && booking->placement.start <= planner->now;
        has_waiting |= !runs;
        for (int i = 0; runs && i < booking->share_count; i++) {
            const Share *share = &booking->shares[i];
            claims[share->host].units += share->tasks * booking->demand->cores_per_task;
            claims[share->host].memory +=
                share->tasks * MAX(booking->demand->task_memory_mib[index], 0);
        }
    }
    for (int host = pool->first_host; has_waiting && host < pool->first_host + pool->host_count;
         host++) {
        Amount peak = timeline_host_peak(planner->timeline, host, planner->now);
        claims[host].units = MAX(claims[host].units, peak.units);
        claims[host].memory = MAX(claims[host].memory, peak.memory);
    }
}

void planner_job_claims(Planner *planner, Amount *claims)
{
    planner_follow_hosts(planner);
    for (int pool = 0; pool < planner->fleet->pool_count; pool++) {
        claim_pool(planner, pool, claims);
    }
}

double planner_spare_power_w(const Planner *planner, int site)
{
    return timeline_spare_power_w(planner->timeline, site, planner->now);
}
