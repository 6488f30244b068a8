/* The RAPL limit on the CPU packages. It slows every VM on the host, so the operator must allow it.
 */
#pragma once

#include "datacenter/agent/journal.h"
#include "datacenter/agent/rapl.h"

typedef struct {
    const Rapl *rapl;
    Journal *journal;
    bool allowed;
    double ordered_w; /* 0 for none */
    char *failure;    /* why the last order did not take */
} PowerLimit;

/* Shares `package_w` evenly among the packages, never above a limit of the host's own; NAN lifts
 * it. True if the order is new. */
bool power_limit_order(PowerLimit *limit, double package_w);

bool power_limit_is_in_force(const PowerLimit *limit);

/* Adds the limit as read back, and whether one can be set. */
void power_limit_describe(const PowerLimit *limit, HostReport *report);
