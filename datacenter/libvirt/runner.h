/* The attempts that the driver has been told of, until they are gone. See Driver for the calls. */
#pragma once

#include "datacenter/libvirt/hypervisor.h"
#include "datacenter/libvirt/task_order.h"

typedef struct Runner Runner;

/* All of it is borrowed. */
typedef struct {
    const Fleet *fleet;
    const char *installation;
    const BootImage *images;      /* as in the fleet */
    const GPtrArray *hypervisors; /* likewise */
    Workers *workers;
    Reporter *reporter;
} RunnerHome;

Runner *runner_new(const RunnerHome *home);

/* Has nothing more created or launched. */
void runner_interrupt(Runner *runner);

/* Free the workers first. Takes NULL. */
void runner_free(Runner *runner);

/* Starts or adopts the attempt, and carries out the change and the size that its course has. */
void runner_pursue(Runner *runner, const Job *job);

void runner_throttle(Runner *runner, const Job *job);
void runner_stop(Runner *runner, const Job *job);
