/* Where a scenario's VMs start. */
#pragma once

#include "models/vm_workload.h"

/* Gives each VM that has no host the cheapest that the hard rules allow. Fails if there is none,
 * or if the VMs that the file puts on a host need more memory than it has. */
bool first_hosts_assign(const Fleet *fleet, VmWorkload *workload, GError **error);
