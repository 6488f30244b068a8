/* Performance counters for the whole host, where the kernel offers them. */
#pragma once

#include "datacenter/agent/kernel.h"
#include "models/host_report.h"

typedef struct Counters Counters;

/* `type` is a PERF_TYPE; its events 0, 1 and 3 are read as cycles, instructions and cache misses,
 * which is what they are in PERF_TYPE_HARDWARE. */
Counters *counters_new(const cpu_set_t *online, uint32_t type);
void counters_free(Counters *counters);

/* Sets the counts since the last call, or NAN. */
void counters_sample(Counters *counters, HostReading *reading);

void counters_describe(const Counters *counters, HostReport *report);
