/* Chooses CPUs that a job can have to itself, so that slowing them slows no other VM. */
#pragma once

#include "datacenter/agent/kernel.h"

/* CPUs that cannot differ in frequency. */
typedef struct {
    cpu_set_t cpus;
    cpu_set_t first_threads; /* one CPU of each core */
    bool settable;
} CpuGroup;

/* Merges the group with those that it overlaps. */
void cpu_groups_add(GArray *groups, CpuGroup group);

typedef struct {
    int vcpus;
    int other_vcpus;    /* of the VMs that have no CPUs of their own, and must still fit */
    cpu_set_t allowed;  /* where the job may run, less what other jobs hold */
    cpu_set_t reserved; /* CPUs that another VM is pinned to */
    cpu_set_t previous; /* what the job has held so far, and would best keep */
} CpuRequest;

typedef struct {
    cpu_set_t cpus;
    cpu_set_t seats; /* those to pin vCPUs to, one each */
} CpuGrant;

/* Counts whole cores where all the vCPUs can have one, and hardware threads otherwise. */
bool allocate_cpus(const GArray *groups, const CpuRequest *request, CpuGrant *grant,
                   GError **error);
