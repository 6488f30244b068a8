/* Jobs that pause, move, change their size or speed, or are lost. */
#include <math.h>

#include "tests/unit/core/job_world.h"

/* A core draws 25 W at the top frequency, and a host nothing while idle. */
#define MODEL(frequencies)                                                                         \
    "'server_models': {'m': {'cores': 4, 'memory_gib': 16, 'frequencies_ghz': [" frequencies "],"  \
    " 'power_w': [0, 100], 'dvfs_exponent': 3}}"
#define SITE(name, carbon, hosts)                                                                  \
    "{'name': '" name "', 'carbon': {'daily': [" carbon "]}, 'price': {'daily': [0]},"             \
    " 'cooling': {'pue': 1}, 'hosts': [{'name': '" name "', 'model': 'm', 'count': " hosts "}]}"
#define FLEET(policy, frequencies, sites)                                                          \
    "{'policy': {'forecast': 'oracle', 'revenue_per_core_ghz_hour': 1" policy                      \
    "}, " MODEL(frequencies) ", 'sites': [" sites "]}"

/* Twelve values make a day of two-hour steps. */
#define VALLEYS "100, 900, 100, 900, 900, 900, 900, 900, 900, 900, 900, 900"
#define ONE_HOST FLEET("", "2", SITE("a", VALLEYS, "1"))
#define TWO_HOSTS FLEET("", "2", SITE("a", "100", "2"))

static const Stretch *stretch_at(const JobWorld *world, guint index)
{
    g_assert_cmpuint(index, <, world->stretches->len);
    return &g_array_index(world->stretches, Stretch, index);
}

static void assert_summary(const JobWorld *world, int id, const char *part)
{
    const json_t *summary = json_object_get(job_world_job(world, id)->explanation, "summary");
    if (!strstr(json_string_value(summary), part)) {
        g_error("\"%s\" lacks \"%s\"", json_string_value(summary), part);
    }
}

static void assert_succeeded(const JobWorld *world, int id)
{
    const Job *job = job_world_job(world, id);
    double core_hours = job->spec.tasks * job->spec.cores_per_task * job->spec.runtime_s / HOUR_S;
    g_assert_cmpint(job->state, ==, JOB_SUCCEEDED);
    g_assert_cmpint(job->attempt.exited, <=, job->spec.deadline);
    g_assert_cmpfloat_with_epsilon(job_world_figures(world, id).revenue, 2 * core_hours, 1e-6);
}

static int submit_preemptible(JobWorld *world)
{
    return job_world_submit(world, -1,
                            "{'runtime_s': 12600, 'time_limit_s': 12700, 'cores_per_task': 4,"
                            " 'preemptible': true, 'deadline': '%s'}",
                            job_world_time(8 * HOUR_S).text);
}

static void test_suspended_through_dirty_hours(void)
{
    g_autoptr(JobWorld) world = job_world_new(ONE_HOST);
    int id = submit_preemptible(world);
    job_world_run_until(world, 2 * HOUR_S + MINUTE_S);
    g_assert_cmpint(job_world_job(world, id)->state, ==, JOB_SUSPENDED);
    assert_summary(world, id, "suspended 1 time");
    int guest = job_world_submit(world, -1, "{'runtime_s': 600, 'cores_per_task': 4}");
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, guest)->attempt.started, ==,
                    WORLD_START + 2 * HOUR_S + MINUTE_S);
    assert_succeeded(world, id);
    /* Saving and restoring take 7 s each, and are paid for. */
    Figures figures = job_world_figures(world, id);
    g_assert_cmpint(figures.energy_j, ==, (int64_t)100 * (12600 + 14));
    g_assert_cmpfloat_with_epsilon(figures.carbon_g, 100 * 100 * 12614 / J_PER_KWH, 1e-6);
}

static void test_not_suspended_for_less_than_it_costs(void)
{
    g_autoptr(JobWorld) world = job_world_new(
        FLEET(", 'save_mib_per_s': 1", "2",
              SITE("a", "100, 102, 100, 102, 102, 102, 102, 102, 102, 102, 102, 102", "1")));
    int id = submit_preemptible(world);
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, id)->course->suspensions, ==, 0);
}

