/* Shares a reading's energy in whole joules that add up exactly. What the host would have drawn
 * empty is idle. Migrations take their energy from the rest, and what remains goes by CPU time,
 * weighted by the power of the frequency that it ran at. */
#pragma once

#include "controller/metering/power_fit.h"

typedef struct {
    int64_t energy_j;
    int64_t measured_j; /* the part that was measured; the rest is modelled */
} Energy;

/* A job, a VM or a migration on the host during the reading. */
typedef struct {
    const char *const *domains; /* UUIDs whose CPU time is its own; NULL-terminated, or NULL */
    double awake_j;             /* its part of idle, on a host that would otherwise sleep */
    double migration_j;         /* what the migration model expects on this host in this time */
    double weight;              /* for its part of the rest */
    Energy share;               /* the result */
} Claim;

typedef struct {
    Energy idle;
    Energy unattributed; /* the host's own processes, and domains that nobody claimed */
} Remainder;

/* Wall joules are measured. Without them the total is estimated, and RAPL's joules are its
 * measured part. `fit` may be NULL. */
Energy reading_energy(const HostReading *reading, const PowerFit *fit,
                      const ServerModel *configured);

/* The claims' shares and the remainder add up to `total`. `model` has the curve in force. */
Remainder attribute_energy(const HostReading *reading, Energy total, const ServerModel *model,
                           Claim *claims, int count);

/* The same by the claims' weights. `other_weight` is that of all else that ran. */
Remainder share_energy(Energy total, double idle_j, double other_weight, Claim *claims, int count);

/* Takes `part` of `whole` out of `energy`, as when a reading spans two hours. */
Energy energy_take(Energy *energy, double part, double whole);
