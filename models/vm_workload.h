/* The VMs that a simulation replays, and what they use. */
#pragma once

#include "models/vm.h"

typedef struct {
    Vm *vm;   /* managed, unless its row says otherwise */
    int host; /* where it starts, or NO_INDEX if the file leaves that open */
} WorkloadVm;

typedef struct {
    GArray *vms; /* WorkloadVm, in the file's order */
    /* Sample i holds from times[i] to times[i + 1], and only the simulated site may look at it
     * before then. There are no samples if the scenario names no usage. */
    int sample_count;
    Time *times;
    float *usage_percent; /* of cpu_ghz: for each sample, a row of all VMs */
} VmWorkload;

VmWorkload *vm_workload_new(void);
void vm_workload_free(VmWorkload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VmWorkload, vm_workload_free)

static inline WorkloadVm *vm_workload_at(const VmWorkload *workload, int vm)
{
    return &g_array_index(workload->vms, WorkloadVm, vm);
}

/* Appends a managed VM without a name or a host. The entry lasts until the next is added. */
WorkloadVm *vm_workload_add(VmWorkload *workload);

/* Makes room for the samples, all zero, once the VMs are added. */
void vm_workload_reserve(VmWorkload *workload, int sample_count);

double vm_workload_demand_ghz(const VmWorkload *workload, int sample, int vm);

/* A row of the placements file. */
typedef struct {
    Time time;
    const char *vm;
    int host;
} VmPlacement;
