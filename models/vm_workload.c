#include "models/vm_workload.h"

static void workload_vm_clear(void *entry)
{
    vm_unref(((WorkloadVm *)entry)->vm);
}

VmWorkload *vm_workload_new(void)
{
    VmWorkload *workload = g_new0(VmWorkload, 1);
    workload->vms = g_array_new(FALSE, FALSE, sizeof(WorkloadVm));
    g_array_set_clear_func(workload->vms, workload_vm_clear);
    return workload;
}

void vm_workload_free(VmWorkload *workload)
{
    if (workload) {
        g_array_unref(workload->vms);
        g_free(workload->times);
        g_free(workload->usage_percent);
        g_free(workload);
    }
}

WorkloadVm *vm_workload_add(VmWorkload *workload)
{
    WorkloadVm entry = {vm_new(), NO_INDEX};
    entry.vm->rules.managed = true;
    g_array_append_val(workload->vms, entry);
    return vm_workload_at(workload, (int)workload->vms->len - 1);
}

void vm_workload_reserve(VmWorkload *workload, int sample_count)
{
    workload->sample_count = sample_count;
    workload->times = g_new0(Time, sample_count + 1);
    workload->usage_percent = g_new0(float, ((size_t)sample_count * workload->vms->len));
}

double vm_workload_demand_ghz(const VmWorkload *workload, int sample, int vm)
{
    double percent = workload->usage_percent[(size_t)sample * workload->vms->len + vm];
    return vm_workload_at(workload, vm)->vm->cpu_ghz * percent / 100;
}
