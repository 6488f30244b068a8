/* Several simulations at once, on all cores. */
#pragma once

#include "controller/simulator/simulator.h"

typedef struct {
    char *label;
    const char *balancer; /* its name */
    Fleet *fleet;
    Workload *workload;
    VmWorkload *vms; /* or NULL */
    bool wants_bound;
    Simulation *result;
    double bound;
    GError *error;
} Trial;

void trial_free(void *data);

/* Fills in each Trial's result. `progress` may be NULL; it is called on the caller's thread a few
 * times a second, with the share that is done. Fails with the first trial's error that has one. */
bool study_run(GPtrArray *trials, void (*progress)(double done), GError **error);
