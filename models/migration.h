/* What a pre-copy live migration takes. Memory is sent while the guest runs, then what the guest
 * rewrote meanwhile, and so on, until the rest can be sent in a short pause. */
#pragma once

#include "models/vm.h"
#include "models/vm_limits.h"

typedef struct {
    double gbit_per_s; /* this move's share, which is also its bandwidth cap */
    const Link *link;
    bool copies_disk;
} MigrationPath;

typedef struct {
    bool converges; /* if not, the other figures are those of an attempt that is given up */
    double duration_s;
    double downtime_s;
    double traffic_gb;
    double energy_j; /* IT energy of the two hosts together */
    double wide_area_energy_j;
    double egress_cost;
} MigrationEstimate;

/* A move gets the share that is left to it when hosts and link carry all the moves they may. */
MigrationPath migration_path(const Network *network, const BalancerLimits *limits, int from_site,
                             int to_site, bool copies_disk);

MigrationEstimate migration_estimate(const Vm *vm, const MigrationPath *path);
