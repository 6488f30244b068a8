/* Jobs with files: where they run, how long they take, and what the ledger books. */

#include "tests/unit/core/job_world.h"

#define ABOUT(actual, expected) g_assert_cmpfloat_with_epsilon((actual) / (expected), 1, 1e-9)

enum {
    CLEAN,
    DIRTY
};

#define READS(bytes) "'inputs': [{'store': 'archive', 'file': 'in', 'size_bytes': " #bytes "}]"
#define WRITES(bytes) "'outputs': [{'store': 'archive', 'path': 'out', 'size_bytes': " #bytes "}]"

/* The store is at the dirty site. A GB takes 1 s within a site, and 8 s from one to the other. */
static JobWorld *two_sites(const char *link)
{
    g_autofree char *fleet = g_strdup_printf(
        "{'policy': {'revenue_per_core_ghz_hour': 1}, 'server_models': {"
        " 'm': {'cores': 2, 'memory_gib': 8, 'frequencies_ghz': [2], 'power_w': [100, 200],"
        "  'architecture': 'aarch64', 'labels': ['ssd']},"
        " 'n': {'cores': 2, 'memory_gib': 64, 'frequencies_ghz': [2], 'power_w': [100, 200],"
        "  'architecture': 'x86_64', 'labels': ['ssd', 'avx512']}},"
        " 'sites': [{'name': 'clean', 'carbon': {'daily': [100]}, 'price': {'daily': [50]},"
        "  'cooling': {'pue': 1.5}, 'hosts': [{'name': 'c', 'model': 'm'}]},"
        " {'name': 'dirty', 'carbon': {'daily': [700]}, 'price': {'daily': [50]},"
        "  'cooling': {'pue': 1.5}, 'hosts': [{'name': 'd', 'model': 'n'}]}],"
        " 'network': {'host_gbit_per_s': 8,"
        "  'links': [{'between': ['clean', 'dirty'], 'gbit_per_s': 1%s}]},"
        " 'data': {'stores': {'archive': {'site': 'dirty', 'directory': '.', 'writable': true}}}}",
        link);
    return job_world_new(fleet);
}

static int site_of_job(const char *link, const char *fields, Time deadline_s)
{
    g_autoptr(JobWorld) world = two_sites(link);
    g_autofree char *deadline =
        deadline_s ? g_strdup_printf("'%s'", job_world_time(deadline_s).text) : g_strdup("null");
    int id =
        job_world_submit(world, -1, "{'runtime_s': 3600, 'deadline': %s, %s}", deadline, fields);
    job_world_finish(world);
    return job_world_job(world, id)->placement.pool;
}

static void test_without_a_deadline_only_much_data_ties_a_job_down(void)
{
    g_assert_cmpint(site_of_job("", READS(100e9), 0), ==, DIRTY);
    g_assert_cmpint(site_of_job("", WRITES(100e9), 0), ==, DIRTY);
    g_assert_cmpint(site_of_job("", READS(1e9), 0), ==, CLEAN);
}

/* The clean site saves 0.075 kWh x 600 g x 100 a tonne = 0.0045 an hour, and 700 s more of
 * transfer cost 0.0007 there. */
static void test_with_a_deadline_time_price_and_energy_each_count(void)
{
    g_assert_cmpint(site_of_job("", READS(100e9), DAY_S), ==, CLEAN);
    g_assert_cmpint(site_of_job("", READS(100e9), 4399), ==, DIRTY);
    g_assert_cmpint(site_of_job(", 'egress_price_per_gb': 3e-5", READS(100e9), DAY_S), ==, CLEAN);
    g_assert_cmpint(site_of_job(", 'egress_price_per_gb': 5e-5", READS(100e9), DAY_S), ==, DIRTY);
    g_assert_cmpint(site_of_job(", 'energy_kwh_per_gb': 5e-4", READS(100e9), DAY_S), ==, CLEAN);
    g_assert_cmpint(site_of_job(", 'energy_kwh_per_gb': 8e-4", READS(100e9), DAY_S), ==, DIRTY);
}

static void test_a_nearer_site_beats_a_faster_one(void)
{
    g_assert_cmpint(site_of_job("", "'runtime_s_by_model': {'m': 3000}, " READS(100e9), 0), ==,
                    DIRTY);
    g_assert_cmpint(site_of_job("", "'runtime_s_by_model': {'m': 2000}, " READS(100e9), 0), ==,
                    CLEAN);
}

