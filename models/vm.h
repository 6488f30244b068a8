/* A web VM: its size, and the operator's rules on where it may run. */
#pragma once

#include "models/fleet.h"
#include "models/network.h"

/* A list that is NULL or empty sets no rule, and so does a `users` that is NULL or "". */
typedef struct {
    bool managed;          /* an unmanaged VM takes room and never moves */
    char **pins;           /* the only hosts that it may run on */
    char **sites;          /* the only sites */
    char **affinity;       /* at most one group, whose members share a host */
    char **anti_affinity;  /* groups whose members never share a host */
    char *users;           /* a location in the network's user_latency_ms */
    double max_latency_ms; /* from there; NAN for no limit */
} VmRules;

extern const Field vm_rules_fields[];

/* Counted by reference, so that snapshots share it between threads. Once shared it is immutable:
 * to change a VM, change a vm_copy and put that in its place. */
typedef struct {
    char *name;
    double cpu_ghz; /* summed over its vCPUs */
    double memory_gib;
    double dirty_mib_per_s; /* how fast it rewrites its memory */
    double disk_gib;        /* copied in a move between hosts that share no storage */
    VmRules rules;
} Vm;

/* All but the rules. */
extern const Field vm_fields[];

/* Unnamed, unmanaged and without rules. */
Vm *vm_new(void);
Vm *vm_copy(const Vm *vm);
const Vm *vm_ref(const Vm *vm);
void vm_unref(const Vm *vm); /* takes NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vm, vm_unref)

/* Refuses rules that name what the fleet lacks, or that leave the VM nowhere to run. */
bool vm_rules_check(const VmRules *rules, const Fleet *fleet, const Network *network,
                    GError **error);

bool vm_rules_allow_host(const VmRules *rules, const Host *host);
bool vm_rules_allow_site(const VmRules *rules, const Site *site);
bool vm_rules_allow_latency(const VmRules *rules, const Network *network, int site);
