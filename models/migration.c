#include "models/migration.h"

#define BYTES_PER_MIB 1048576.0
#define S_PER_MS 1e-3

/* QEMU pauses the guest once the rest can be sent in this time. */
#define PAUSE_LIMIT_S 0.3
#define RESUME_S 0.02
#define ROUND_LIMIT 30

/* The fit of Liu et al. (HPDC 2011): 0.512 J per MB sent, and 20.165 J. */
#define ENERGY_J_PER_GB 512
#define ENERGY_J_PER_MOVE 20.165

MigrationPath migration_path(const Network *network, const BalancerLimits *limits, int from_site,
                             int to_site, bool copies_disk)
{
    const Link *link = network_link(network, from_site, to_site);
    double host_share = network_host_gbit_per_s(network) / limits->max_moves_per_host;
    double link_share = link->gbit_per_s / limits->max_moves_per_link;
    return (MigrationPath){MIN(host_share, link_share), link, copies_disk};
}

MigrationEstimate migration_estimate(const Vm *vm, const MigrationPath *path)
{
    double bytes_per_s = path->gbit_per_s * BYTES_PER_GBIT;
    double memory_bytes = vm->memory_gib * MIB_PER_GIB * BYTES_PER_MIB;
    double rewritten_ratio = MIN(vm->dirty_mib_per_s * BYTES_PER_MIB / bytes_per_s, 1);
    double pause_bytes = PAUSE_LIMIT_S * bytes_per_s;
    double sent_bytes = path->copies_disk ? vm->disk_gib * MIB_PER_GIB * BYTES_PER_MIB : 0;
    double left_bytes = memory_bytes;
    for (int round = 0; round < ROUND_LIMIT && left_bytes > pause_bytes; round++) {
        sent_bytes += left_bytes;
        left_bytes *= rewritten_ratio;
    }
    MigrationEstimate estimate = {.converges = left_bytes <= pause_bytes};
    estimate.duration_s = sent_bytes / bytes_per_s;
    if (estimate.converges) {
        sent_bytes += left_bytes;
        estimate.downtime_s =
            left_bytes / bytes_per_s + path->link->latency_ms * S_PER_MS + RESUME_S;
        estimate.duration_s += estimate.downtime_s;
    }
    estimate.traffic_gb = sent_bytes / BYTES_PER_GB;
    estimate.energy_j = ENERGY_J_PER_GB * estimate.traffic_gb + ENERGY_J_PER_MOVE;
    estimate.wide_area_energy_j = path->link->energy_kwh_per_gb * J_PER_KWH * estimate.traffic_gb;
    estimate.egress_cost = path->link->egress_price_per_gb * estimate.traffic_gb;
    return estimate;
}
