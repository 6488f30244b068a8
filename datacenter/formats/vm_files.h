/* The files about VMs: those that a scenario's `workload.vms` names, and the placements CSV. */
#pragma once

#include "models/vm_workload.h"

bool vm_files_named(const Fleet *fleet);

/* Reads the VMs of the fleet that was loaded from `scenario_path`. Errors name the file and line.
 */
VmWorkload *vm_files_load(const char *scenario_path, const Fleet *fleet, const Network *network,
                          GError **error);

/* Writes `time,vm,host`, from an array of VmPlacement. */
bool vm_files_write_placements(const char *path, const Fleet *fleet, const GArray *placements,
                               GError **error);
