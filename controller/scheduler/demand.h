/* A job as planners see it. Immutable and shared by reference, so a replan copies none. */
#pragma once

#include "models/job.h"

/* In place of a task's memory, for a pool where the job can never run. */
enum {
    NOT_ALLOWED = -1,
    TOO_LARGE = -2,
    UNSUITED = -3, /* its hosts do not meet the job's requirements */
    LACKING = -4,  /* less the SlurmLack that keeps it from a cluster */
};

typedef struct {
    int64_t id;
    int tasks;
    int cores_per_task;
    int cores;
    double runtime_s;
    double cpu_bound;
    double efficiency;  /* the core-seconds of its own size, which are billed, over those of this */
    int ratios_offset;  /* to a ModelRatio for each model; 0 if runtime_s holds everywhere */
    int staging_offset; /* to a Staging for each site; 0 if no transfers are planned */
    Time release;       /* the earliest start */
    Time deadline;      /* TIME_NEVER for a job that is not to be delayed or slowed */
    int project;        /* among the configured ones, or NO_INDEX */
    bool has_begun;     /* a later leg of a job, which is no new start */
    bool keeps_hosts;   /* it lends cores that it must get back, so its pool is pinned */
    bool interactive;
    bool deadline_is_own;  /* and not the policy's default slack, which is never reported late */
    bool is_data_heavy;    /* its files take notably longer to reach some sites than others */
    int task_memory_mib[]; /* by pool */
} Demand;

Demand *demand_new(const Fleet *fleet, int64_t id, const JobSpec *spec, Time submitted);
Demand *demand_copy(const Demand *demand);
Demand *demand_ref(Demand *demand);
void demand_unref(Demand *demand);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Demand, demand_unref)

static inline bool demand_may_use(const Demand *demand, int pool)
{
    return demand->task_memory_mib[pool] >= 0;
}

/* Whether some site is not allowed. */
bool demand_is_restricted(const Demand *demand, const Fleet *fleet);

bool demand_is_late(const Demand *demand, Time end);

/* Whether a stored placement is still one that the job may have in this fleet. */
bool demand_accepts(const Demand *demand, const Fleet *fleet, const Placement *placement,
                    int lowest_frequency);

/* How long it holds its cores, from the launch, which may have to wake a host and boot a VM,
 * with its prolog and epilog. */
Time demand_duration_s(const Demand *demand, const Pool *pool, double frequency_ghz);

/* The cores that it takes or strands in a pool: more than its own if its memory is the larger
 * share of a host. */
double demand_footprint(const Demand *demand, const Fleet *fleet, int pool);

/* The time that it could spare if it started at `from` at the top frequency; negative for a job
 * that is not to be delayed or slowed. */
Time demand_slack_s(const Demand *demand, Time from);

/* Whether it could still meet a deadline if it had the fleet to itself. */
bool demand_has_hope(const Demand *demand, Time now);
