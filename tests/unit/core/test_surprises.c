/* What the core makes of news that comes late, all at once, or after the world has changed. */
#include "tests/unit/core/job_world.h"

/* A core draws 25 W at 2 GHz and an eighth of that at 1 GHz, and a host nothing while idle. */
#define FLEET(policy, site)                                                                        \
    "{'policy': {'forecast': 'oracle', 'revenue_per_core_ghz_hour': 1" policy "},"                 \
    " 'server_models': {'m': {'cores': 4, 'memory_gib': 16, 'frequencies_ghz': [1, 2],"            \
    " 'power_w': [0, 100], 'dvfs_exponent': 3}}, 'sites': [{'name': 'a', " site                    \
    " 'carbon': {'daily': [100]}, 'price': {'daily': [0]}, 'cooling': {'pue': 1},"                 \
    " 'hosts': [{'name': 'a', 'model': 'm', 'count': 2}]}]}"

/* At 1 GHz it outruns its estimate after two hours, and would then be late. */
static int submit_slow_overrun(JobWorld *world)
{
    return job_world_submit(world, 9000,
                            "{'runtime_s': 3600, 'cores_per_task': 2, 'deadline': '%s'}",
                            job_world_time(8400).text);
}

/* The job's VM stays until the hosts answer again. */
static void report_exit(JobWorld *world, int id, Time offset_s)
{
    world->hosts_are_silent = true;
    job_world_send(world, (Event){EVENT_ATTEMPT_EXITED, id, 1, WORLD_START + offset_s,
                                  .outcome = OUTCOME_EXITED});
    job_world_run_until(world, world->now - WORLD_START);
    world->hosts_are_silent = false;
}

static void test_no_bill_for_the_time_after_the_exit(void)
{
    g_autoptr(JobWorld) world = job_world_new(FLEET("", ""));
    int id = submit_slow_overrun(world);
    job_world_run_until(world, 7300);
    g_assert_cmpfloat(job_world_job(world, id)->course->done_s, ==, 3600);
    job_world_restart(world, 0);
    job_world_run_until(world, 7400);
    report_exit(world, id, 3600);
    job_world_restart(world, 0);
    job_world_finish(world);
    g_assert_cmpfloat(job_world_job(world, id)->course->done_s, ==, 1800);
    g_assert_cmpfloat_with_epsilon(job_world_figures(world, id).revenue, 2, 1e-9);
}

/* The cap would let either go faster if the other were gone. */
static void test_two_overruns_keep_to_the_cap(void)
{
    g_autoptr(JobWorld) world = job_world_new(FLEET("", "'power_cap_w': 55,"));
    const int ids[] = {submit_slow_overrun(world), submit_slow_overrun(world)};
    job_world_run_until(world, 7300);
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        g_assert_cmpint(job_world_job(world, ids[i])->attempt.launched, ==, WORLD_START);
        g_assert_cmpfloat(job_world_job(world, ids[i])->placement.frequency_ghz, ==, 1);
    }
}

static void test_a_success_outlasts_its_host(void)
{
    g_autoptr(JobWorld) world = job_world_new(FLEET("", ""));
    int id = job_world_submit(world, -1, "{'runtime_s': 3600, 'rerunnable': true}");
    job_world_run_until(world, 1000);
    report_exit(world, id, 1000);
    job_world_job(world, id)->attempt.shares->host = NO_INDEX;
    job_world_restart(world, 0);
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, id)->state, ==, JOB_SUCCEEDED);
    g_assert_cmpint(job_world_job(world, id)->attempt.number, ==, 1);
}

static void test_a_restart_does_not_turn_time_back(void)
{
    g_autoptr(JobWorld) world = job_world_new(FLEET("", ""));
    int first = job_world_submit(world, -1, "{'runtime_s': 3600}");
    job_world_run_until(world, 1000);
    report_exit(world, first, 1000);
    job_world_restart(world, -500);
    int second = job_world_submit(world, -1, "{'runtime_s': 60}");
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, second)->attempt.launched, >=, WORLD_START + 1000);
}

/* The VM keeps two cores busy, for 5 g an hour. The host that is down draws nothing. */
static void test_the_budget_foresees_web_vms(void)
{
    g_autoptr(JobWorld) world =
        job_world_new(FLEET(", 'carbon_budget_kg': 1, 'carbon_budget_period_s': 86400", ""));
    g_autoptr(Inventory) inventory = inventory_new(WORLD_START);
    Vm *vm = vm_new();
    vm->name = g_strdup("web");
    vm->cpu_ghz = 4;
    DomainReport domain = {{"w"}, vm, VM_RUNNING, .present_ghz = 4};
    inventory->knows_present_use = true;
    g_array_append_val(inventory->domains, domain);
    job_world_send(world, (Event){EVENT_INVENTORY, .host = 0, .inventory = inventory});
    job_world_send(world, (Event){EVENT_HOST_DOWN, .host = 1});
    job_world_run_until(world, HOUR_S);
    json_auto_t *status = core_status(world->core);
    const json_t *projected_kg = json_object_get(json_object_get(status, "budget"), "projected_kg");
    g_assert_cmpfloat_with_epsilon(json_number_value(projected_kg), 24 * 0.005, 1e-4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/surprises/late-exit", test_no_bill_for_the_time_after_the_exit);
    g_test_add_func("/surprises/two-overruns", test_two_overruns_keep_to_the_cap);
    g_test_add_func("/surprises/host-removed", test_a_success_outlasts_its_host);
    g_test_add_func("/surprises/clock-behind", test_a_restart_does_not_turn_time_back);
    g_test_add_func("/surprises/budget-with-vms", test_the_budget_foresees_web_vms);
    return g_test_run();
}
