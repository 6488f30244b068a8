/* One way to put the VMs on hosts, with its cost kept up to date. */
#pragma once

#include "lbalancer/problem.h"

typedef struct {
    Load load;
    double cost;
    int count;    /* of its VMs, with those in flight to it */
    int arrivals; /* those whose home is elsewhere */
    int first;    /* of the list of its VMs, or NO_INDEX */
    int slot;     /* in the list of awake hosts */
} Occupancy;

typedef struct {
    int host; /* NO_INDEX while it is lifted */
    int next;
    int previous;
} Seat;

typedef struct {
    int spare_hosts;
    double power_w;
    double added_w; /* to what its hosts draw with every VM at home; under a demand charge */
} SiteUse;

typedef struct {
    const Problem *problem;
    double cost; /* of hosts and moves, with penalties for risks and broken rules */
    int moves;
    int awake_count;
    int *awake; /* the usable hosts that take a VM without waking */
    Seat *seats;
    Occupancy *hosts;
    SiteUse *sites;
} Placement;

/* Every VM at home. */
Placement *placement_new(const Problem *problem);
Placement *placement_clone(const Placement *placement);
void placement_assign(Placement *placement, const Placement *source);
void placement_free(Placement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Placement, placement_free)

/* Puts the VM on a host unchecked, or lifts it with NO_INDEX. */
void placement_move(Placement *placement, int vm, int host);

/* Counts a VM in flight on its destination too, or with a `sign` of -1 no longer. */
void placement_book(Placement *placement, int vm, int host, int sign);

/* The first rule against the VM's going to a host that it is not on. It may always return home
 * while no other has arrived there. */
Rule placement_check(const Placement *placement, int vm, int host, Asker asker);

/* The rule on size or risk that this load would break on the host. */
static inline Rule placement_check_load(const Problem *problem, const Bin *bin, const Load *load)
{
    if (load->memory_gib > bin->memory_gib + SIZE_TOLERANCE) {
        return RULE_MEMORY;
    }
    if (load->cpu_ghz > bin->cpu_limit_ghz + SIZE_TOLERANCE) {
        return RULE_CPU_OVERCOMMIT;
    }
    bool risky = load_peak_ghz(load, problem->deviations) > bin->capacity_ghz + SIZE_TOLERANCE;
    return risky ? RULE_OVERLOAD_RISK : RULE_NONE;
}

/* What the host is predicted to draw. */
double placement_draw_w(const Placement *placement, int host);

/* What the site's demand charge rises by, were it to draw `more_w` beyond this placement. */
double placement_peak_cost(const Placement *placement, int site, double more_w);

/* Whether it is cheaper than `cost` by more than rounding. */
bool placement_beats(const Placement *placement, double cost);

/* How far the host is from being relieved, as a share of its size; 0 if it needs no relief. */
double placement_excess(const Problem *problem, int host, const Load *load);

#define FOR_EACH_GUEST(vm, placement, host)                                                        \
    for (int(vm) = (placement)->hosts[host].first; (vm) != NO_INDEX;                               \
         (vm) = (placement)->seats[vm].next)
