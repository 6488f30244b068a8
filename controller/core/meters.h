/* Running totals of what sites and hosts draw, from which any constant load is charged by one
 * subtraction. They are the ledger's own. */
#pragma once

#include "models/fleet.h"

/* Energy with what it emitted, cost and evaporated. */
typedef struct {
    double it_j;
    double facility_j;
    double onsite_j;
    double carbon_g;
    double cost;
    double water_l;
} Usage;

typedef struct {
    Usage per_watt; /* of IT since the last settlement, with its share of the cooling */
    Time read_at;
    bool estimated;
} SiteMeter;

/* What a pool's hosts have in common. */
typedef struct {
    const ServerModel *model;
    double core_awake_w;
    double last_cores; /* the load that a host last took on, and what each of its cores drew */
    double last_core_w;
} PoolCurve;

/* Change the members up to `asleep` only between meters_read_host and meters_follow_load. */
typedef struct {
    int busy_cores;
    double scaled_cores; /* the same, each by its frequency's share of the power above idle */
    int vm_count;
    double vm_cores; /* what web VMs use, in cores at the top frequency */
    bool asleep;
    bool sleeps_when_empty;
    int site;
    PoolCurve *curve;
    double core_w;    /* above idle, of one core at the top frequency */
    double vm_core_w; /* the same, with its share of keeping the host awake */
    double idle_w;    /* what no owner is charged for */
    double it_w;
    Usage mark; /* the site's meter at the last change */
    Usage per_core;
    Usage per_vm_core;
    Usage idle; /* also collects the fractions of joules that entries leave out */
} HostMeter;

typedef struct {
    const Fleet *fleet;
    Time now;
    SiteMeter *sites;
    double *site_it_w;
    PeakMeter *peaks;  /* by site */
    PoolCurve *curves; /* by pool */
    HostMeter *hosts;
} Meters;

void meters_init(Meters *meters, const Fleet *fleet, Time now);
void meters_clear(Meters *meters);

/* Brings a host's meter and its site's up to now. */
HostMeter *meters_read_host(Meters *meters, int index);

void meters_follow_load(Meters *meters, int index);

/* Starts again from zero, which keeps differences precise. Every host must just have been read. */
void meters_restart(Meters *meters);

/* What so many joules of IT, drawn now on top of the site's load, come to. */
Usage meters_price(Meters *meters, int site, double it_j);

/* One second of a site whose hosts draw `it_w`, at the signals of `time`. Brings `until` forward to
 * their change. */
Usage site_use_second(const Site *site, Time time, double it_w, Time *until, bool *estimated);

/* Adds `factor` times what a meter gained since `mark`. */
static inline void usage_add(Usage *restrict sum, double factor, const Usage *meter,
                             const Usage *mark)
{
    sum->it_j += factor * (meter->it_j - mark->it_j);
    sum->facility_j += factor * (meter->facility_j - mark->facility_j);
    sum->onsite_j += factor * (meter->onsite_j - mark->onsite_j);
    sum->carbon_g += factor * (meter->carbon_g - mark->carbon_g);
    sum->cost += factor * (meter->cost - mark->cost);
    sum->water_l += factor * (meter->water_l - mark->water_l);
}
