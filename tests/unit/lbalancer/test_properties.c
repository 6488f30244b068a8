/* Plans for random fleets, judged by rules that are written out again here. */
#include "models/random.h"
#include "tests/unit/lbalancer/world.h"

#define FLEET_COUNT 250
#define SITES 3
#define HOSTS_PER_SITE 6
#define HOSTS (SITES * HOSTS_PER_SITE)
#define OVERCOMMIT 2
#define SETTLING_ROUND_LIMIT 12

static const char *const planners[] = {"mlgga", "gga", "ffd"};

static bool chance(Random *random, double ratio)
{
    return random_ratio(random) < ratio;
}

static void add_random_rules(Random *random, Vm *vm)
{
    g_autofree char *pins = g_strdup_printf("{'pins': ['s0-%d', 's1-1', 's2-2']}",
                                            1 + random_below(random, HOSTS_PER_SITE));
    const char *const rules[] = {
        pins,
        "{'managed': false}",
        "{'sites': ['s1', 's2']}",
        "{'affinity': ['a']}",
        "{'affinity': ['b']}",
        "{'anti_affinity': ['x']}",
        "{'anti_affinity': ['x', 'y']}",
        "{'users': 'city', 'max_latency_ms': 20}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (chance(random, 0.05)) {
            world_set_rules(vm, rules[i]);
        }
    }
}

static void add_random_vm(Random *random, World *world, int vm)
{
    Snapshot *snapshot = world->snapshot;
    SnapshotVm *state = &snapshot->vms[vm];
    double cpu_ghz = 1 + random_below(random, 4);
    double used_ghz = cpu_ghz * 0.6 * random_ratio(random);
    Vm *spec = world_add_vm(world, vm, random_below(random, HOSTS), cpu_ghz,
                            1 + random_below(random, 10), used_ghz);
    for (Time start = WORLD_NOW - HOUR_S; start < WORLD_NOW; start += 300) {
        usage_observe(&state->usage, used_ghz * (0.5 + random_ratio(random)), start, start + 300);
    }
    add_random_rules(random, spec);
    spec->dirty_mib_per_s = chance(random, 0.03) ? 500 : 10;
    spec->disk_gib = chance(random, 0.1) ? 5 : 0;
    state->cpu_class = chance(random, 0.1);
    if (chance(random, 0.04)) {
        state->moving_to = (state->host + 1 + random_below(random, HOSTS - 1)) % HOSTS;
    }
    if (chance(random, 0.1)) {
        FailedPair pair = {vm, random_below(random, HOSTS)};
        g_array_append_val(snapshot->failed_pairs, pair);
    }
}

static World random_world(uint64_t seed)
{
    Random random = {seed};
    g_autofree char *policy = g_strdup_printf("{'cpu_overcommit': %d, 'cross_site_migration': %s}",
                                              OVERCOMMIT, chance(&random, 0.7) ? "true" : "false");
    World world = world_new(SITES, HOSTS_PER_SITE, 1 + random_below(&random, 70), policy,
                            "{'user_latency_ms': {'city': {'s0': 10, 's1': 30, 's2': 20}}}");
    Snapshot *snapshot = world.snapshot;
    snapshot->seed = seed;
    snapshot->moves_left = chance(&random, 0.2) ? random_below(&random, 10) : 1000;
    snapshot->limits.spare_hosts = chance(&random, 0.3);
    snapshot->cpu_class_count = 2;
    snapshot->cpu_runs_on = g_memdup2((bool[]){true, true, false, true}, 4 * sizeof(bool));
    for (int site = 0; site < SITES; site++) {
        snapshot->sites[site].cost_per_j *= 3 * random_ratio(&random) - 0.2;
    }
    for (SnapshotHost *host = snapshot->hosts; host < snapshot->hosts + HOSTS; host++) {
        host->up = !chance(&random, 0.05);
        host->drained = chance(&random, 0.05);
        host->sleeps = !chance(&random, 0.1);
        host->rack = random_below(&random, 2);
        host->job_cores = chance(&random, 0.15) ? 1 + random_below(&random, 4) : 0;
        host->job_memory_gib = host->job_cores * 4;
        host->cpu_class = chance(&random, 0.6);
    }
    for (int vm = 0; vm < snapshot->vm_count; vm++) {
        add_random_vm(&random, &world, vm);
    }
    return world;
}

