/* Removes what abandoned attempts have left on hosts that were silent, once those answer. */
#pragma once

#include "datacenter/libvirt/hypervisor.h"

typedef struct Sweeper Sweeper;

/* `hypervisors` is as in the fleet, and NULL for other drivers' hosts. It borrows its arguments. */
Sweeper *sweeper_new(const char *installation, const GPtrArray *hypervisors, Workers *workers);

/* Free the workers first. Takes NULL. */
void sweeper_free(Sweeper *sweeper);

/* From any thread. Only VMs of the attempts that are named here are ever removed. */
void sweeper_add(Sweeper *sweeper, int64_t job_id, int attempt);
