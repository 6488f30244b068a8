/* What VMs are likely to ask of their hosts' CPUs, learnt from their past alone. */
#pragma once

#include "models/codec.h"

#define USAGE_SLOT_COUNT 24

/* A plain value that starts as zeros. Its members are this module's own. To keep it over a
 * restart, store its fields; the rest is learnt again within two hours. */
typedef struct {
    double observed_s;
    double mean_ghz;
    double recent_mean_ghz;
    double variance;
    double recent_variance;
    int64_t last_slot;
    float surprises_ghz[USAGE_SLOT_COUNT]; /* a ring, by the clock, so that VMs can be compared */
} UsageHistory;

extern const Field usage_fields[];

/* Adds a sample: the mean use over [start, end), which is now over. Intervals may vary. */
void usage_observe(UsageHistory *usage, double used_ghz, Time start, Time end);

/* What one VM or several ask of a host. Every member adds up over VMs. */
typedef struct {
    double mean_ghz;
    double variance;   /* of the part that is the VM's own, in GHz squared */
    double shared_ghz; /* the deviation of the part that rises and falls with the whole fleet */
    double cpu_ghz;
    double memory_gib;
} Load;

/* Fills in the first three members of each load from its `cpu_ghz` and its demand. VMs are
 * predicted together, since what the fleet does tells about each. One that has never been observed
 * is taken to use all of its `cpu_ghz`. */
void usage_predict(const UsageHistory *const *histories, Load *loads, int count);

/* How many deviations above its mean a host's demand lies for this share of the time. */
double usage_deviations(double overload_ratio);
