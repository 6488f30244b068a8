/* A snapshot in the form that the search works on: names resolved, demand predicted, and
 * everything priced in money over the payback time. */
#pragma once

#include <math.h>

#include "lbalancer/guard.h"

/* Sums of sizes drift by far less than this, so an exact fill is not lost. */
#define SIZE_TOLERANCE 1e-9

/* What hosts are grouped into. The search takes any number of levels from this list. */
typedef enum {
    LEVEL_HOST,
    LEVEL_RACK,
    LEVEL_SITE,
    LEVEL_COUNT,
} Level;

typedef struct {
    GArray *members; /* int */
    int anchor;      /* of an affinity group: the host that it gathers on, or NO_INDEX */
} Group;

/* A VM. */
typedef struct {
    Load load;
    int home; /* where it is now */
    int moving_to;
    bool movable;           /* by this round's plan */
    bool resting;           /* within its cooldown */
    bool restricted;        /* by pins, sites, latency or failed moves */
    Rule broken;            /* by its staying at home */
    double local_move_cost; /* to a host like its own; NAN where a disk may be copied */
    Group *affinity;
    GPtrArray *anti_affinity; /* Group, or NULL */
} Item;

/* A host, less what jobs hold. */
typedef struct {
    double capacity_ghz;
    double memory_gib;
    double cpu_limit_ghz;
    double cost_per_w;
    double cost_per_ghz;          /* of one more GHz of demand, over the whole power curve */
    double headroom_cost_per_ghz; /* what a GHz of it is worth when the host is at its limit */
    int site;
    bool usable;       /* takes VMs */
    bool always_awake; /* even without VMs */
    bool has_peak;     /* its site has a demand charge */
    bool alarmed;      /* it holds too much at the start of the round */
    int groups[LEVEL_COUNT];
    const ServerModel *model;
    double job_load;
    double load_per_ghz;
    double full_w; /* the most that it can draw for VMs */
} Bin;

typedef struct {
    const Snapshot *snapshot;
    Item *items;
    int item_count;
    Bin *bins;
    int bin_count;
    int site_count;
    double deviations;       /* of headroom that a host must keep to take a VM */
    double alarm_deviations; /* below which it is relieved */
    double mean_cost_per_j;
    double pooling_cost_per_ghz; /* of headroom; 0 where less of it would let no host sleep */
    double move_penalty_wh;
    double cost_scale;           /* more than any one move can save */
    int free_moves;              /* those beyond are kept for relief and mending */
    GHashTable *affinity_groups; /* name to Group */
    GHashTable *anti_affinity_groups;
    GHashTable *failed_pairs;
} Problem;

Problem *problem_new(const Snapshot *snapshot);
void problem_free(Problem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Problem, problem_free)

/* Says that the VM is at rest on this host. */
void problem_set_home(Problem *problem, int vm, int host);

/* With the energy that the two hosts' models have learnt. */
MigrationEstimate problem_estimate(const Problem *problem, int vm, int host);

/* What moving from home to `host` really costs. */
double problem_move_price(const Problem *problem, int vm, int host);

/* The same with the penalties for disturbing the VM; INFINITY if the copy would not converge. */
double problem_move_cost(const Problem *problem, int vm, int host);

/* The price of a host's risk of overload. It starts from nothing well below the limit, and rises
 * at the limit as fast as the cost of more hosts would, so that the fleet shares its room evenly.
 */
double problem_risk_cost(const Problem *problem, const Bin *bin, const Load *load);

/* The same with a price on the headroom itself. That grows with the root of the variance, so it is
 * least where restless VMs share hosts and steady ones fill the others. */
double problem_headroom_cost(const Problem *problem, const Bin *bin, const Load *load);

double bin_power_w(const Bin *bin, const Load *load, bool occupied);

static inline Load load_add(const Load *load, const Load *other, double sign)
{
    return (Load){
        load->mean_ghz + sign * other->mean_ghz,     load->variance + sign * other->variance,
        load->shared_ghz + sign * other->shared_ghz, load->cpu_ghz + sign * other->cpu_ghz,
        load->memory_gib + sign * other->memory_gib,
    };
}

static inline double load_deviation_ghz(const Load *load)
{
    return sqrt(fabs(load->variance + load->shared_ghz * load->shared_ghz));
}

/* VMs never ask for more than their size, however much they vary. */
static inline double load_peak_ghz(const Load *load, double deviations)
{
    double peak_ghz = load->mean_ghz + deviations * load_deviation_ghz(load);
    return MIN(peak_ghz, load->cpu_ghz);
}
