/* The prolog and the epilog on simulated hosts. No bytes move: each takes the time that the files'
 * stated sizes need on the configured links, which no other job slows. */
#pragma once

#include "models/driver.h"

typedef struct {
    Time prolog_s;
    Time epilog_s;
    bool in_epilog;
    GArray *transfers; /* Transfer: those to report, each with the bytes of all its copies */
} SimulatedStaging;

/* NULL for a job without files. */
SimulatedStaging *simulated_staging_new(const Fleet *fleet, const Job *job);
void simulated_staging_free(SimulatedStaging *staging);

/* Reports a phase's transfers, for the attempt and at the time of `when`. */
void simulated_staging_report(const SimulatedStaging *staging, Direction direction,
                              const DriverSink *sink, Event when);

/* Call it when the command ends. True if it has begun the epilog: then call it again at that one's
 * end. */
bool simulated_staging_end(SimulatedStaging *staging, const DriverSink *sink, Event when);
