/* The energy counters of the CPU packages and their memory. Other zones are left out: cores lie
 * within their package, psys around it, and the MMIO zones repeat it. */
#pragma once

#include "models/host_report.h"

typedef struct Rapl Rapl;

Rapl *rapl_new(void);
void rapl_free(Rapl *rapl);

/* Sets the joules since the last call, or NAN. The first good read only sets a baseline. */
void rapl_sample(Rapl *rapl, double now_s, HostReading *sample);

/* Looks for zones again if there are none, as their driver may be loaded late. */
void rapl_discover(Rapl *rapl);

void rapl_describe(const Rapl *rapl, HostReport *report);

/* Where a package's sustained power limit is set. */
typedef struct {
    char *directory;
    char *file;
} RaplLimit;

/* A RaplLimit for each package that has one. */
GArray *rapl_limits(const Rapl *rapl);
