#include <string.h>

#include "tests/unit/lbalancer/world.h"

#define CROSSING "{'cross_site_migration': true}"

/* Two VMs of 2 GHz and 4 GiB, each alone on a host of one site. */
static World two_apart(const char *policy)
{
    World world = world_new(1, 3, 2, policy, NULL);
    world_add_vm(&world, 0, 0, 2, 4, 1);
    world_add_vm(&world, 1, 1, 2, 4, 1);
    return world;
}

static int count_moves(const World *world, const char *balancer)
{
    g_autoptr(BalancerPlan) plan = world_plan(world, balancer);
    return plan->move_count;
}

static void test_consolidates(void)
{
    g_auto(World) world = two_apart(NULL);
    world.snapshot->sites[0].carbon_g_per_j = 1e-4;
    g_autoptr(BalancerPlan) plan = world_plan(&world, NULL);
    g_assert_cmpint(plan->move_count, ==, 1);
    g_assert_cmpint(plan->moves[0].reason, ==, REASON_CONSOLIDATE);
    g_assert_cmpint(plan->hosts_emptied, ==, 1);
    double saved_j = 100.0 * world.snapshot->limits.payback_s - plan->moves[0].estimate.energy_j;
    g_assert_cmpfloat_with_epsilon(plan->energy_saved_j, saved_j, 1e-3);
    g_assert_cmpfloat_with_epsilon(plan->gain, saved_j * WORLD_COST_PER_J, 1e-9);
    g_assert_cmpfloat_with_epsilon(plan->carbon_saved_g, saved_j * 1e-4, 1e-6);
    world_apply(&world, plan);
    g_assert_cmpint(count_moves(&world, NULL), ==, 0);
}

static void test_hosts_that_stay_on_save_nothing(void)
{
    g_auto(World) world = two_apart("{'host_sleep': false}");
    g_assert_cmpint(count_moves(&world, "mlgga"), ==, 0);
    g_assert_cmpint(count_moves(&world, "ffd"), ==, 0);
}

static void test_limits_hold_moves_back(void)
{
    g_auto(World) world = two_apart(NULL);
    Snapshot *snapshot = world.snapshot;
    snapshot->vms[0].moved_at = snapshot->vms[1].moved_at = WORLD_NOW;
    snapshot->now += snapshot->limits.cooldown_s - 1;
    g_assert_cmpint(count_moves(&world, NULL), ==, 0);
    snapshot->now++;
    g_assert_cmpint(count_moves(&world, NULL), ==, 1);
    snapshot->limits.max_moves_per_day = 20;
    snapshot->moves_left = 1; /* the day's last is kept for relief and mending */
    g_assert_cmpint(count_moves(&world, NULL), ==, 0);
    snapshot->hosts[0].drained = true;
    g_assert_cmpint(count_moves(&world, NULL), ==, 1);
    snapshot->moves_left = 0;
    g_assert_cmpint(count_moves(&world, NULL), ==, 0);
}

static int count_moves_to_cheap_site(const char *policy, const char *network, const char *balancer)
{
    g_auto(World) world = world_new(2, 2, 3, policy, network);
    for (int vm = 0; vm < 3; vm++) {
        world_add_vm(&world, vm, 0, 2, 4, 1);
    }
    world.snapshot->sites[1].cost_per_j /= 2;
    g_autoptr(BalancerPlan) plan = world_plan(&world, balancer);
    for (int i = 0; i < plan->move_count; i++) {
        g_assert_cmpint(plan->moves[i].to, ==, 2);
        g_assert_cmpint(plan->moves[i].reason, ==, REASON_CHEAPER);
    }
    return plan->move_count;
}

static void test_crosses_sites_where_it_pays(void)
{
    g_assert_cmpint(count_moves_to_cheap_site(CROSSING, NULL, "mlgga"), ==, 3);
    g_assert_cmpint(count_moves_to_cheap_site(CROSSING, NULL, "ffd"), ==, 0);
    g_assert_cmpint(count_moves_to_cheap_site(NULL, NULL, "mlgga"), ==, 0);
    const char *const dear_links[] = {
        "{'links': [{'between': ['s0', 's1'], 'egress_price_per_gb': 0.02}]}",
        "{'links': [{'between': ['s1', 's0'], 'energy_kwh_per_gb': 0.06}]}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(dear_links); i++) {
        g_assert_cmpint(count_moves_to_cheap_site(CROSSING, dear_links[i], "mlgga"), ==, 0);
    }
}

