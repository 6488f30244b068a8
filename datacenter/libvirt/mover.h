/* The moves and purges that are under way. The functions are those of Driver. */
#pragma once

#include "datacenter/libvirt/hypervisor.h"

typedef struct Mover Mover;

/* `hypervisors` is as in the fleet. Only the three requests read the fleet. */
Mover *mover_new(const Fleet *fleet, const char *installation, const GPtrArray *hypervisors,
                 Workers *workers, Reporter *reporter);

/* Free the workers first. The hosts carry on with what they are sending. */
void mover_free(Mover *mover);

void mover_migrate(Mover *mover, const Migration *migration);
void mover_abort(Mover *mover, const Migration *migration);
void mover_purge(Mover *mover, const Migration *migration);