static void test_restart_at_each_stage(void)
{
    const Time moments_s[] = {HOUR_S, 2 * HOUR_S - 3, 3 * HOUR_S, 4 * HOUR_S + 3, 5 * HOUR_S};
    g_autoptr(JobWorld) world = job_world_new(ONE_HOST);
    int id = submit_preemptible(world);
    for (size_t i = 0; i < G_N_ELEMENTS(moments_s); i++) {
        job_world_run_until(world, moments_s[i]);
        job_world_restart(world, 0);
    }
    job_world_finish(world);
    assert_succeeded(world, id);
    g_assert_cmpint(job_world_job(world, id)->attempt.number, ==, 1);
    g_assert_cmpint(job_world_job(world, id)->course->suspensions, ==, 1);
    g_assert_cmpfloat_with_epsilon(job_world_figures(world, id).energy_j, 100 * 12614, 100 * 15);
}

static void test_cancelled_while_suspended(void)
{
    g_autoptr(JobWorld) world = job_world_new(ONE_HOST);
    int id = submit_preemptible(world);
    job_world_run_until(world, 3 * HOUR_S);
    job_world_send(world, (Event){EVENT_JOB_CANCELLED, .job_id = id});
    int wide = job_world_submit(world, -1, "{'runtime_s': 36000, 'cores_per_task': 4}");
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, id)->state, ==, JOB_CANCELLED);
    g_assert_cmpint(world->stops, >=, 1);
    g_assert_cmpint(job_world_job(world, wide)->attempt.started, ==, WORLD_START + 3 * HOUR_S);
}

static void fail_change(JobWorld *world, int id)
{
    job_world_send(world, (Event){EVENT_ATTEMPT_CHANGED, id, 1, world->now, .failed = true,
                                  .change = job_world_job(world, id)->course->change_number,
                                  .message = "disk full"});
    job_world_run_until(world, world->now - WORLD_START);
}

static void test_failed_save_runs_on(void)
{
    g_autoptr(JobWorld) world = job_world_new(ONE_HOST);
    int id = submit_preemptible(world);
    job_world_run_until(world, HOUR_S);
    world->hosts_are_silent = true;
    job_world_run_until(world, 2 * HOUR_S);
    g_assert_cmpint(job_world_job(world, id)->course->change, ==, CHANGE_SAVE);
    fail_change(world, id);
    g_assert_cmpint(job_world_job(world, id)->state, ==, JOB_RUNNING);
    g_assert_cmpstr(job_world_job(world, id)->reason, ==, "It could not be saved: disk full");
    world->hosts_are_silent = false;
    job_world_run_until(world, 3 * HOUR_S);
    g_assert_cmpint(job_world_job(world, id)->state, ==, JOB_SUSPENDED);
}

static void test_moldable_takes_the_size_that_ends_first(void)
{
    g_autoptr(JobWorld) world = job_world_new(TWO_HOSTS);
    int id = job_world_submit(world, -1,
                              "{'runtime_s': 3600, 'tasks': 2, 'shape': {'kind': 'moldable',"
                              " 'tasks': [2, 8, 64], 'speedup': [2, 6, 30]}}");
    job_world_finish(world);
    assert_succeeded(world, id);
    assert_summary(world, id, "8 x 1 cores");
    g_assert_cmpint(stretch_at(world, 0)->cores, ==, 8);
    g_assert_cmpint(stretch_at(world, 0)->end, ==, WORLD_START + 1200);
}

static void test_evolving_lends_cores_between_phases(void)
{
    g_autoptr(JobWorld) world = job_world_new(ONE_HOST);
    int id = job_world_submit(
        world, -1,
        "{'runtime_s': 3000, 'cores_per_task': 4, 'shape': {'kind':"
        " 'evolving', 'cores_per_task': [1, 4, 2], 'runtime_s': [600, 1800, 600]}}");
    int small = job_world_submit(world, -1, "{'runtime_s': 500, 'cores_per_task': 3}");
    job_world_finish(world);
    assert_succeeded(world, id);
    g_assert_cmpint(job_world_job(world, small)->attempt.started, ==, WORLD_START);
    g_assert_cmpint(job_world_figures(world, id).energy_j, ==, (int64_t)25 * (600 + 7200 + 1200));
}

