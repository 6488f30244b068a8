/* A placement from scratch on the fewest hosts, with every VM at its full size. */
#pragma once

#include "lbalancer/packing.h"
#include "lbalancer/snapshot.h"

/* Writes each VM's host. Only an unmanaged VM keeps the host that the snapshot gives it. Hosts are
 * filled to their cores at the top frequency, or to a cpu_overcommit that is lower. */
bool pack_vms(const Snapshot *snapshot, int *host_of, PackingResult *result, GError **error);