/* The time limit leaves the command no second to spare, and the epilog spans a full hour. */
static void run_two_tasks(Time restart_s)
{
    g_autoptr(JobWorld) world =
        two_sites(", 'egress_price_per_gb': 0.02, 'energy_kwh_per_gb': 0.01");
    int id =
        job_world_submit(world, -1,
                         "{'runtime_s': 1800, 'time_limit_s': 1801, 'tasks': 2, 'sites':"
                         " ['clean'], 'home_site': 'dirty', " READS(100e9) ", " WRITES(50e9) "}");
    if (restart_s) {
        job_world_run_until(world, restart_s);
        job_world_restart(world, 5);
    }
    job_world_finish(world);
    const Job *job = job_world_job(world, id);
    g_assert_cmpint(job->state, ==, JOB_SUCCEEDED);
    g_assert_cmpint(job->attempt.started - WORLD_START, ==, 1600);
    g_assert_cmpint(job->attempt.exited - WORLD_START, ==, 1600 + 1800 + 400);
    g_assert_cmpint(job->placement.end, ==, job->attempt.exited);
    Figures figures = job_world_figures(world, id);
    g_assert_cmpint(figures.it_energy_j, ==, 100 * 3800);
    g_assert_cmpint(figures.network_j, ==, 2.5 * J_PER_KWH);
    g_assert_cmpint(figures.energy_j, ==, 150 * 3800 + figures.network_j);
    ABOUT(figures.carbon_g, 100 * (double)figures.energy_j / J_PER_KWH);
    ABOUT(figures.operating_cost, 250 * 0.02);
    ABOUT(figures.revenue, 2 * 2 * 0.5);
    g_assert_cmpfloat(figures.cost_saved, <, -5);
}

static void test_the_ledger_books_each_transfer_once(void)
{
    const Time restarts_s[] = {0, 800, 2000, 3500, 3700};
    for (size_t i = 0; i < G_N_ELEMENTS(restarts_s); i++) {
        run_two_tasks(restarts_s[i]);
    }
}

static void test_requirements_filter_hosts(void)
{
    g_assert_cmpint(site_of_job("", "'labels': ['ssd']", 0), ==, CLEAN);
    g_assert_cmpint(site_of_job("", "'labels': ['ssd', 'avx512']", 0), ==, DIRTY);
    g_assert_cmpint(site_of_job("", "'architecture': 'x86_64'", 0), ==, DIRTY);
    g_assert_cmpint(site_of_job("", "'host_memory_gib': 32", 0), ==, DIRTY);
}

/* As if the clean site's hosts were real, so that its transfers teach. */
static void report_transfer(JobWorld *world, int id, int64_t size_bytes, double duration_s)
{
    world->fleet->pools[CLEAN].driver = DRIVER_LIBVIRT;
    core_handle(world->core, &(Event){EVENT_TRANSFER_ENDED, id, 1,
                                      .transfer = {DIRECTION_INPUT, 0, size_bytes, duration_s}});
    world->fleet->pools[CLEAN].driver = DRIVER_SIMULATED;
}

static void test_a_slow_transfer_moves_planned_jobs(void)
{
    g_autoptr(JobWorld) world = two_sites("");
    int first = job_world_submit(world, -1, "{'runtime_s': 600, " READS(1e9) "}");
    int later =
        job_world_submit(world, -1, "{'runtime_s': 3600, 'not_before': '%s', " READS(1e9) "}",
                         job_world_time(HOUR_S).text);
    job_world_run_until(world, 100);
    g_assert_cmpint(job_world_job(world, later)->placement.pool, ==, CLEAN);
    report_transfer(world, first, 1000, 1000);
    g_assert_null(core_output(world->core)->bandwidths);
    report_transfer(world, first, 1000000000, 1000);
    const Bandwidths *learned = core_output(world->core)->bandwidths;
    ABOUT(bandwidth_gbit_per_s(learned, world->fleet, (SitePair){DIRTY, CLEAN}), 0.008);
    ABOUT(bandwidth_gbit_per_s(learned, world->fleet, (SitePair){CLEAN, DIRTY}), 1);
    Bandwidths aged = {learned->links, learned->now + BANDWIDTH_MEMORY_S};
    ABOUT(bandwidth_gbit_per_s(&aged, world->fleet, (SitePair){DIRTY, CLEAN}), 1);
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, later)->placement.pool, ==, DIRTY);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/transfers/no-deadline",
                    test_without_a_deadline_only_much_data_ties_a_job_down);
    g_test_add_func("/transfers/deadline", test_with_a_deadline_time_price_and_energy_each_count);
    g_test_add_func("/transfers/nearer", test_a_nearer_site_beats_a_faster_one);
    g_test_add_func("/transfers/ledger", test_the_ledger_books_each_transfer_once);
    g_test_add_func("/transfers/requirements", test_requirements_filter_hosts);
    g_test_add_func("/transfers/learning", test_a_slow_transfer_moves_planned_jobs);
    return g_test_run();
}
