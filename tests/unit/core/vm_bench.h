/* A core on three libvirt hosts, a-1 to a-3, whose driver and store are played by the test. */
#pragma once

#include "controller/core/core.h"

#define VM_BENCH_START ((Time)1893456000)
#define VM_BENCH_HOSTS 3

typedef struct {
    Fleet *fleet;
    Core *core;
    Time now;
    json_t *store;     /* by kind ("vms", "migrations", "plans", "hosts"), then by key; "control" */
    GString *commands; /* those not yet expected, as in "migrate 1, sleep a-2" */
    GArray *entries;   /* LedgerEntry */
    GPtrArray *jobs;   /* Job: the latest state and attempt of each, by id from 1 */
    Round *round;      /* the one that is out */
} VmBench;

/* Hosts of 4 cores at 2 GHz and 16 GiB, from 100 to 200 W, with power control. They are up and
 * empty. `settings` is JSON with ' for ", and is merged into the configuration. */
VmBench *vm_bench_new(const char *settings);
void vm_bench_free(VmBench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VmBench, vm_bench_free)

/* A new core from what is stored. Its hosts are down until they report. */
void vm_bench_restart(VmBench *bench);

/* Takes every turn that is due in so many seconds. */
void vm_bench_wait(VmBench *bench, Time seconds);

void vm_bench_send(VmBench *bench, Event event);

/* Each word of `domains` is a VM of 2 GHz and 4 GiB that uses 0.5 GHz. Its first letter gives its
 * UUID. It may end in :stopped, :incoming, :job, :pci (an obstacle), :avx (a CPU class) or :big
 * (12 GiB). Hosts run no CPU class but a-1, which runs all. */
Inventory *vm_bench_inventory(const VmBench *bench, int host, const char *domains);

/* Reports the host up, with these domains, a second from now. */
void vm_bench_list(VmBench *bench, int host, const char *domains);

void vm_bench_end_move(VmBench *bench, int migration, bool arrived);
void vm_bench_answer_round(VmBench *bench);
void vm_bench_submit(VmBench *bench, int cores, Time not_before);

/* A request's JSON, with ' for ". The refusal must match the pattern. */
void vm_bench_ask(VmBench *bench, const char *text);
void vm_bench_refuse(VmBench *bench, const char *text, const char *pattern);
void vm_bench_manage(VmBench *bench, const char *vm);

/* Asserts the commands since the last call. */
void vm_bench_expect(VmBench *bench, const char *commands);

/* Asserts that the stored record has these members. A VM's key is the first letter of its name. */
void vm_bench_check(const VmBench *bench, const char *kind, const char *key, const char *members);

const json_t *vm_bench_record(const VmBench *bench, const char *kind, const char *key);

/* Settles, and adds up the entries of one owner on one host. */
Figures vm_bench_total(VmBench *bench, int host, OwnerKind owner);