static bool is_on(const SnapshotVm *vm, int host)
{
    return vm->host == host || vm->moving_to == host;
}

static bool lists(char **list, const char *name)
{
    return list && g_strv_contains((const char *const *)list, name);
}

static bool share_group(char **groups, char **others)
{
    for (; groups && *groups; groups++) {
        if (lists(others, *groups)) {
            return true;
        }
    }
    return false;
}

static int count_spare(const Snapshot *snapshot, int site)
{
    int count = 0;
    for (int host = site * HOSTS_PER_SITE; host < (site + 1) * HOSTS_PER_SITE; host++) {
        const SnapshotHost *state = &snapshot->hosts[host];
        bool spare = state->up && !state->drained && state->job_cores == 0;
        for (int vm = 0; vm < snapshot->vm_count; vm++) {
            spare = spare && !is_on(&snapshot->vms[vm], host);
        }
        count += spare;
    }
    return count;
}

static void assert_may_go(const Snapshot *snapshot, const Move *move)
{
    const SnapshotVm *vm = &snapshot->vms[move->vm];
    const VmRules *rules = &vm->vm->rules;
    const SnapshotHost *host = &snapshot->hosts[move->to];
    int site = move->to / HOSTS_PER_SITE;
    g_assert_true(rules->managed && vm->moving_to == NO_INDEX);
    g_assert_true(vm->host == move->from && move->to != move->from);
    g_assert_true(snapshot->hosts[move->from].up && host->up && !host->drained);
    g_assert_true(!rules->pins || lists(rules->pins, snapshot->fleet->hosts[move->to].name));
    g_assert_true(!rules->sites || site != 0);
    g_assert_true(!rules->users || site != 1);
    g_assert_true(snapshot->fleet->policy.cross_site_migration ||
                  site == move->from / HOSTS_PER_SITE);
    g_assert_cmpint(host->cpu_class, >=, vm->cpu_class);
    g_assert_cmpfloat(vm->vm->dirty_mib_per_s, <, 100);
    for (guint i = 0; i < snapshot->failed_pairs->len; i++) {
        const FailedPair *pair = &g_array_index(snapshot->failed_pairs, FailedPair, i);
        g_assert_false(pair->vm == move->vm && pair->host == move->to);
    }
}

static void assert_has_room(const Snapshot *snapshot, const Move *move)
{
    const Vm *mover = snapshot->vms[move->vm].vm;
    const SnapshotHost *host = &snapshot->hosts[move->to];
    double cpu_ghz = mover->cpu_ghz;
    double memory_gib = mover->memory_gib + host->job_memory_gib;
    int partners = 0;
    int partners_there = 0;
    for (const SnapshotVm *vm = snapshot->vms; vm < snapshot->vms + snapshot->vm_count; vm++) {
        bool partner =
            vm->vm != mover && share_group(vm->vm->rules.affinity, mover->rules.affinity);
        partners += partner;
        if (is_on(vm, move->to)) {
            partners_there += partner;
            cpu_ghz += vm->vm->cpu_ghz;
            memory_gib += vm->vm->memory_gib;
            g_assert_false(share_group(vm->vm->rules.anti_affinity, mover->rules.anti_affinity));
        }
    }
    g_assert_true(partners == 0 || partners_there > 0);
    g_assert_cmpfloat(memory_gib, <=, 32);
    g_assert_cmpfloat(cpu_ghz, <=, OVERCOMMIT * 2 * (4 - host->job_cores));
}

