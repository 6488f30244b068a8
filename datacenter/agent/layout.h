/* Plans the pins and the limits that give jobs their frequencies. */
#pragma once

#include "datacenter/agent/journal.h"
#include "models/host_orders.h"

typedef struct {
    LeaseOrder order;
    LeaseState state;
    char *reason;
    CpuGrant grant;    /* empty unless it is set or held */
    double lowest_ghz; /* of what was written to its policies */
    double highest_ghz;
    double seen_ghz;
    int misses; /* samples in a row that found it out of force */
} Lease;

bool lease_is_in_force(const Lease *lease);

/* Decides the state of each Lease that has not failed, and plans the changes in the journal. The
 * host must have its own settings. */
void layout_plan(GArray *leases, const Cpus *cpus, const Guests *guests, Journal *journal);

/* Whether the policies of its CPUs show the limit that was written. */
bool layout_limits_hold(const Lease *lease, const Cpus *cpus);
