/* All that the balancer knows. It owns its arrays and shares only what is immutable, so a worker
 * thread can plan from it. Sites and hosts are numbered as in the fleet. */
#pragma once

#include "lbalancer/usage.h"
#include "models/migration.h"

/* Means over the limits' payback_s. */
typedef struct {
    double cost_per_j;     /* of one more IT joule, with cooling, taxes and VCT */
    double carbon_g_per_j; /* likewise */
    /* Under a power cap, the IT watts that are left for the hosts that hold VMs, each counted at
     * the full power of the cores that jobs leave. Otherwise INFINITY. */
    double power_limit_w;

    /* Under a demand charge, the IT watts that the site can add before its billed peak rises, and
     * what each watt beyond them costs. Otherwise zeros. */
    double peak_room_w;
    double peak_cost_per_w;
} SnapshotSite;

typedef struct {
    bool up;      /* running, or asleep and able to wake */
    bool drained; /* takes no VM, and its own are moved away */
    bool sleeps;  /* when empty; otherwise emptying it saves no idle power */
    int rack;     /* within its site, from 0 */
    int job_cores;
    double job_memory_gib;
    int cpu_class;
    int storage; /* hosts with the same number share their disks; NO_INDEX shares with none */
} SnapshotHost;

typedef struct {
    const Vm *vm;  /* a reference, which the snapshot drops */
    int host;      /* NO_INDEX for a VM that is still to be given its first host */
    int moving_to; /* NO_INDEX unless a move is in flight; then it counts on both hosts */
    int cpu_class; /* the CPU that the running guest needs */
    UsageHistory usage;
    Time moved_at; /* when its last move ended, or TIME_NEVER */
} SnapshotVm;

typedef struct {
    int vm;
    int host;
} FailedPair;

typedef struct {
    const Fleet *fleet;
    const Network *network;
    BalancerLimits limits;
    Time now;
    uint64_t seed;  /* keep it the same from round to round, so that a settled fleet stays so */
    int moves_left; /* balancer_limits_daily_moves, less the moves of the last 24 hours */
    /* Host time in the last 24 hours, and the part of it in overload. With them the headroom is
     * corrected where the predictions have proved too bold or too timid. Zeros if unknown. */
    double awake_s;
    double overloaded_s;
    SnapshotSite *sites;
    SnapshotHost *hosts;
    SnapshotVm *vms;
    int vm_count;
    /* cpu_runs_on[guest's class * cpu_class_count + host's class], owned; NULL if all can. */
    bool *cpu_runs_on;
    int cpu_class_count;
    GArray *failed_pairs; /* FailedPair: moves that are not to be tried again */
} Snapshot;

/* Hosts start up, empty of jobs and sleeping as their pool does; VMs without a host or a move;
 * sites free and uncapped; and the day's moves unspent. The caller fills in what differs. */
Snapshot *snapshot_new(const Fleet *fleet, const Network *network, const BalancerLimits *limits,
                       int vm_count);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* The way from a VM's host to another, for migration_estimate. */
MigrationPath snapshot_path(const Snapshot *snapshot, int from_host, int to_host);
