/* Fleets and snapshots for the tests and benchmarks. */
#pragma once

#include "lbalancer/balancer.h"
#include "lbalancer/guard.h"

#define WORLD_NOW 1900000000
#define WORLD_COST_PER_J (0.1 / J_PER_KWH)

typedef struct {
    Fleet *fleet;
    Network *network;
    Snapshot *snapshot;
} World;

/* Sites s0, s1, ... of hosts s0-1, s0-2, ..., each with 8 GHz and 32 GiB, that draw 100 to 200 W
 * and sleep when empty. `policy` and `network` are JSON with ' for ", or NULL. */
World world_new(int sites, int hosts_per_site, int vms, const char *policy, const char *network);
void world_clear(World *world);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

/* Makes a managed VM that has used `used_ghz` steadily for hours. */
Vm *world_add_vm(World *world, int vm, int host, double cpu_ghz, double memory_gib,
                 double used_ghz);

/* Parses JSON that is written with ' for ". */
json_t *world_json(const char *text);
void world_set_rules(Vm *vm, const char *rules);

BalancerPlan *world_plan(const World *world, const char *balancer);
void world_apply(World *world, const BalancerPlan *plan);
