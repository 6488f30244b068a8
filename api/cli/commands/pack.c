#include "lbalancer/pack.h"

#include <stdio.h>

#include "api/cli/cli.h"
#include "datacenter/formats/scenario.h"
#include "datacenter/formats/vm_files.h"

static char *placements_path;

static const GOptionEntry options[] = {
    {"placements", 0, 0, G_OPTION_ARG_FILENAME, &placements_path, "Write each VM's host to a file",
     "CSV"},
    G_OPTION_ENTRY_NULL,
};

static Snapshot *take_snapshot(const Fleet *fleet, const VmWorkload *workload)
{
    Snapshot *snapshot =
        snapshot_new(fleet, fleet->network, &fleet->limits, (int)workload->vms->len);
    for (int vm = 0; vm < snapshot->vm_count; vm++) {
        snapshot->vms[vm].vm = vm_ref(vm_workload_at(workload, vm)->vm);
        snapshot->vms[vm].host = vm_workload_at(workload, vm)->host;
    }
    return snapshot;
}

static bool write_placements(const Fleet *fleet, const VmWorkload *workload, const int *host_of,
                             GError **error)
{
    g_autoptr(GArray) placements = g_array_new(FALSE, FALSE, sizeof(VmPlacement));
    for (guint vm = 0; vm < workload->vms->len; vm++) {
        VmPlacement placement = {workload->sample_count > 0 ? workload->times[0] : 0,
                                 vm_workload_at(workload, (int)vm)->vm->name, host_of[vm]};
        g_array_append_val(placements, placement);
    }
    return vm_files_write_placements(placements_path, fleet, placements, error);
}

static void print_result(const CliCall *call, const Snapshot *snapshot, const PackingResult *result)
{
    if (call->json) {
        json_auto_t *json = json_pack("{s:i, s:i, s:i}", "hosts", result->bins, "lower_bound",
                                      result->lower_bound, "vms", snapshot->vm_count);
        cli_print_json(json);
        return;
    }
    printf("VMs:   %d\nHosts: %d of %d", snapshot->vm_count, result->bins,
           snapshot->fleet->host_count);
    if (result->bins == result->lower_bound) {
        puts(", the fewest possible");
    } else {
        printf("; no placement takes fewer than %d\n", result->lower_bound);
    }
}

static bool run(const CliCall *call, GError **error)
{
    const char *path = call->arguments[0];
    g_autoptr(Fleet) fleet = scenario_load_fleet(path, NULL, FLEET_SIMULATED, error);
    if (!fleet) {
        return false;
    }
    g_autoptr(VmWorkload) workload = vm_files_load(path, fleet, fleet->network, error);
    if (!workload) {
        return false;
    }
    g_autoptr(Snapshot) snapshot = take_snapshot(fleet, workload);
    g_autofree int *host_of = g_new(int, snapshot->vm_count);
    PackingResult result;
    if (!pack_vms(snapshot, host_of, &result, error) ||
        (placements_path && !write_placements(fleet, workload, host_of, error))) {
        return false;
    }
    print_result(call, snapshot, &result);
    return true;
}

const CliCommand pack_command = {
    .name = "pack",
    .usage = "SCENARIO",
    .summary = "Place a scenario's VMs, at their full size, on the fewest hosts",
    .example = "sunward pack fleet.yaml --placements placements.csv",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
