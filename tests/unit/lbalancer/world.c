#include "tests/unit/lbalancer/world.h"

#define SAMPLE_S 300
#define SAMPLES 48

json_t *world_json(const char *text)
{
    if (!text) {
        return NULL;
    }
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_t *json = json_loads(quoted, 0, NULL);
    g_assert_nonnull(json);
    return json;
}

World world_new(int sites, int hosts_per_site, int vms, const char *policy, const char *network)
{
    json_auto_t *json = world_json(
        "{'policy': {'host_sleep': true}, 'sites': [], 'server_models': {'m': {'cores': 4,"
        " 'memory_gib': 32, 'frequencies_ghz': [2], 'power_w': [100, 200]}}}");
    json_object_update_new(json_object_get(json, "policy"), world_json(policy ? policy : "{}"));
    g_auto(GStrv) names = g_new0(char *, sites + 1);
    for (int site = 0; site < sites; site++) {
        names[site] = g_strdup_printf("s%d", site);
        json_array_append_new(json_object_get(json, "sites"),
                              json_pack("{s:s, s:{}, s:{}, s:{s:i}, s:[{s:s, s:s, s:i}]}", "name",
                                        names[site], "carbon", "price", "cooling", "pue", 1,
                                        "hosts", "name", names[site], "model", "m", "count",
                                        hosts_per_site));
    }
    g_autoptr(GError) error = NULL;
    json_auto_t *network_json = world_json(network);
    World world = {.fleet = fleet_from_json(json, FLEET_SIMULATED, &error)};
    g_assert_no_error(error);
    world.network = network_from_json(network_json, (const char *const *)names, &error);
    g_assert_no_error(error);
    BalancerLimits limits = balancer_limits_default();
    world.snapshot = snapshot_new(world.fleet, world.network, &limits, vms);
    world.snapshot->now = WORLD_NOW;
    for (int site = 0; site < sites; site++) {
        world.snapshot->sites[site].cost_per_j = WORLD_COST_PER_J;
    }
    return world;
}

void world_clear(World *world)
{
    snapshot_free(world->snapshot);
    network_free(world->network);
    fleet_free(world->fleet);
}

Vm *world_add_vm(World *world, int vm, int host, double cpu_ghz, double memory_gib, double used_ghz)
{
    Vm *spec = vm_new();
    spec->name = g_strdup_printf("vm%d", vm);
    spec->cpu_ghz = cpu_ghz;
    spec->memory_gib = memory_gib;
    spec->rules.managed = true;
    SnapshotVm *state = &world->snapshot->vms[vm];
    state->vm = spec;
    state->host = host;
    for (Time start = WORLD_NOW - SAMPLES * SAMPLE_S; start < WORLD_NOW; start += SAMPLE_S) {
        usage_observe(&state->usage, used_ghz, start, start + SAMPLE_S);
    }
    return spec;
}

void world_set_rules(Vm *vm, const char *rules)
{
    json_auto_t *json = world_json(rules);
    g_assert_true(codec_decode(vm_rules_fields, json, "", &vm->rules, NULL));
}

BalancerPlan *world_plan(const World *world, const char *balancer)
{
    return balancer_plan(balancer_find(balancer, NULL), world->snapshot);
}

void world_apply(World *world, const BalancerPlan *plan)
{
    for (int i = 0; i < plan->move_count; i++) {
        world->snapshot->vms[plan->moves[i].vm].host = plan->moves[i].to;
    }
}
