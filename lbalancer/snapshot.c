#include "lbalancer/snapshot.h"

#include <math.h>

Snapshot *snapshot_new(const Fleet *fleet, const Network *network, const BalancerLimits *limits,
                       int vm_count)
{
    Snapshot *snapshot = g_new(Snapshot, 1);
    *snapshot = (Snapshot){
        .fleet = fleet,
        .network = network,
        .limits = *limits,
        .moves_left = balancer_limits_daily_moves(limits, vm_count),
        .sites = g_new(SnapshotSite, fleet->site_count),
        .hosts = g_new(SnapshotHost, fleet->host_count),
        .vms = g_new(SnapshotVm, vm_count),
        .vm_count = vm_count,
        .failed_pairs = g_array_new(FALSE, FALSE, sizeof(FailedPair)),
    };
    for (int site = 0; site < fleet->site_count; site++) {
        snapshot->sites[site] = (SnapshotSite){.power_limit_w = INFINITY};
    }
    for (int host = 0; host < fleet->host_count; host++) {
        bool sleeps = fleet->pools[fleet->hosts[host].pool].sleeps;
        snapshot->hosts[host] = (SnapshotHost){.up = true, .sleeps = sleeps, .storage = NO_INDEX};
    }
    for (int vm = 0; vm < vm_count; vm++) {
        snapshot->vms[vm] =
            (SnapshotVm){.host = NO_INDEX, .moving_to = NO_INDEX, .moved_at = TIME_NEVER};
    }
    return snapshot;
}

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot) {
        return;
    }
    for (int vm = 0; vm < snapshot->vm_count; vm++) {
        vm_unref(snapshot->vms[vm].vm);
    }
    g_array_unref(snapshot->failed_pairs);
    g_free(snapshot->cpu_runs_on);
    g_free(snapshot->sites);
    g_free(snapshot->hosts);
    g_free(snapshot->vms);
    g_free(snapshot);
}

MigrationPath snapshot_path(const Snapshot *snapshot, int from_host, int to_host)
{
    const Fleet *fleet = snapshot->fleet;
    int storage = snapshot->hosts[from_host].storage;
    bool shared = storage != NO_INDEX && storage == snapshot->hosts[to_host].storage;
    return migration_path(snapshot->network, &snapshot->limits,
                          fleet->pools[fleet->hosts[from_host].pool].site,
                          fleet->pools[fleet->hosts[to_host].pool].site, !shared);
}
