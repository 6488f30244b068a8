/* Where VMs should run: a snapshot in, an ordered list of moves out. */
#pragma once

#include "lbalancer/rule.h"
#include "lbalancer/snapshot.h"

typedef enum {
    REASON_RULE,        /* mends a broken rule, which may be that its host is drained */
    REASON_OVERLOAD,    /* relieves a host whose risk is near or above max_overload_ratio */
    REASON_CONSOLIDATE, /* helps to empty a host, which then sleeps */
    REASON_CHEAPER,     /* to a cleaner or cheaper site, or a more efficient host */
    REASON_MAKE_ROOM,   /* for another move of the plan */
} MoveReason;

extern const char *const move_reason_names[];

typedef struct {
    int vm; /* its index in the snapshot */
    int from;
    int to;
    MoveReason reason;
    Rule mends; /* with REASON_RULE */
    MigrationEstimate estimate;
} Move;

/* Carried out one by one, each move passes guard_check in its turn. Moves may also overlap or
 * overtake each other, as long as each passes when it starts. No VM moves twice. The savings are
 * predicted over payback_s, net of the moves, and may be negative in a plan that relieves or mends.
 */
typedef struct {
    Move *moves;
    int move_count;
    double gain; /* in money, with VCT */
    double energy_saved_j;
    double carbon_saved_g;
    int hosts_emptied;     /* less those newly occupied */
    double objective;      /* what the search minimises, with its penalties; for comparing plans */
    int64_t steps;         /* the effort spent */
    int64_t steps_to_best; /* when the genetic search had this plan; 0 without one */
} BalancerPlan;

void balancer_plan_free(BalancerPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BalancerPlan, balancer_plan_free)

typedef struct Balancer Balancer;

/* mlgga, which NULL stands for, gga, ffd or none. The error lists them. */
const Balancer *balancer_find(const char *name, GError **error);
const char *balancer_name(const Balancer *balancer);

/* The same snapshot always gives the same plan. */
BalancerPlan *balancer_plan(const Balancer *balancer, const Snapshot *snapshot);
