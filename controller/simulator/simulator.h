/* Replays a workload through the core, on a virtual clock and simulated hosts. */
#pragma once

#include "controller/core/core.h"
#include "controller/simulator/measures.h"
#include "models/figures.h"
#include "models/job.h"
#include "models/vm_workload.h"
#include "models/workload.h"

typedef struct {
    Figures totals;
    Figures *sites;
    GArray *runs;      /* WorkloadRun, in order of ending */
    GArray *stretches; /* WorkloadRun: the parts of the jobs that changed course */
    int suspensions;
    int job_moves;
    GPtrArray *refusals; /* a message for each job that can never fit */
    double objective;    /* of the jobs, as the planners count it at the configured taxes */
    Time start;
    Time end;
    int failed;    /* stopped by their time limit */
    int cancelled; /* never run, since a job that they waited for failed or was refused */
    int late;
    double late_core_hours;
    double mean_wait_s;
    Measures *measures;
    int vm_count;
    int migrations;        /* that arrived */
    double overload_ratio; /* of the time of hosts with VMs */
    double unserved_ratio; /* of the CPU that VMs asked for */
    GArray *placements;    /* VmPlacement, in order of time */
    GStringChunk *names;   /* those that the placements point to */
    bool estimated;        /* some of the time had no signal data */
    json_t *status;        /* core_status at the end */
} Simulation;

/* `vms` may be NULL; those of them that have no host are given one. `steps_done` may be NULL; it
 * counts jobs and usage samples atomically, for a progress bar on another thread. */
Simulation *simulate(const Fleet *fleet, const Workload *workload, VmWorkload *vms, int *steps_done,
                     GError **error);

/* Sees all that a leader would store: jobs with their explanations, and the ledger by the hour. */
typedef struct {
    Time until; /* the replay stops then, whatever is still open */
    void (*see)(void *context, const CoreOutput *output);
    void *context;
} Witness;

Simulation *simulate_witnessed(const Fleet *fleet, const Workload *workload, const Witness *witness,
                               GError **error);

void simulation_free(Simulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)
