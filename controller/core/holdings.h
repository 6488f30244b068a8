/* How much of each host its owners hold, and with that their part of its embodied carbon. What no
 * one holds is idle, so a host's owners add up to its whole for the time. */
#pragma once

#include "models/figures.h"
#include "models/job.h"

typedef struct {
    double vm_cores;    /* the sizes of its web VMs, which may be more than it has */
    double held_core_s; /* charged to owners, and not yet set against the host's own time */
} Holding;

/* These fill in core_s and embodied_g. `holdings` is by host. */
void holdings_charge_job(Holding *holdings, const Pool *pool, const Job *job, int first_share,
                         int share_count, LedgerEntry *entry);

/* VMs that are larger than what jobs leave share what there is. */
void holding_charge_vm(Holding *holding, const ServerModel *model, double cores, int job_cores,
                       LedgerEntry *entry);

/* The embodied carbon of what no one has held in the last `seconds`. */
double holding_take_idle_g(Holding *holding, const ServerModel *model, Time seconds);
