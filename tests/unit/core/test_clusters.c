/* The core over a Slurm pool, with the test in the driver's place. */
#include "models/slurm.h"
#include "tests/unit/core/job_world.h"

#define CORES 4
#define CORE_W 25
#define JOB "{'command': ['x'], 'runtime_s': 600}"

static JobWorld *cluster_world(const char *scheduler)
{
    g_autofree char *fleet = g_strdup_printf(
        "{'policy': {'scheduler': '%s'},"
        " 'server_models': {'m': {'cores': 4, 'memory_gib': 8, 'frequencies_ghz': [1, 2],"
        "  'power_w': [100, 200]}},"
        " 'sites': [{'name': 'hpc', 'carbon': {'daily': [100]}, 'price': {'daily': [50]},"
        "  'cooling': {'pue': 1.5}, 'hosts': [{'name': 'h', 'model': 'm'}]}]}",
        scheduler);
    JobWorld *world = job_world_new(fleet);
    json_auto_t *settings = json_pack("{ss ss}", "user", "u", "directory", "/d");
    world->fleet->pools->driver = DRIVER_SLURM;
    g_assert_true(slurm_settings_adopt(world->fleet->pools, settings, "", NULL));
    world->hosts_are_silent = true;
    return world;
}

static void report(JobWorld *world, EventKind kind, Time offset_s, Time until)
{
    job_world_send(world, (Event){kind, .job_id = 1, .attempt = 1, .time = WORLD_START + offset_s,
                                  .until = until, .outcome = OUTCOME_EXITED});
}

/* Someone's job always holds all cores for another hour. */
static void stay_full_until(JobWorld *world, Time offset_s)
{
    g_autoptr(GArray) loads = g_array_new(FALSE, FALSE, sizeof(ForeignLoad));
    while (world->now < WORLD_START + offset_s) {
        g_array_set_size(loads, 0);
        g_array_append_vals(loads, &(ForeignLoad){CORES, true, .time = world->now + HOUR_S}, 1);
        job_world_send(world, (Event){EVENT_CLUSTER_QUEUE, .cores = CORES, .loads = loads});
        job_world_run_until(world, world->now - WORLD_START + MINUTE_S);
    }
}

static void test_a_full_cluster_starves_no_job(const void *scheduler)
{
    g_autoptr(JobWorld) world = cluster_world(scheduler);
    stay_full_until(world, MINUTE_S);
    job_world_submit(world, -1, JOB);
    stay_full_until(world, 20 * MINUTE_S);
    Time waited_s = job_world_job(world, 1)->attempt.launched - WORLD_START - MINUTE_S;
    bool is_booked = g_str_equal(scheduler, "cpa") || g_str_equal(scheduler, "conservative");
    g_assert_cmpint(waited_s, ==, is_booked ? 0 : 15 * MINUTE_S);
}

static void test_the_gate_starves_no_job(void)
{
    g_autoptr(JobWorld) world = cluster_world("cpa");
    stay_full_until(world, MINUTE_S);
    job_world_submit(world, -1, "{'command': ['x'], 'runtime_s': 600, 'priority': 1}");
    stay_full_until(world, 20 * MINUTE_S);
    g_assert_cmpint(job_world_job(world, 1)->state, ==, JOB_RUNNING);
}

static void test_late_reports_are_charged_by_their_times(void)
{
    g_autoptr(JobWorld) world = cluster_world("cpa");
    job_world_submit(world, -1, JOB);
    job_world_run_until(world, 4 * HOUR_S);
    report(world, EVENT_ATTEMPT_STARTED, 3000, WORLD_START + 8000);
    job_world_run_until(world, 5 * HOUR_S);
    report(world, EVENT_ATTEMPT_EXITED, 8000, 0);
    report(world, EVENT_ATTEMPT_GONE, 0, 0);
    job_world_run_until(world, 6 * HOUR_S);
    g_assert_cmpint(job_world_job(world, 1)->state, ==, JOB_SUCCEEDED);
    Figures all = job_world_figures(world, 0);
    g_assert_cmpint(all.it_energy_j, ==, (int64_t)5000 * CORE_W);
    g_assert_cmpfloat_with_epsilon(all.carbon_g, 5000 * CORE_W * 1.5 / J_PER_KWH * 100, 1e-9);
    g_assert_cmpuint(world->entries->len, ==, 3); /* one for each hour */
}

static void test_an_outage_is_charged_until_the_exit(void)
{
    g_autoptr(JobWorld) world = cluster_world("cpa");
    job_world_submit(world, -1, JOB);
    job_world_run_until(world, 100);
    report(world, EVENT_ATTEMPT_STARTED, 100, TIME_NEVER);
    job_world_run_until(world, 4000);
    job_world_restart(world, 5 * HOUR_S);
    job_world_run_until(world, 7 * HOUR_S);
    report(world, EVENT_ATTEMPT_STARTED, 100, WORLD_START + 9000);
    report(world, EVENT_ATTEMPT_EXITED, 9000, 0);
    report(world, EVENT_ATTEMPT_GONE, 0, 0);
    job_world_run_until(world, 8 * HOUR_S);
    g_assert_cmpint(job_world_figures(world, 0).it_energy_j, ==, (int64_t)8900 * CORE_W);
}

static void test_a_settling_before_the_news_of_an_exit_charges_nothing_after_it(void)
{
    g_autoptr(JobWorld) world = cluster_world("cpa");
    job_world_submit(world, -1, JOB);
    job_world_run_until(world, 100);
    report(world, EVENT_ATTEMPT_STARTED, 100, TIME_NEVER);
    job_world_run_until(world, 505);
    core_settle(world->core);
    report(world, EVENT_ATTEMPT_EXITED, 500, 0);
    report(world, EVENT_ATTEMPT_GONE, 0, 0);
    job_world_run_until(world, HOUR_S);
    g_assert_cmpint(job_world_figures(world, 0).it_energy_j, ==, (int64_t)400 * CORE_W);
}

static void test_a_slowed_job_keeps_its_speed(void)
{
    g_autoptr(JobWorld) world = cluster_world("cpa");
    job_world_submit(world, -1,
                     "{'command': ['x'], 'runtime_s': 600, 'cpu_bound': 0, 'deadline': '%s'}",
                     job_world_time(1000).text);
    job_world_run_until(world, 400);
    report(world, EVENT_ATTEMPT_STARTED, 400, TIME_NEVER);
    job_world_run_until(world, HOUR_S);
    g_assert_cmpfloat(job_world_job(world, 1)->placement.frequency_ghz, ==, 1);
    g_assert_null(job_world_job(world, 1)->course);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    const char *const schedulers[] = {"cpa", "conservative", "easy", "mct"};
    for (size_t i = 0; i < G_N_ELEMENTS(schedulers); i++) {
        g_autofree char *path = g_strconcat("/clusters/no-starvation/", schedulers[i], NULL);
        g_test_add_data_func(path, schedulers[i], test_a_full_cluster_starves_no_job);
    }
    g_test_add_func("/clusters/no-starvation/gate", test_the_gate_starves_no_job);
    g_test_add_func("/clusters/late-reports", test_late_reports_are_charged_by_their_times);
    g_test_add_func("/clusters/outage", test_an_outage_is_charged_until_the_exit);
    g_test_add_func("/clusters/settling-before-news",
                    test_a_settling_before_the_news_of_an_exit_charges_nothing_after_it);
    g_test_add_func("/clusters/speed", test_a_slowed_job_keeps_its_speed);
    return g_test_run();
}
