/* Removes jobs' VMs that no attempt accounts for. */
#pragma once

#include "datacenter/libvirt/hypervisor.h"

typedef struct Sweeper Sweeper;

/* `hypervisors` is as in the fleet, and NULL for other drivers' hosts. It borrows its arguments. */
Sweeper *sweeper_new(const char *installation, const GPtrArray *hypervisors, Workers *workers);

/* Free the workers first. Takes NULL. */
void sweeper_free(Sweeper *sweeper);

/* Tries once, and only if the domain is a task of this installation. */
void sweeper_add(Sweeper *sweeper, int host, const char *domain, bool with_overlay);
