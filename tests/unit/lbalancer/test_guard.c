#include "tests/unit/lbalancer/world.h"

#define NETWORK "{'user_latency_ms': {'city': {'s0': 10, 's1': 30}}}"

/* VM 0 is on host 0 and VM 1 on host 1. Hosts 3 to 5 are at the other site. */
static World small_world(void)
{
    World world = world_new(2, 3, 2, NULL, NETWORK);
    world_add_vm(&world, 0, 0, 4, 16, 1);
    world_add_vm(&world, 1, 1, 4, 16, 1);
    return world;
}

static Vm *vm_at(const World *world, int vm)
{
    return (Vm *)world->snapshot->vms[vm].vm;
}

static const char *check(const World *world, int host, Asker asker)
{
    g_autoptr(Guard) guard = guard_new(world->snapshot);
    return rule_name(guard_check(guard, 0, host, asker));
}

#define ASSERT_RULE(host, name) g_assert_cmpstr(check(&world, host, ASKED_BY_PERSON), ==, name)

static void test_names_the_vms_own_rules(void)
{
    const struct {
        const char *rules;
        int host;
        const char *name;
    } cases[] = {
        {"{}", 1, "none"},
        {"{}", 0, "same_host"},
        {"{'managed': false}", 1, "unmanaged"},
        {"{'pins': ['s0-1']}", 1, "pins"},
        {"{'pins': []}", 1, "none"},
        {"{'sites': ['s0']}", 3, "sites"},
        {"{'users': 'city', 'max_latency_ms': 29}", 3, "latency"},
        {"{'users': 'city', 'max_latency_ms': 30}", 3, "none"},
        {"{'anti_affinity': ['web']}", 1, "anti_affinity"},
        {"{'affinity': ['shop']}", 2, "affinity"},
        {"{'affinity': ['shop']}", 1, "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(World) world = small_world();
        world_set_rules(vm_at(&world, 0), cases[i].rules);
        world_set_rules(vm_at(&world, 1), cases[i].rules);
        ASSERT_RULE(cases[i].host, cases[i].name);
    }
}

/* Each change adds a rule that is checked before the last. */
static void test_names_the_hosts_rules(void)
{
    g_auto(World) world = small_world();
    Snapshot *snapshot = world.snapshot;
    snapshot->hosts[1].job_cores = 3;
    world.fleet->policy.cpu_overcommit = 10;
    ASSERT_RULE(1, "overload_risk");
    snapshot->sites[0].power_limit_w = 400;
    ASSERT_RULE(2, "power_cap");
    snapshot->limits.spare_hosts = 1;
    ASSERT_RULE(2, "spare_hosts");
    world.fleet->policy.cpu_overcommit = 3.9;
    ASSERT_RULE(1, "cpu_overcommit");
    snapshot->hosts[1].job_memory_gib = 0.1;
    ASSERT_RULE(1, "memory");
    snapshot->cpu_class_count = 2;
    snapshot->cpu_runs_on = g_memdup2((bool[]){true, true, false, true}, 4 * sizeof(bool));
    snapshot->vms[0].cpu_class = 1;
    ASSERT_RULE(1, "cpu_compatibility");
    snapshot->hosts[1].drained = true;
    ASSERT_RULE(1, "drained");
    snapshot->hosts[1].up = false;
    ASSERT_RULE(1, "host_down");
    snapshot->hosts[0].up = false;
    ASSERT_RULE(1, "source_down");
}

static void test_a_person_may_do_more(void)
{
    g_auto(World) world = small_world();
    g_assert_cmpstr(check(&world, 3, ASKED_BY_BALANCER), ==, "cross_site_migration");
    ASSERT_RULE(3, "none");
    vm_at(&world, 0)->dirty_mib_per_s = 200;
    g_assert_cmpstr(check(&world, 1, ASKED_BY_BALANCER), ==, "convergence");
    g_array_append_vals(world.snapshot->failed_pairs, &(FailedPair){0, 1}, 1);
    g_assert_cmpstr(check(&world, 1, ASKED_BY_BALANCER), ==, "failed_before");
    ASSERT_RULE(1, "none");
    world.fleet->pools[1].driver = DRIVER_LIBVIRT;
    ASSERT_RULE(3, "common_network");
}

static void test_counts_moves_in_flight(void)
{
    g_auto(World) world = small_world();
    vm_at(&world, 1)->memory_gib = 17;
    world.snapshot->limits.max_moves_per_link = 1;
    g_autoptr(Guard) guard = guard_new(world.snapshot);
    guard_start(guard, 1, 3);
    g_assert_cmpint(guard_check(guard, 1, 2, ASKED_BY_PERSON), ==, RULE_MOVING);
    g_assert_cmpint(guard_check(guard, 0, 1, ASKED_BY_PERSON), ==, RULE_MEMORY);
    g_assert_cmpint(guard_check(guard, 0, 3, ASKED_BY_PERSON), ==, RULE_MEMORY);
    g_assert_cmpint(guard_check(guard, 0, 4, ASKED_BY_PERSON), ==, RULE_LINK_BUSY);
    guard_finish(guard, 1, false);
    g_assert_cmpint(guard_check(guard, 0, 1, ASKED_BY_PERSON), ==, RULE_MEMORY);
    g_assert_cmpint(guard_check(guard, 0, 3, ASKED_BY_PERSON), ==, RULE_NONE);
    guard_start(guard, 1, 3);
    guard_finish(guard, 1, true);
    g_assert_cmpint(guard_check(guard, 0, 1, ASKED_BY_PERSON), ==, RULE_NONE);
    vm_at(&world, 1)->memory_gib = 16;
    world.snapshot->vms[1].moving_to = 2;
    ASSERT_RULE(2, "host_busy");
}

static void test_picks_a_host(void)
{
    g_auto(World) world = small_world();
    Rule blocker;
    g_autoptr(Guard) guard = guard_new(world.snapshot);
    g_assert_cmpint(guard_pick_host(guard, 0, NO_INDEX, ASKED_BY_PERSON, &blocker), ==, 1);
    g_assert_cmpint(guard_pick_host(guard, 0, 1, ASKED_BY_PERSON, &blocker), ==, 3);
    world.snapshot->hosts[1].job_memory_gib = 1;
    world.snapshot->hosts[2].drained = true;
    g_autoptr(Guard) blocked = guard_new(world.snapshot);
    g_assert_cmpint(guard_pick_host(blocked, 0, NO_INDEX, ASKED_BY_PERSON, &blocker), ==, NO_INDEX);
    g_assert_cmpint(blocker, ==, RULE_MEMORY);
}

static void test_gives_first_hosts(void)
{
    g_auto(World) world = world_new(1, 2, 4, NULL, NULL);
    for (int vm = 0; vm < 4; vm++) {
        world_add_vm(&world, vm, NO_INDEX, 6, 1, 6);
    }
    g_autoptr(Guard) guard = guard_new(world.snapshot);
    for (int vm = 0; vm < 4; vm++) {
        Rule blocker;
        g_assert_cmpint(guard_pick_host(guard, vm, NO_INDEX, ASKED_BY_BALANCER, &blocker), ==,
                        vm % 2);
        guard_start(guard, vm, vm % 2);
    }
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/guard/vm-rules", test_names_the_vms_own_rules);
    g_test_add_func("/guard/host-rules", test_names_the_hosts_rules);
    g_test_add_func("/guard/person", test_a_person_may_do_more);
    g_test_add_func("/guard/in-flight", test_counts_moves_in_flight);
    g_test_add_func("/guard/pick", test_picks_a_host);
    g_test_add_func("/guard/first-hosts", test_gives_first_hosts);
    return g_test_run();
}