static void test_malleable_follows_carbon(void)
{
    g_autoptr(JobWorld) world = job_world_new(ONE_HOST);
    int id = job_world_submit(
        world, -1,
        "{'runtime_s': 28800, 'cores_per_task': 2, 'deadline': '%s', 'shape':"
        " {'kind': 'malleable', 'cores_per_task': [1, 2, 4], 'speedup': [1, 2, 3.8]}}",
        job_world_time(6 * HOUR_S).text);
    job_world_finish(world);
    assert_succeeded(world, id);
    g_assert_cmpint(stretch_at(world, 0)->cores, ==, 4);
    g_assert_cmpint(stretch_at(world, 1)->cores, ==, 1);
    g_assert_cmpint(stretch_at(world, 2)->cores, ==, 4);
}

#define SUN_AND_MOON(network)                                                                      \
    "{'policy': {'forecast': 'oracle', 'revenue_per_core_ghz_hour': 1}, " network MODEL(           \
        "2") ", 'sites': [" SITE("a", "100, 900", "1") ", " SITE("b", "900, 100", "1") "]}"

static int count_moves(const char *fleet)
{
    g_autoptr(JobWorld) world = job_world_new(fleet);
    int id = job_world_submit(world, -1, "{'runtime_s': 72000, 'migratable': true}");
    job_world_finish(world);
    assert_succeeded(world, id);
    return job_world_job(world, id)->course->moves;
}

static void test_moves_when_the_gain_beats_the_cost(void)
{
    g_assert_cmpint(count_moves(SUN_AND_MOON("")), ==, 1);
    g_assert_cmpint(count_moves(SUN_AND_MOON("'network': {'links': [{'between': ['a', 'b'],"
                                             " 'egress_price_per_gb': 1}]}, ")),
                    ==, 0);
}

static void ask(JobWorld *world, VmRequestKind kind, const char *host)
{
    g_autoptr(GError) error = NULL;
    json_decref(
        core_request(world->core, &(VmRequest){.kind = kind, .host = (char *)host}, &error));
    g_assert_no_error(error);
    job_world_run_until(world, world->now - WORLD_START);
}

static void test_leaves_a_drained_host(void)
{
    g_autoptr(JobWorld) world = job_world_new(TWO_HOSTS);
    int id = job_world_submit(world, -1, "{'runtime_s': 3600, 'tasks': 2, 'migratable': true}");
    int rigid = job_world_submit(world, -1, "{'runtime_s': 3600}");
    job_world_run_until(world, 100);
    world->hosts_are_silent = true;
    ask(world, REQUEST_DRAIN, "a-1");
    fail_change(world, id);
    g_assert_cmpint(job_world_job(world, id)->attempt.shares->host, ==, 0);
    world->hosts_are_silent = false;
    job_world_run_until(world, 161);
    g_assert_cmpint(job_world_job(world, id)->course->change, ==, CHANGE_MOVE);
    assert_summary(world, id, "drained");
    job_world_restart(world, 0);
    job_world_finish(world);
    assert_succeeded(world, id);
    g_assert_cmpint(job_world_job(world, id)->attempt.shares->host, ==, 1);
    g_assert_cmpint(job_world_job(world, rigid)->attempt.shares->host, ==, 0);
}

static void test_retried_only_once_its_host_is_fenced(void)
{
    g_autoptr(JobWorld) world = job_world_new(TWO_HOSTS);
    int id = job_world_submit(world, -1, "{'runtime_s': 3000}");
    int rerunnable = job_world_submit(world, -1, "{'runtime_s': 3000, 'rerunnable': true}");
    int once = job_world_submit(world, -1, "{'runtime_s': 3000, 'retries': 0}");
    job_world_run_until(world, 1000);
    job_world_send(world, (Event){EVENT_HOST_DOWN, .host = 0});
    job_world_run_until(world, 2000);
    g_assert_cmpint(job_world_job(world, id)->attempt.number, ==, 1);
    g_assert_cmpint(job_world_job(world, rerunnable)->attempt.launched, ==, WORLD_START + 1060);
    ask(world, REQUEST_FENCE, "a-1");
    job_world_finish(world);
    assert_succeeded(world, id);
    assert_succeeded(world, rerunnable);
    g_assert_cmpint(job_world_job(world, id)->attempt.shares->host, ==, 1);
    g_assert_cmpint(job_world_figures(world, id).energy_j, ==, (int64_t)25 * (2000 + 3000));
    g_assert_cmpint(job_world_job(world, once)->state, ==, JOB_FAILED);
}

