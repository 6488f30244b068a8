/* Lists the domains of the hosts and samples their usage. That takes one call a host, and a few
 * more for a domain that is new, has changed, or has not been read for some minutes. */
#pragma once

#include "datacenter/libvirt/hypervisor.h"

typedef struct Census Census;

/* `hypervisors` is as in the fleet, with NULL for other drivers' hosts. */
Census *census_new(const Fleet *fleet, const char *installation, const GPtrArray *hypervisors,
                   Workers *workers, Reporter *reporter);

/* Free the workers first. */
void census_free(Census *census);
