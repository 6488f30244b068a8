/* A job's way through the core, and what the ledger makes of it. */

#include "tests/unit/core/job_world.h"

#define ABOUT(actual, expected) g_assert_cmpfloat_with_epsilon((actual) / (expected), 1, 1e-9)

/* One host at each site, which draws 100 W idle and 50 W more for each of its two cores. */
static JobWorld *two_sites(const char *policy)
{
    g_autofree char *fleet = g_strdup_printf(
        "{'policy': {%s}, 'server_models': {'m': {'cores': 2, 'memory_gib': 8,"
        " 'frequencies_ghz': [1, 2], 'power_w': [100, 200], 'sleep_w': 10, 'wake_s': 30}},"
        " 'sites': [{'name': 'clean', 'carbon': {'daily': [100]}, 'price': {'daily': [50]},"
        "  'cooling': {'pue': 1.5}, 'hosts': [{'name': 'c', 'model': 'm'}]},"
        " {'name': 'dirty', 'carbon': {'daily': [700]}, 'price': {'daily': [50]},"
        "  'cooling': {'pue': 1.5}, 'hosts': [{'name': 'd', 'model': 'm'}]}]}",
        policy);
    return job_world_new(fleet);
}

static void test_five_costs_by_hand(void)
{
    g_autoptr(JobWorld) world = two_sites(
        "'revenue_per_core_ghz_hour': 0.5, 'operating_cost_per_core_hour': 0.1,"
        " 'carbon_tax_per_tonne': 200, 'sales_tax_ratio': 0.2, 'corporation_tax_ratio': 0.25");
    int id = job_world_submit(world, -1, "{'runtime_s': 7200, 'cores_per_task': 2}");
    job_world_finish(world);
    Figures job = job_world_figures(world, id);
    g_assert_cmpint(job.it_energy_j, ==, 100 * 7200);
    g_assert_cmpint(job.energy_j, ==, 150 * 7200);
    ABOUT(job.carbon_g, 0.3 * 100);
    ABOUT(job.energy_cost, 0.3 * 0.05);
    ABOUT(job.carbon_tax, 30 * 200 / 1e6);
    ABOUT(job.revenue, 0.5 * 2 * 2 * 2);
    ABOUT(job.operating_cost, 0.4);
    ABOUT(job.sales_tax, 0.8);
    ABOUT(figures_profit(&job, &job), 0.75 * (4 - 0.8 - 0.4 - 0.015 - 0.006));
    ABOUT(job.carbon_saved_g, 0.3 * (400 - 100));
    g_assert_cmpint(job_world_figures(world, 0).it_energy_j, ==, (200 + 100) * 7200);
}

static void test_a_loss_pays_no_corporation_tax(void)
{
    g_autoptr(JobWorld) world = two_sites("'corporation_tax_ratio': 0.25");
    job_world_submit(world, -1, "{'runtime_s': 3600}");
    job_world_finish(world);
    Figures total = job_world_figures(world, 0);
    ABOUT(figures_profit(&total, &total), -total.energy_cost);
}

static void test_slowing_saves_energy_and_keeps_the_bill(void)
{
    g_autoptr(JobWorld) world = two_sites("'revenue_per_core_ghz_hour': 1");
    int id = job_world_submit(
        world, -1, "{'runtime_s': 1001, 'cpu_bound': 0.7, 'home_site': 'clean', 'deadline': '%s'}",
        job_world_time(DAY_S).text);
    job_world_finish(world);
    const Attempt *attempt = &job_world_job(world, id)->attempt;
    g_assert_cmpint(attempt->exited - attempt->started, ==, 1702);
    Figures job = job_world_figures(world, id);
    ABOUT(job.revenue, 2 * 1001.0 / 3600);
    ABOUT(job.carbon_saved_g, (50 * 1001 - 50.0 / 8 * 1702) * 1.5 / J_PER_KWH * 100);
}

