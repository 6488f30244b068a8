/* The pre-copy model, the network, a VM's rules and the prediction of demand. */
#include <math.h>

#include "models/random.h"
#include "tests/unit/lbalancer/world.h"

#define MIB 1048576.0

/* At 100 MiB/s with 10 MiB/s rewritten, 1024 MiB go in rounds of 1024 and 102.4. The 10.24 that are
 * left take less than the pause limit. */
static void test_pre_copy(void)
{
    const Link link = {.latency_ms = 30, .egress_price_per_gb = 0.1, .energy_kwh_per_gb = 0.01};
    MigrationPath path = {100 * MIB * 8 / 1e9, &link, false};
    Vm vm = {.memory_gib = 1, .dirty_mib_per_s = 10, .disk_gib = 2};
    MigrationEstimate estimate = migration_estimate(&vm, &path);
    double traffic_gb = 1136.64 * MIB / 1e9;
    g_assert_true(estimate.converges);
    g_assert_cmpfloat_with_epsilon(estimate.traffic_gb, traffic_gb, 1e-9);
    g_assert_cmpfloat_with_epsilon(estimate.downtime_s, 0.1024 + 0.03 + 0.02, 1e-9);
    g_assert_cmpfloat_with_epsilon(estimate.duration_s, 11.264 + 0.1524, 1e-9);
    g_assert_cmpfloat_with_epsilon(estimate.energy_j, 630.394, 1e-3);
    g_assert_cmpfloat_with_epsilon(estimate.egress_cost, traffic_gb / 10, 1e-9);
    g_assert_cmpfloat_with_epsilon(estimate.wide_area_energy_j, traffic_gb * 36000, 1e-6);
    path.copies_disk = true;
    g_assert_cmpfloat_with_epsilon(migration_estimate(&vm, &path).duration_s, 11.4164 + 20.48,
                                   1e-9);
    path.copies_disk = false;
    vm.dirty_mib_per_s = 100;
    estimate = migration_estimate(&vm, &path);
    g_assert_false(estimate.converges);
    g_assert_cmpfloat_with_epsilon(estimate.duration_s, 30 * 10.24, 1e-9);
}

static void test_paths(void)
{
    g_auto(World) world = world_new(3, 2, 0, NULL,
                                    "{'host_gbit_per_s': 10, 'links': [{'between': ['s0', 's1'],"
                                    " 'gbit_per_s': 2}]}");
    world.snapshot->limits.max_moves_per_host = 2;
    world.snapshot->limits.max_moves_per_link = 4;
    g_assert_cmpfloat(snapshot_path(world.snapshot, 0, 1).gbit_per_s, ==, 5);
    g_assert_cmpfloat(snapshot_path(world.snapshot, 2, 0).gbit_per_s, ==, 0.5);
    g_assert_cmpfloat(snapshot_path(world.snapshot, 0, 4).gbit_per_s, ==, 2.5);
    g_assert_true(snapshot_path(world.snapshot, 0, 1).copies_disk);
    world.snapshot->hosts[0].storage = world.snapshot->hosts[1].storage = 0;
    g_assert_false(snapshot_path(world.snapshot, 0, 1).copies_disk);
}

static void test_bad_networks(void)
{
    const char *const cases[][2] = {
        {"{'links': [{'between': ['a', 'c']}]}", "network.links[0]*\"c\" is not a site"},
        {"{'links': [{'between': ['a', 'a']}]}", "network.links[0].between: must name two*"},
        {"{'links': [{'between': ['a', 'b']}, {'between': ['b', 'a']}]}", "*[1].between: another*"},
        {"{'host_gbit_per_s': 0}", "network.host_gbit_per_s: must be at least*"},
        {"{'user_latency_ms': {'x': {'c': 1}}}", "network.user_latency_ms.x.c: unknown key*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        json_auto_t *json = world_json(cases[i][0]);
        g_assert_null(network_from_json(json, (const char *[]){"a", "b", NULL}, &error));
        g_assert_true(g_pattern_match_simple(cases[i][1], error->message));
    }
}

static void test_bad_rules(void)
{
    const char *const cases[][2] = {
        {"{'pins': ['s9-1']}", "pins: *"},
        {"{'sites': ['s9']}", "sites: *"},
        {"{'users': 'moon'}", "users: *"},
        {"{'max_latency_ms': 5}", "max_latency_ms: needs users*"},
        {"{'pins': ['s0-1'], 'sites': ['s1']}", "no host meets*"},
        {"{'users': 'city', 'max_latency_ms': 99, 'sites': ['s1']}", "no host meets*"},
    };
    g_auto(World) world = world_new(2, 1, 0, NULL, "{'user_latency_ms': {'city': {'s0': 10}}}");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Vm) original = vm_new();
        world_set_rules(original, cases[i][0]);
        g_autoptr(Vm) vm = vm_copy(original);
        g_assert_false(vm_rules_check(&vm->rules, world.fleet, world.network, &error));
        g_assert_true(g_pattern_match_simple(cases[i][1], error->message));
    }
}

#define VM_COUNT 50

/* The summed load of VMs that each use 0 to 2 GHz, evenly and either in step or not. */
static Load predict_fleet(bool in_step, Time step_s)
{
    UsageHistory histories[VM_COUNT] = {0};
    const UsageHistory *pointers[VM_COUNT];
    Load loads[VM_COUNT];
    Random random = {1};
    for (Time start = 0; start < DAY_S; start += step_s) {
        double common = random_ratio(&random);
        for (int vm = 0; vm < VM_COUNT; vm++) {
            double used_ghz = 2 * (in_step ? common : random_ratio(&random));
            usage_observe(&histories[vm], used_ghz, start, start + step_s);
            pointers[vm] = &histories[vm];
            loads[vm] = (Load){.cpu_ghz = 4};
        }
    }
    usage_predict(pointers, loads, VM_COUNT);
    Load sum = {0};
    for (int vm = 0; vm < VM_COUNT; vm++) {
        sum.mean_ghz += loads[vm].mean_ghz;
        sum.variance += loads[vm].variance;
        sum.shared_ghz += loads[vm].shared_ghz;
    }
    sum.variance += sum.shared_ghz * sum.shared_ghz;
    return sum;
}

static void test_prediction(void)
{
    double deviation_ghz = sqrt(1.0 / 3);
    for (Time step_s = 30; step_s <= 300; step_s *= 10) {
        Load apart = predict_fleet(false, step_s);
        Load together = predict_fleet(true, step_s);
        g_assert_cmpfloat_with_epsilon(apart.mean_ghz / VM_COUNT, 1, 0.05);
        g_assert_cmpfloat_with_epsilon(sqrt(apart.variance / VM_COUNT), deviation_ghz, 0.15);
        g_assert_cmpfloat_with_epsilon(sqrt(together.variance) / VM_COUNT, deviation_ghz, 0.1);
    }
}

static void test_unobserved_vm_counts_in_full(void)
{
    UsageHistory history = {0};
    Load load = {.cpu_ghz = 3};
    usage_observe(&history, NAN, 0, 300);
    usage_predict((const UsageHistory *[]){&history}, &load, 1);
    g_assert_cmpfloat(load.mean_ghz, ==, 3);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/migration/pre-copy", test_pre_copy);
    g_test_add_func("/migration/paths", test_paths);
    g_test_add_func("/network/errors", test_bad_networks);
    g_test_add_func("/vm/rules", test_bad_rules);
    g_test_add_func("/usage/prediction", test_prediction);
    g_test_add_func("/usage/unobserved", test_unobserved_vm_counts_in_full);
    return g_test_run();
}