#define SLOWABLE(policy) FLEET(policy, "1, 2", SITE("a", "100", "1"))

static int submit_slowed(JobWorld *world, double actual_s)
{
    int id = job_world_submit(world, actual_s,
                              "{'runtime_s': 3600, 'cores_per_task': 4, 'deadline': '%s'}",
                              job_world_time(8400).text);
    job_world_run_until(world, 1200);
    g_assert_cmpfloat(job_world_job(world, id)->placement.frequency_ghz, ==, 1);
    return id;
}

static void test_sped_up_for_itself(void)
{
    g_autoptr(JobWorld) world = job_world_new(SLOWABLE(""));
    int id = submit_slowed(world, 4500);
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, id)->attempt.exited, ==, WORLD_START + 7200 + 900);
}

static void test_sped_up_for_another(void)
{
    g_autoptr(JobWorld) world = job_world_new(SLOWABLE(", 'speed_up_rigid_jobs': true"));
    int id = submit_slowed(world, -1);
    int urgent = job_world_submit(world, -1, "{'runtime_s': 600, 'deadline': '%s'}",
                                  job_world_time(5000).text);
    job_world_finish(world);
    assert_succeeded(world, id);
    assert_succeeded(world, urgent);
    assert_summary(world, id, "another job needs");
}

static const char *const random_shapes[] = {
    "null",
    "{'kind': 'moldable', 'cores_per_task': [1, 2, 4], 'speedup': [1, 1.9, 3]}",
    "{'kind': 'malleable', 'cores_per_task': [1, 2, 4], 'speedup': [1, 1.9, 3.5]}",
    "{'kind': 'evolving', 'cores_per_task': [1, 2, 1], 'runtime_s': [1000, 6000, 2000]}",
};

static void submit_random(JobWorld *world, GRand *random)
{
    int shape = g_rand_int_range(random, 0, G_N_ELEMENTS(random_shapes));
    bool is_evolving = shape == G_N_ELEMENTS(random_shapes) - 1;
    int runtime_s = is_evolving ? 9000 : g_rand_int_range(random, 60, 5 * HOUR_S);
    Time deadline_s = world->now - WORLD_START + runtime_s + g_rand_int_range(random, 0, DAY_S);
    int cores = is_evolving ? 2 : g_rand_int_range(random, 1, 3);
    int tasks = g_rand_int_range(random, 1, 4);
    int freedoms = g_rand_int_range(random, 0, 4);
    job_world_submit(world, -1,
                     "{'runtime_s': %d, 'tasks': %d, 'cores_per_task': %d, 'shape': %s,"
                     " 'preemptible': %s, 'migratable': %s, 'deadline': '%s'}",
                     runtime_s, tasks, cores, random_shapes[shape], freedoms & 1 ? "true" : "false",
                     freedoms & 2 ? "true" : "false", job_world_time(deadline_s).text);
}

/* The world checks capacity at every change, and a job's bill is the work that was done. */
static void test_random_mixes(void)
{
    int changes = 0;
    for (guint32 seed = 1; seed <= 12; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(JobWorld) world =
            job_world_new(FLEET("", "1.5, 2",
                                SITE("a", "100, 700, 50, 900, 300, 800",
                                     "3") ", " SITE("b", "800, 90, 600, 200", "2")));
        for (int i = 0; i < 30; i++) {
            submit_random(world, random);
            job_world_run_until(world,
                                world->now - WORLD_START + g_rand_int_range(random, 0, 2 * HOUR_S));
            if (g_rand_int_range(random, 0, 8) == 0) {
                job_world_restart(world, 0);
            }
        }
        job_world_finish(world);
        for (int id = 1; id <= (int)world->stored->len; id++) {
            const Job *job = job_world_job(world, id);
            double work_s = job->spec.tasks * job->spec.cores_per_task * job->spec.runtime_s;
            g_assert_cmpint(job->state, ==, JOB_SUCCEEDED);
            g_assert_cmpfloat_with_epsilon(job_world_figures(world, id).revenue,
                                           2 * work_s / HOUR_S, 1e-6);
            changes += job->course ? job->course->change_number : 0;
        }
    }
    g_assert_cmpint(changes, >, 100);
}

