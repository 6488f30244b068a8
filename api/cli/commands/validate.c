#include "api/cli/cli.h"
#include "controller/core/core.h"
#include "controller/daemon/daemon.h"
#include "datacenter/formats/scenario.h"
#include "datacenter/formats/vm_files.h"

static gboolean as_scenario;

static const GOptionEntry options[] = {
    {"scenario", 0, 0, G_OPTION_ARG_NONE, &as_scenario,
     "Check it for simulate, with its workload, and not for serve", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool check_scenario(const char *path, const Fleet *fleet, GError **error)
{
    g_autoptr(Core) trial = core_new(fleet, 0, false, error);
    g_autoptr(Workload) workload = trial ? scenario_load_workload(path, fleet, error) : NULL;
    if (!workload || !vm_files_named(fleet)) {
        return workload != NULL;
    }
    g_autoptr(VmWorkload) vms = vm_files_load(path, fleet, fleet->network, error);
    return vms != NULL;
}

static bool run(const CliCall *call, GError **error)
{
    const char *path = call->arguments[0];
    g_autoptr(Fleet) fleet =
        scenario_load_fleet(path, NULL, as_scenario ? FLEET_SIMULATED : FLEET_SERVED, error);
    if (!fleet ||
        !(as_scenario ? check_scenario(path, fleet, error) : daemon_check_fleet(fleet, error))) {
        return false;
    }
    if (call->json) {
        json_auto_t *json = json_pack("{sb si si}", "valid", true, "sites", fleet->site_count,
                                      "hosts", fleet->host_count);
        cli_print_json(json);
    } else {
        g_print("Valid: %d host(s) at %d site(s).\n", fleet->host_count, fleet->site_count);
    }
    return true;
}

const CliCommand validate_command = {
    .name = "validate",
    .usage = "FILE",
    .summary = "Check a configuration and the files that it names, contacting nothing",
    .example = "sunward validate fleet.yaml",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