static void test_relieves_even_where_energy_is_free(void)
{
    g_auto(World) world = world_new(1, 2, 3, NULL, NULL);
    for (int vm = 0; vm < 3; vm++) {
        world_add_vm(&world, vm, 0, 4, 4, 3);
        world.snapshot->vms[vm].moved_at = WORLD_NOW;
    }
    world.snapshot->sites[0].cost_per_j = 0;
    g_autoptr(BalancerPlan) plan = world_plan(&world, NULL);
    g_assert_cmpint(plan->move_count, ==, 1);
    g_assert_cmpint(plan->moves[0].reason, ==, REASON_OVERLOAD);
}

static void test_mends_rules(void)
{
    const struct {
        const char *rules;
        int other_host;
        Rule mended;
    } cases[] = {
        {"{'pins': ['s0-3']}", 0, RULE_PINS},
        {"{'anti_affinity': ['web']}", 0, RULE_ANTI_AFFINITY},
        {"{'affinity': ['shop']}", 1, RULE_AFFINITY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(World) world = world_new(1, 3, 2, "{'host_sleep': false}", NULL);
        world_set_rules(world_add_vm(&world, 0, 0, 2, 4, 1), cases[i].rules);
        world_set_rules(world_add_vm(&world, 1, cases[i].other_host, 2, 4, 1), cases[i].rules);
        g_autoptr(BalancerPlan) plan = world_plan(&world, NULL);
        g_assert_cmpint(plan->move_count, ==, cases[i].mended == RULE_PINS ? 2 : 1);
        g_assert_cmpint(plan->moves[0].reason, ==, REASON_RULE);
        g_assert_cmpint(plan->moves[0].mends, ==, cases[i].mended);
    }
}

/* The drained host's VM fits only once a smaller one has left. */
static void test_makes_room_first(void)
{
    g_auto(World) world = world_new(1, 3, 4, NULL, NULL);
    world_add_vm(&world, 0, 0, 1, 20, 0.1);
    world_add_vm(&world, 1, 1, 1, 10, 0.1);
    world_add_vm(&world, 2, 1, 1, 10, 0.1)->rules.managed = false;
    world_add_vm(&world, 3, 2, 1, 20, 0.1)->rules.managed = false;
    world.snapshot->hosts[0].drained = true;
    g_autoptr(BalancerPlan) plan = world_plan(&world, NULL);
    g_assert_cmpint(plan->move_count, ==, 2);
    g_assert_cmpint(plan->moves[0].vm, ==, 1);
    g_assert_cmpint(plan->moves[0].reason, ==, REASON_MAKE_ROOM);
    g_assert_cmpint(plan->moves[1].mends, ==, RULE_DRAINED);
}

/* Two small VMs are copied sooner than one large one, so their host can sleep first. */
static void test_empties_quick_hosts_first(void)
{
    g_auto(World) world = world_new(1, 3, 4, NULL, NULL);
    world_add_vm(&world, 0, 0, 1, 8, 0.1);
    world_add_vm(&world, 1, 1, 1, 1, 0.1);
    world_add_vm(&world, 2, 1, 1, 1, 0.1);
    world_add_vm(&world, 3, 2, 1, 1, 0.1)->rules.managed = false;
    g_autoptr(BalancerPlan) plan = world_plan(&world, NULL);
    g_assert_cmpint(plan->move_count, ==, 3);
    g_assert_cmpint(plan->moves[2].vm, ==, 0);
}

static int count_hosts_kept(double max_overload_ratio, double overloaded_ratio)
{
    enum {
        COUNT = 120
    };
    g_auto(World) world = world_new(1, COUNT, COUNT, NULL, NULL);
    world.fleet->policy.max_overload_ratio = max_overload_ratio;
    world.snapshot->awake_s = 100.0 * DAY_S;
    world.snapshot->overloaded_s = overloaded_ratio * world.snapshot->awake_s;
    for (int vm = 0; vm < COUNT; vm++) {
        world_add_vm(&world, vm, vm, 2, 1, 1);
        for (int i = 0; i < 100; i++) {
            Time start = WORLD_NOW + i * 300;
            usage_observe(&world.snapshot->vms[vm].usage, 2 * ((vm + i) % 2), start, start + 300);
        }
    }
    g_autoptr(BalancerPlan) plan = world_plan(&world, NULL);
    return COUNT - plan->hosts_emptied;
}

static void test_risk_is_a_dial(void)
{
    g_assert_cmpint(count_hosts_kept(0, 0), ==, 30); /* full size: 4 VMs to a host */
    g_assert_cmpint(count_hosts_kept(0.2, 0.19), <, count_hosts_kept(0.02, 0.019));
    g_assert_cmpint(count_hosts_kept(0.2, 0.19), <, count_hosts_kept(0.2, 0.6));
}

/* Two restless VMs are apart, and every host is kept awake by an unmanaged VM. */
static int count_moves_to_pool(double memory_gib)
{
    g_auto(World) world = world_new(1, 3, 5, NULL, NULL);
    for (int vm = 0; vm < 2; vm++) {
        world_add_vm(&world, vm, vm, 4, memory_gib, 0.5);
        for (int i = 0; i < 100; i++) {
            Time start = WORLD_NOW + i * 300;
            usage_observe(&world.snapshot->vms[vm].usage, 2 * (i % 4 == vm), start, start + 300);
        }
        world_add_vm(&world, 2 + vm, vm, 1, memory_gib, 1)->rules.managed = false;
    }
    world_add_vm(&world, 4, 2, 5, 3 * memory_gib, 5)->rules.managed = false;
    return count_moves(&world, NULL);
}

static void test_pools_headroom_unless_memory_fills_hosts(void)
{
    g_assert_cmpint(count_moves_to_pool(1), ==, 1);
    g_assert_cmpint(count_moves_to_pool(10), ==, 0);
}

static void test_unknown_name(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(balancer_find("best", &error));
    g_assert_nonnull(strstr(error->message, "mlgga, gga, ffd, none"));
    g_assert_cmpstr(balancer_name(balancer_find(NULL, NULL)), ==, "mlgga");
}

/* Three VMs share a host of s0, and s1 costs half as much. With them a host draws 137.5 W. */
static BalancerPlan *plan_under_a_peak(double room_w, double cost_per_w)
{
    g_auto(World) world = world_new(2, 2, 3, CROSSING, NULL);
    for (int vm = 0; vm < 3; vm++) {
        world_add_vm(&world, vm, 0, 2, 4, 1);
    }
    world.snapshot->sites[1].cost_per_j /= 2;
    world.snapshot->sites[1].peak_room_w = room_w;
    world.snapshot->sites[1].peak_cost_per_w = cost_per_w;
    return world_plan(&world, NULL);
}

static void test_raises_a_peak_only_where_that_pays(void)
{
    g_autoptr(BalancerPlan) under = plan_under_a_peak(140, 1e-3);
    g_autoptr(BalancerPlan) dear = plan_under_a_peak(50, 1e-3);
    g_autoptr(BalancerPlan) cheap = plan_under_a_peak(50, 1e-5);
    g_assert_cmpint(under->move_count, ==, 3);
    g_assert_cmpint(dear->move_count, ==, 0);
    g_assert_cmpint(cheap->move_count, ==, 3);
    g_assert_cmpfloat_with_epsilon(under->gain - cheap->gain, (137.5 - 50) * 1e-5, 1e-6);
}

static void test_counts_the_learnt_energy_of_a_move(void)
{
    g_auto(World) world = two_apart(NULL);
    g_autoptr(BalancerPlan) modelled = world_plan(&world, NULL);
    world.fleet->models[0].migration_power_ratio = 3;
    g_autoptr(BalancerPlan) learnt = world_plan(&world, NULL);
    g_assert_cmpfloat_with_epsilon(modelled->energy_saved_j - learnt->energy_saved_j,
                                   2 * modelled->moves[0].estimate.energy_j, 1e-3);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/balancer/consolidates", test_consolidates);
    g_test_add_func("/balancer/hosts-stay-on", test_hosts_that_stay_on_save_nothing);
    g_test_add_func("/balancer/limits", test_limits_hold_moves_back);
    g_test_add_func("/balancer/sites", test_crosses_sites_where_it_pays);
    g_test_add_func("/balancer/relieves", test_relieves_even_where_energy_is_free);
    g_test_add_func("/balancer/mends", test_mends_rules);
    g_test_add_func("/balancer/makes-room", test_makes_room_first);
    g_test_add_func("/balancer/quick-hosts-first", test_empties_quick_hosts_first);
    g_test_add_func("/balancer/risk", test_risk_is_a_dial);
    g_test_add_func("/balancer/pooling", test_pools_headroom_unless_memory_fills_hosts);
    g_test_add_func("/balancer/names", test_unknown_name);
    g_test_add_func("/balancer/peaks", test_raises_a_peak_only_where_that_pays);
    g_test_add_func("/balancer/learnt-energy", test_counts_the_learnt_energy_of_a_move);
    return g_test_run();
}
