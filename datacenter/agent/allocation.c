#include "datacenter/agent/allocation.h"

void cpu_groups_add(GArray *groups, CpuGroup group)
{
    for (guint i = groups->len; i-- > 0;) {
        const CpuGroup *other = &g_array_index(groups, CpuGroup, i);
        if (cpu_set_overlaps(&group.cpus, &other->cpus)) {
            CPU_OR(&group.cpus, &group.cpus, &other->cpus);
            CPU_OR(&group.first_threads, &group.first_threads, &other->first_threads);
            group.settable &= other->settable;
            g_array_remove_index(groups, i);
        }
    }
    g_array_append_val(groups, group);
}

static int allowed_cores(const GArray *groups, const CpuRequest *request)
{
    int cores = 0;
    for (guint i = 0; i < groups->len; i++) {
        cpu_set_t usable;
        CPU_AND(&usable, &g_array_index(groups, CpuGroup, i).first_threads, &request->allowed);
        cores += CPU_COUNT(&usable);
    }
    return cores;
}

/* From the last group down, since the host's own work gathers on the first CPUs. */
static void take_groups(const GArray *groups, const CpuRequest *request, const cpu_set_t *among,
                        bool whole_cores, CpuGrant *grant)
{
    for (guint i = groups->len; i-- > 0 && CPU_COUNT(&grant->seats) < request->vcpus;) {
        const CpuGroup *group = &g_array_index(groups, CpuGroup, i);
        if (group->settable && cpu_set_within(&group->cpus, among) &&
            cpu_set_within(&group->cpus, &request->allowed) &&
            !cpu_set_overlaps(&group->cpus, &request->reserved)) {
            CPU_OR(&grant->cpus, &grant->cpus, &group->cpus);
            CPU_OR(&grant->seats, &grant->seats,
                   whole_cores ? &group->first_threads : &group->cpus);
        }
    }
}

bool allocate_cpus(const GArray *groups, const CpuRequest *request, CpuGrant *grant, GError **error)
{
    *grant = (CpuGrant){0};
    int cores = allowed_cores(groups, request);
    bool whole_cores = request->vcpus + request->other_vcpus <= cores;
    take_groups(groups, request, &request->previous, whole_cores, grant);
    take_groups(groups, request, &request->allowed, whole_cores, grant);
    if (CPU_COUNT(&grant->seats) < request->vcpus) {
        return fail(error, ERROR_CONFLICT,
                    "it needs %d CPUs whose frequency can be set and that no other VM holds, and "
                    "there are %d",
                    request->vcpus, CPU_COUNT(&grant->seats));
    }
    int left = (whole_cores ? cores : CPU_COUNT(&request->allowed)) - CPU_COUNT(&grant->seats);
    return left >= request->other_vcpus ||
           fail(error, ERROR_CONFLICT,
                "it would leave %d CPUs for the %d vCPUs of other VMs, which would slow them", left,
                request->other_vcpus);
}
