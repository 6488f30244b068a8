/* Hosts that exist only as a clock: an attempt starts when its hosts are ready and succeeds when
 * its work is done. It needs no stored state, so a restarted daemon adopts attempts as it would
 * real ones. */
#pragma once

#include "models/driver.h"

/* The true runtime of a job at the top frequency, which only the simulated site may know. */
typedef double (*ActualRuntime)(void *context, const Job *job);

/* With a NULL `actual_runtime`, jobs take their runtime_s. It gets the sink's context. */
Driver *simulated_driver_new(const Fleet *fleet, const DriverSink *sink,
                             ActualRuntime actual_runtime);