static void test_savings_can_be_negative(void)
{
    g_autoptr(JobWorld) world = two_sites("");
    job_world_submit(world, -1, "{'runtime_s': 3600, 'tasks': 2}");
    int id = job_world_submit(world, -1, "{'runtime_s': 3600, 'tasks': 2}");
    job_world_finish(world);
    ABOUT(job_world_figures(world, id).carbon_saved_g, 0.15 * (400 - 700));
}

static void test_a_sleeping_host_takes_time_and_energy_to_wake(void)
{
    g_autoptr(JobWorld) world = two_sites("'host_sleep': true, 'sleep_after_idle_s': 0");
    job_world_run_until(world, 1000);
    int id = job_world_submit(world, -1, "{'runtime_s': 570}");
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, id)->attempt.started, ==, WORLD_START + 1030);
    g_assert_cmpint(job_world_figures(world, id).it_energy_j, ==, (45 + 50) * 600);
    g_assert_cmpint(job_world_figures(world, 0).it_energy_j, ==, 10 * 1600 + 10 * 1000 + 150 * 600);
}

static void test_the_time_limit_stretches_with_the_frequency(void)
{
    g_autoptr(JobWorld) world = two_sites("");
    int id =
        job_world_submit(world, 5000, "{'runtime_s': 100, 'time_limit_s': 300, 'deadline': '%s'}",
                         job_world_time(DAY_S).text);
    int exact = job_world_submit(world, -1, "{'runtime_s': 100, 'time_limit_s': 100}");
    job_world_finish(world);
    const Job *job = job_world_job(world, id);
    g_assert_cmpint(job->state, ==, JOB_FAILED);
    g_assert_cmpint(job->attempt.outcome, ==, OUTCOME_TIME_LIMIT);
    g_assert_cmpint(job->attempt.ended - job->attempt.started, ==, 600);
    g_assert_cmpint(job_world_job(world, exact)->state, ==, JOB_SUCCEEDED);
}

static void test_cancelling_frees_the_slot(void)
{
    g_autoptr(JobWorld) world = two_sites("");
    for (int i = 0; i < 3; i++) {
        job_world_submit(world, -1, "{'runtime_s': 1000, 'tasks': 2, 'sites': ['clean']}");
    }
    job_world_run_until(world, 10);
    g_assert_cmpint(job_world_job(world, 3)->placement.start, ==, WORLD_START + 2000);
    job_world_send(world, (Event){EVENT_JOB_CANCELLED, .job_id = 2});
    job_world_send(world, (Event){EVENT_JOB_CANCELLED, .job_id = 1});
    job_world_send(world, (Event){EVENT_JOB_CANCELLED, .job_id = 1});
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, 1)->state, ==, JOB_CANCELLED);
    g_assert_cmpint(job_world_job(world, 2)->state, ==, JOB_CANCELLED);
    g_assert_cmpint(job_world_job(world, 2)->attempt.number, ==, 0);
    g_assert_cmpint(job_world_job(world, 3)->attempt.started, ==, WORLD_START + 10);
}

static void report(JobWorld *world, EventKind kind, int attempt, Outcome outcome)
{
    job_world_send(world, (Event){kind, 1, attempt, world->now, outcome, .exit_code = 3});
    job_world_run_until(world, world->now - WORLD_START + 1);
}

static void test_a_job_ends_only_when_its_vm_is_gone(void)
{
    g_autoptr(JobWorld) world = two_sites("");
    world->hosts_are_silent = true;
    job_world_submit(world, -1, "{'runtime_s': 100}");
    job_world_run_until(world, 5);
    report(world, EVENT_ATTEMPT_GONE, 1, OUTCOME_NONE);
    report(world, EVENT_ATTEMPT_STARTED, 1, OUTCOME_NONE);
    report(world, EVENT_ATTEMPT_EXITED, 2, OUTCOME_LOST);
    report(world, EVENT_ATTEMPT_EXITED, 1, OUTCOME_EXITED);
    report(world, EVENT_ATTEMPT_EXITED, 1, OUTCOME_LOST);
    g_assert_cmpint(job_world_job(world, 1)->state, ==, JOB_RUNNING);
    g_assert_cmpint(world->stops, ==, 1);
    report(world, EVENT_ATTEMPT_GONE, 1, OUTCOME_NONE);
    g_assert_cmpint(job_world_job(world, 1)->state, ==, JOB_FAILED);
    g_assert_cmpint(job_world_job(world, 1)->attempt.exit_code, ==, 3);
}

