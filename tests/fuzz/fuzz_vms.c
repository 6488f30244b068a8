/* A table of VMs and, after a form feed, their usage. */
#include <string.h>

#include "datacenter/formats/scenario.h"
#include "datacenter/formats/vm_files.h"
#include "tests/fuzz/input.h"

static const char scenario[] =
    "server_models: {m: {cores: 8, memory_gib: 32, frequencies_ghz: [2], power_w: [50, 99]}}\n"
    "sites: [{name: s, carbon: {constant: 1}, price: {constant: 1}, cooling: {pue: 1},\n"
    "         hosts: [{name: h, model: m, count: 2}]}]\n"
    "workload: {vms: {file: vms.csv, usage: usage.csv}}\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Fleet *fleet;
    if (!fleet) {
        input_write("scenario", scenario, strlen(scenario));
        fleet = scenario_load_fleet("scenario", NULL, FLEET_SIMULATED, NULL);
    }
    const uint8_t *divide = memchr(data, '\f', size);
    size_t first_size = divide ? (size_t)(divide - data) : size;
    size_t skipped = first_size + (divide != NULL);
    input_write("vms.csv", data, first_size);
    input_write("usage.csv", data + skipped, size - skipped);
    GError *error = NULL;
    g_autoptr(VmWorkload) vms = vm_files_load("scenario", fleet, fleet->network, &error);
    input_check_verdict(vms, &error);
    return 0;
}