#define HARD_FLEET                                                                                 \
    "{'policy': {'host_sleep': true, 'revenue_per_core_ghz_hour': 1, 'speed_up_rigid_jobs': "      \
    "true},"                                                                                       \
    " 'server_models': {'m': {'cores': 4, 'memory_gib': 16, 'frequencies_ghz': [1.5, 2],"          \
    " 'power_w': [40, 100], 'wake_s': 90}}, 'sites': [{'name': 'a', 'power_cap_w': 330,"           \
    " 'max_starts_per_minute': 1, 'carbon': {'daily': [100, 700, 50, 900, 300, 800]},"             \
    " 'price': {'daily': [-90, 40]}, 'cooling': {'pue': 1},"                                       \
    " 'hosts': [{'name': 'a', 'model': 'm', 'count': 4}]}, " SITE("b", "800, 90", "3") "]}"

/* With wrong estimates, sleeping hosts, a power cap, negative prices and a host that is drained. */
static void test_random_mixes_under_stress(void)
{
    for (guint32 seed = 1; seed <= 12; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(JobWorld) world = job_world_new(HARD_FLEET);
        for (int i = 0; i < 30; i++) {
            submit_random(world, random);
            double *actual_s = &g_array_index(world->actual_s, double, i);
            *actual_s = round(*actual_s * g_rand_double_range(random, 0.5, 1.3));
            job_world_run_until(world,
                                world->now - WORLD_START + g_rand_int_range(random, 0, 2 * HOUR_S));
            ask(world, i % 6 == 2 ? REQUEST_DRAIN : REQUEST_UNDRAIN, i % 12 < 6 ? "a-1" : "b-1");
        }
        job_world_finish(world);
        for (int id = 1; id <= (int)world->stored->len; id++) {
            const Job *job = job_world_job(world, id);
            double rate = 2.0 * job->spec.tasks * job->spec.cores_per_task / HOUR_S;
            g_assert_cmpint(job->state, ==, JOB_SUCCEEDED);
            g_assert_cmpfloat_with_epsilon(job_world_figures(world, id).revenue / rate,
                                           g_array_index(world->actual_s, double, id - 1), 4);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/suspend/through-dirty-hours", test_suspended_through_dirty_hours);
    g_test_add_func("/suspend/not-for-less-than-it-costs",
                    test_not_suspended_for_less_than_it_costs);
    g_test_add_func("/suspend/restart-at-each-stage", test_restart_at_each_stage);
    g_test_add_func("/suspend/cancelled", test_cancelled_while_suspended);
    g_test_add_func("/suspend/failed-save-runs-on", test_failed_save_runs_on);
    g_test_add_func("/shape/moldable", test_moldable_takes_the_size_that_ends_first);
    g_test_add_func("/shape/evolving", test_evolving_lends_cores_between_phases);
    g_test_add_func("/shape/malleable", test_malleable_follows_carbon);
    g_test_add_func("/move/gain-beats-cost", test_moves_when_the_gain_beats_the_cost);
    g_test_add_func("/move/drained-host", test_leaves_a_drained_host);
    g_test_add_func("/loss/retried-once-fenced", test_retried_only_once_its_host_is_fenced);
    g_test_add_func("/haste/for-itself", test_sped_up_for_itself);
    g_test_add_func("/haste/for-another", test_sped_up_for_another);
    g_test_add_func("/random-mixes", test_random_mixes);
    g_test_add_func("/random-mixes-under-stress", test_random_mixes_under_stress);
    return g_test_run();
}
