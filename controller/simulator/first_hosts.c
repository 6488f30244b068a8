#include "controller/simulator/first_hosts.h"

#include "lbalancer/guard.h"

#define MEMORY_TOLERANCE_GIB 1e-6

static bool check_memory(const Fleet *fleet, const VmWorkload *workload, GError **error)
{
    g_autofree double *used_gib = g_new0(double, fleet->host_count);
    for (guint i = 0; i < workload->vms->len; i++) {
        const WorkloadVm *entry = vm_workload_at(workload, (int)i);
        if (entry->host == NO_INDEX) {
            continue;
        }
        double memory_gib = fleet_pool_of(fleet, entry->host)->model->memory_gib;
        used_gib[entry->host] += entry->vm->memory_gib;
        if (used_gib[entry->host] > memory_gib + MEMORY_TOLERANCE_GIB) {
            return fail(error, ERROR_INPUT,
                        "VM %s does not fit: the VMs on %s need more than its %g GiB",
                        entry->vm->name, fleet->hosts[entry->host].name, memory_gib);
        }
    }
    return true;
}

static Snapshot *take_snapshot(const Fleet *fleet, const VmWorkload *workload)
{
    Snapshot *snapshot =
        snapshot_new(fleet, fleet->network, &fleet->limits, (int)workload->vms->len);
    snapshot->now = workload->times[0];
    /* Every joule costs the same, so that the start favours no site and no balancer. */
    for (int site = 0; site < fleet->site_count; site++) {
        snapshot->sites[site].cost_per_j = 1;
    }
    for (int i = 0; i < snapshot->vm_count; i++) {
        snapshot->vms[i].vm = vm_ref(vm_workload_at(workload, i)->vm);
        snapshot->vms[i].host = vm_workload_at(workload, i)->host;
    }
    return snapshot;
}

bool first_hosts_assign(const Fleet *fleet, VmWorkload *workload, GError **error)
{
    if (!check_memory(fleet, workload, error)) {
        return false;
    }
    g_autoptr(Snapshot) snapshot = take_snapshot(fleet, workload);
    g_autoptr(Guard) guard = guard_new(snapshot);
    for (int i = 0; i < snapshot->vm_count; i++) {
        WorkloadVm *entry = vm_workload_at(workload, i);
        if (entry->host != NO_INDEX) {
            continue;
        }
        Rule blocker;
        entry->host = guard_pick_host(guard, i, NO_INDEX, ASKED_BY_BALANCER, &blocker);
        if (entry->host == NO_INDEX) {
            return fail(error, ERROR_INPUT, "no host can take VM %s: %s", entry->vm->name,
                        rule_explanation(blocker));
        }
        guard_start(guard, i, entry->host);
    }
    return true;
}