static void carry_out(Snapshot *snapshot, const BalancerPlan *plan)
{
    g_autoptr(Guard) guard = guard_new(snapshot);
    for (const Move *move = plan->moves; move < plan->moves + plan->move_count; move++) {
        Rule rule = guard_check(guard, move->vm, move->to, ASKED_BY_BALANCER);
        g_assert_true(rule == RULE_NONE || rule == RULE_HOST_BUSY || rule == RULE_LINK_BUSY);
        assert_may_go(snapshot, move);
        assert_has_room(snapshot, move);
        int site = move->to / HOSTS_PER_SITE;
        int spare = MIN(count_spare(snapshot, site), snapshot->limits.spare_hosts);
        guard_start(guard, move->vm, move->to);
        guard_finish(guard, move->vm, true);
        snapshot->vms[move->vm].host = move->to;
        g_assert_cmpint(count_spare(snapshot, site), >=, spare);
    }
}

static void test_rules_hold_after_every_move(void)
{
    int moves = 0;
    for (int seed = 0; seed < FLEET_COUNT; seed++) {
        for (size_t i = 0; i < G_N_ELEMENTS(planners); i++) {
            g_auto(World) world = random_world(seed);
            g_autoptr(BalancerPlan) plan = world_plan(&world, planners[i]);
            g_assert_cmpint(plan->move_count, <=, world.snapshot->moves_left);
            carry_out(world.snapshot, plan);
            moves += plan->move_count;
        }
    }
    g_assert_cmpint(moves, >, 10 * FLEET_COUNT);
}

static void test_never_worse(void)
{
    int better = 0;
    for (int seed = 0; seed < FLEET_COUNT; seed++) {
        g_auto(World) world = random_world(seed);
        g_autoptr(BalancerPlan) none = world_plan(&world, "none");
        g_autoptr(BalancerPlan) ffd = world_plan(&world, "ffd");
        g_autoptr(BalancerPlan) mlgga = world_plan(&world, "mlgga");
        g_assert_cmpint(none->move_count, ==, 0);
        g_assert_cmpfloat(ffd->objective, <=, none->objective);
        g_assert_cmpfloat(mlgga->objective, <=, ffd->objective + 1e-6);
        better += mlgga->objective < ffd->objective - 1e-6;
    }
    g_assert_cmpint(better, >, FLEET_COUNT / 2);
}

/* With no cooldown to hold it still, a fleet must come to rest and stay there. */
static void test_settles(void)
{
    for (int seed = 0; seed < FLEET_COUNT; seed++) {
        g_auto(World) world = random_world(seed);
        world.snapshot->moves_left = 1000;
        int moves = 1;
        for (int round = 0; round < SETTLING_ROUND_LIMIT && moves > 0; round++) {
            g_autoptr(BalancerPlan) plan = world_plan(&world, "mlgga");
            world_apply(&world, plan);
            moves = plan->move_count;
        }
        world.snapshot->now += DAY_S;
        g_autoptr(BalancerPlan) again = world_plan(&world, "mlgga");
        g_assert_cmpint(again->move_count, ==, 0);
    }
}

static void test_same_seed_same_plan(void)
{
    for (int seed = 0; seed < FLEET_COUNT / 5; seed++) {
        g_auto(World) world = random_world(seed);
        g_auto(World) twin = random_world(seed);
        g_autoptr(BalancerPlan) plan = world_plan(&world, "mlgga");
        g_autoptr(BalancerPlan) other = world_plan(&twin, "mlgga");
        g_assert_cmpint(plan->move_count, ==, other->move_count);
        for (int i = 0; i < plan->move_count; i++) {
            g_assert_cmpint(plan->moves[i].vm, ==, other->moves[i].vm);
            g_assert_cmpint(plan->moves[i].to, ==, other->moves[i].to);
        }
    }
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/properties/rules", test_rules_hold_after_every_move);
    g_test_add_func("/properties/never-worse", test_never_worse);
    g_test_add_func("/properties/settles", test_settles);
    g_test_add_func("/properties/repeatable", test_same_seed_same_plan);
    return g_test_run();
}
