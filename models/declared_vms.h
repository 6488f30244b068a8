/* The configuration's `simulated_vms`: web VMs for a served fleet's simulated hosts. */
#pragma once

#include "models/vm_workload.h"

/* A workload of one sample, which holds for ever. */
VmWorkload *declared_vms_decode(const Fleet *fleet, GError **error);