static void test_a_job_that_never_began_is_placed_again(void)
{
    g_autoptr(JobWorld) world = two_sites("");
    world->hosts_are_silent = true;
    job_world_submit(world, -1, "{'runtime_s': 100}");
    job_world_run_until(world, 5);
    job_world_send(world, (Event){EVENT_HOST_DOWN, .host = 0});
    report(world, EVENT_ATTEMPT_EXITED, 1, OUTCOME_UNREACHABLE);
    report(world, EVENT_ATTEMPT_GONE, 1, OUTCOME_NONE);
    const Job *job = job_world_job(world, 1);
    g_assert_cmpint(job->attempt.number, ==, 2);
    g_assert_cmpint(job->attempt.shares[0].host, ==, 1);
}

static void test_a_job_waits_for_its_only_site_to_return(void)
{
    g_autoptr(JobWorld) world = two_sites("");
    job_world_send(world, (Event){EVENT_HOST_DOWN, .host = 0});
    int id = job_world_submit(world, -1, "{'runtime_s': 100, 'sites': ['clean']}");
    job_world_run_until(world, 500);
    g_assert_cmpint(job_world_job(world, id)->state, ==, JOB_QUEUED);
    g_assert_nonnull(strstr(job_world_job(world, id)->reason, "No host"));
    job_world_send(world, (Event){EVENT_HOST_UP, .host = 0});
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, id)->attempt.started, ==, WORLD_START + 500);
}

static void test_an_outage_changes_neither_energy_nor_bill(void)
{
    Figures results[2];
    for (int crashes = 0; crashes < 2; crashes++) {
        g_autoptr(JobWorld) world = two_sites("'revenue_per_core_ghz_hour': 1");
        job_world_submit(world, -1, "{'runtime_s': 5000, 'time_limit_s': 6000}");
        job_world_submit(world, -1, "{'runtime_s': 30000}");
        job_world_run_until(world, 4000);
        if (crashes) {
            job_world_restart(world, 16000);
        }
        job_world_finish(world);
        g_assert_cmpint(job_world_job(world, 1)->state, ==, JOB_SUCCEEDED);
        g_assert_cmpint(job_world_job(world, 2)->attempt.number, ==, 1);
        g_assert_cmpint(job_world_figures(world, 1).it_energy_j, ==, 50 * 5000);
        results[crashes] = job_world_figures(world, 0);
    }
    g_assert_cmpint(results[1].energy_j, ==, results[0].energy_j);
    ABOUT(results[1].revenue, results[0].revenue);
    ABOUT(results[1].carbon_saved_g, results[0].carbon_saved_g);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ledger/five-costs", test_five_costs_by_hand);
    g_test_add_func("/ledger/loss", test_a_loss_pays_no_corporation_tax);
    g_test_add_func("/ledger/slowing", test_slowing_saves_energy_and_keeps_the_bill);
    g_test_add_func("/ledger/negative-savings", test_savings_can_be_negative);
    g_test_add_func("/ledger/waking", test_a_sleeping_host_takes_time_and_energy_to_wake);
    g_test_add_func("/ledger/outage", test_an_outage_changes_neither_energy_nor_bill);
    g_test_add_func("/lifecycle/time-limit", test_the_time_limit_stretches_with_the_frequency);
    g_test_add_func("/lifecycle/cancel", test_cancelling_frees_the_slot);
    g_test_add_func("/lifecycle/gone", test_a_job_ends_only_when_its_vm_is_gone);
    g_test_add_func("/lifecycle/unreachable", test_a_job_that_never_began_is_placed_again);
    g_test_add_func("/lifecycle/host-down", test_a_job_waits_for_its_only_site_to_return);
    return g_test_run();
}
