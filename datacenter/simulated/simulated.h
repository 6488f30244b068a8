/* Hosts that exist only as a clock: an attempt starts when its hosts are ready and succeeds when
 * its work is done. It needs no stored state, so a restarted daemon adopts attempts as it would
 * real ones. Web VMs move as the pre-copy model says, and a host takes its wake_s to wake. */
#pragma once

#include "models/driver.h"
#include "models/vm_workload.h"

/* The true runtime of a job at the top frequency, which only the simulated site may know. */
typedef double (*ActualRuntime)(void *context, const Job *job);

/* With a NULL `actual_runtime`, jobs take their runtime_s. It gets the sink's context. The hosts
 * carry the simulated_vms of a served fleet. */
Driver *simulated_driver_new(const Fleet *fleet, const DriverSink *sink,
                             ActualRuntime actual_runtime);

/* Gives the hosts these VMs for as long as their usage lasts. Each must have a host, and
 * `workload` must outlive the driver. */
void simulated_driver_replay(Driver *driver, const VmWorkload *workload);

/* How well web VMs have been served, over the time of the hosts that held any. */
typedef struct {
    double awake_s;
    double overloaded_s;
    double demand_ghz_s;
    double unserved_ghz_s;
} Service;

Service simulated_driver_service(Driver *driver);
