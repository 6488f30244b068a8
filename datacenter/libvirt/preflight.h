/* Whether a VM can move. A refusal reads as a clause about the VM, and its code is ERROR_CONFLICT
 * where another try would meet the same. Nothing is changed. */
#pragma once

#include "datacenter/libvirt/library.h"

/* What holds for any destination. Adds the size of its disks to `disk_bytes`. */
bool preflight_source(virDomain *domain, xmlDoc *description, bool copies_disks, double *disk_bytes,
                      GError **error);

bool preflight_destination(virDomain *domain, xmlDoc *description, virConnect *destination,
                           GError **error);
