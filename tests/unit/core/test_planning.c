/* What the schedulers decide, seen through the core. */
#include "models/random.h"
#include "tests/unit/core/job_world.h"

#define GREEN_AT_SIX "[500, 500, 500, 20, 500, 500, 500, 500, 500, 500, 500, 500]"

static JobWorld *one_site(const char *policy, const char *carbon, int hosts, const char *limits)
{
    g_autofree char *fleet = g_strdup_printf(
        "{'policy': {%s}, 'server_models': {'m': {'cores': 4, 'memory_gib': 16,"
        " 'frequencies_ghz': [2], 'power_w': [40, 140]}},"
        " 'sites': [{'name': 'a', 'carbon': {'daily': %s}, 'price': {'daily': [0]}, %s"
        "  'cooling': {'pue': 1}, 'hosts': [{'name': 'a', 'model': 'm', 'count': %d}]}]}",
        policy, carbon, limits, hosts);
    return job_world_new(fleet);
}

static Time start_of(const JobWorld *world, int id)
{
    return job_world_job(world, id)->attempt.launched - WORLD_START;
}

static int late_jobs(const JobWorld *world)
{
    int late = 0;
    for (guint id = 1; id <= world->stored->len; id++) {
        const Job *job = job_world_job(world, (int)id);
        late += job->attempt.exited > job->spec.deadline;
    }
    return late;
}

static void test_only_slack_is_used_for_waiting(const void *scheduler)
{
    g_autofree char *policy = g_strdup_printf("'scheduler': '%s'", (const char *)scheduler);
    g_autoptr(JobWorld) world = one_site(policy, GREEN_AT_SIX, 1, "");
    int patient = job_world_submit(world, -1, "{'runtime_s': 3600, 'deadline': '%s'}",
                                   job_world_time(DAY_S).text);
    int hurried = job_world_submit(world, -1, "{'runtime_s': 3600}");
    int hopeless = job_world_submit(world, -1, "{'runtime_s': 3600, 'deadline': '%s'}",
                                    job_world_time(60).text);
    job_world_finish(world);
    g_assert_cmpint(start_of(world, patient), >=, 6 * HOUR_S);
    g_assert_cmpint(start_of(world, patient), <=, 7 * HOUR_S);
    g_assert_cmpint(start_of(world, hurried), ==, 0);
    g_assert_cmpint(start_of(world, hopeless), ==, 0);
    json_t *chosen = json_object_get(job_world_job(world, hopeless)->explanation, "chosen");
    g_assert_true(json_is_true(json_object_get(chosen, "late")));
}

static void test_a_quote_agrees_with_the_ledger(void)
{
    g_autoptr(JobWorld) world = one_site("'revenue_per_core_ghz_hour': 1", GREEN_AT_SIX, 1, "");
    int id = job_world_submit(world, -1, "{'runtime_s': 9000, 'tasks': 3, 'deadline': '%s'}",
                              job_world_time(DAY_S).text);
    job_world_run_until(world, 1);
    double carbon_kg;
    double profit;
    double now_kg;
    g_assert_cmpint(json_unpack(job_world_job(world, id)->explanation, "{s{sF sF} s{sF}}", "chosen",
                                "carbon_kg", &carbon_kg, "profit", &profit, "run_now", "carbon_kg",
                                &now_kg),
                    ==, 0);
    job_world_finish(world);
    Figures figures = job_world_figures(world, id);
    g_assert_cmpfloat_with_epsilon(carbon_kg * G_PER_KG, figures.carbon_g, 1e-6);
    g_assert_cmpfloat_with_epsilon(profit, figures_profit(&figures, &figures), 1e-9);
    g_assert_cmpfloat_with_epsilon(now_kg, 0.075 * 2.5 * 0.5, 1e-9);
}

static void test_cpa_moves_a_patient_job_for_an_urgent_one(void)
{
    int late[2];
    for (int replans = 0; replans < 2; replans++) {
        g_autoptr(JobWorld) world =
            one_site(replans ? "" : "'scheduler': 'cpa-greedy'", GREEN_AT_SIX, 1, "");
        job_world_submit(world, -1, "{'runtime_s': 7200, 'tasks': 4, 'deadline': '%s'}",
                         job_world_time(DAY_S).text);
        job_world_run_until(world, 5 * HOUR_S);
        job_world_submit(world, -1, "{'runtime_s': 7200, 'tasks': 4, 'deadline': '%s'}",
                         job_world_time(8 * HOUR_S).text);
        job_world_finish(world);
        late[replans] = late_jobs(world);
    }
    g_assert_cmpint(late[0], ==, 1);
    g_assert_cmpint(late[1], ==, 0);
}

static void test_a_crowd_keeps_to_the_cap_and_the_start_rate(const void *count)
{
    g_autoptr(JobWorld) world =
        one_site("", GREEN_AT_SIX, 100, "'power_cap_w': 9000, 'max_starts_per_minute': 20,");
    for (int i = 0; i < GPOINTER_TO_INT(count); i++) {
        job_world_submit(world, -1, "{'runtime_s': 1800, 'deadline': '%s'}",
                         job_world_time(DAY_S).text);
    }
    job_world_finish(world);
    int green = 0;
    for (int id = 1; id <= GPOINTER_TO_INT(count); id++) {
        green += start_of(world, id) >= 6 * HOUR_S && start_of(world, id) <= 7 * HOUR_S + 1800;
    }
    /* The cap feeds 200 cores, so the two green hours hold at most 800 of these jobs. */
    g_assert_cmpint(green, >=, 500);
    g_assert_cmpint(green, <=, 800);
    g_assert_cmpint(late_jobs(world), ==, 0);
}

static void test_small_jobs_do_not_starve_a_wide_task(const void *scheduler)
{
    g_autofree char *policy = g_strdup_printf("'scheduler': '%s'", (const char *)scheduler);
    g_autoptr(JobWorld) world = one_site(policy, "[100]", 2, "");
    int wide = 0;
    for (int minute = 0; minute < 300; minute++) {
        job_world_submit(world, 500, "{'runtime_s': 420}");
        if (minute == 20) {
            wide = job_world_submit(world, -1, "{'runtime_s': 60, 'cores_per_task': 4}");
        }
        job_world_run_until(world, (minute + 1) * MINUTE_S);
    }
    g_assert_cmpint(start_of(world, wide), <, 45 * MINUTE_S);
}

static void test_easy_backfills_without_delaying_the_oldest(void)
{
    g_autoptr(JobWorld) world = one_site("'scheduler': 'easy'", "[100]", 1, "");
    job_world_submit(world, 80, "{'runtime_s': 100, 'tasks': 3}");
    int oldest = job_world_submit(world, -1, "{'runtime_s': 100, 'tasks': 4}");
    int too_long = job_world_submit(world, 10, "{'runtime_s': 101}");
    int short_enough = job_world_submit(world, 50, "{'runtime_s': 100}");
    job_world_finish(world);
    g_assert_cmpint(start_of(world, short_enough), ==, 0);
    g_assert_cmpint(start_of(world, oldest), ==, 80);
    g_assert_cmpint(start_of(world, too_long), ==, 180);
}

static void test_a_long_queue_of_overestimates_runs_without_gaps(void)
{
    g_autoptr(JobWorld) world = one_site("", "[100]", 1, "");
    for (int i = 0; i < 600; i++) {
        job_world_submit(world, 7, "{'runtime_s': 3600, 'tasks': 4}");
    }
    job_world_run_until(world, 1);
    g_assert_cmpint(job_world_job(world, 600)->state, ==, JOB_QUEUED);
    job_world_finish(world);
    for (int id = 1; id <= 600; id++) {
        g_assert_cmpint(start_of(world, id), <, 7 * (id + 256));
    }
    g_assert_cmpint(world->now - WORLD_START, ==, 7 * 600);
}

static void test_cpa_joins_an_awake_host_before_waking_another(void)
{
    g_autoptr(JobWorld) world = job_world_new(
        "{'policy': {'host_sleep': true}, 'server_models': {'m': {'cores': 32, 'memory_gib': 64,"
        " 'frequencies_ghz': [2], 'power_w': [200, 360]}}, 'sites': ["
        " {'name': 'a', 'carbon': {'daily': [100]}, 'price': {'daily': [0]}, 'cooling': {'pue': 1},"
        "  'hosts': [{'name': 'a', 'model': 'm'}]},"
        " {'name': 'b', 'carbon': {'daily': [200]}, 'price': {'daily': [0]}, 'cooling': {'pue': 1},"
        "  'hosts': [{'name': 'b', 'model': 'm'}]}]}");
    job_world_submit(world, -1, "{'runtime_s': 7200, 'sites': ['b']}");
    job_world_run_until(world, 10);
    int joins = job_world_submit(world, -1, "{'runtime_s': 3600}");
    int fills = job_world_submit(world, -1, "{'runtime_s': 3600, 'tasks': 30}");
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, joins)->placement.pool, ==, 1);
    g_assert_cmpint(job_world_job(world, fills)->placement.pool, ==, 0);
}

static void test_prices_fall_again_on_an_empty_fleet(void)
{
    g_autoptr(JobWorld) world = job_world_new(
        "{'server_models': {'m': {'cores': 4, 'memory_gib': 64, 'frequencies_ghz': [2],"
        " 'power_w': [40, 140]}}, 'sites': ["
        " {'name': 'a', 'carbon': {'daily': [100]}, 'price': {'daily': [0]}, 'cooling': {'pue': 1},"
        "  'hosts': [{'name': 'a', 'model': 'm'}]},"
        " {'name': 'b', 'carbon': {'daily': [200]}, 'price': {'daily': [0]}, 'cooling': {'pue': 1},"
        "  'hosts': [{'name': 'b', 'model': 'm', 'count': 4}]}]}");
    for (int i = 1; i <= 200; i++) {
        job_world_submit(world, -1,
                         "{'runtime_s': 3600, 'tasks': 2, 'sites': ['a'], 'deadline': '%s'}",
                         job_world_time(10 * DAY_S).text);
        job_world_run_until(world, i * 15 * MINUTE_S);
    }
    job_world_run_until(world, 30 * DAY_S);
    int id = job_world_submit(world, -1, "{'runtime_s': 36000}");
    job_world_finish(world);
    json_t *chosen = json_object_get(job_world_job(world, id)->explanation, "chosen");
    g_assert_cmpstr(json_string_value(json_object_get(chosen, "site")), ==, "a");
    g_assert_cmpfloat(json_number_value(json_object_get(chosen, "scarcity_cost")), ==, 0);
}

static JobWorld *slowable_host(const char *limits)
{
    g_autofree char *fleet = g_strdup_printf(
        "{'server_models': {'m': {'cores': 4, 'memory_gib': 16, 'frequencies_ghz': [1, 2, 3],"
        " 'power_w': [40, 140]}}, 'sites': [{'name': 'a', 'carbon': {'daily': " GREEN_AT_SIX "},"
        " 'price': {'daily': [0]}, %s 'cooling': {'pue': 1},"
        " 'hosts': [{'name': 'a', 'model': 'm'}]}]}",
        limits);
    return job_world_new(fleet);
}

static void test_a_batch_is_not_slowed_into_lateness(const void *count)
{
    g_autoptr(JobWorld) world = slowable_host("");
    int jobs = GPOINTER_TO_INT(count);
    for (int i = 0; i < jobs; i++) {
        job_world_submit(world, -1, "{'runtime_s': 60, 'tasks': 4, 'deadline': '%s'}",
                         job_world_time((jobs + 1) * MINUTE_S).text);
    }
    job_world_finish(world);
    g_assert_cmpint(late_jobs(world), ==, 0);
}

static void test_overruns_teach_a_margin(void)
{
    g_autoptr(JobWorld) world = slowable_host("");
    for (int day = 0; day < 5; day++) {
        job_world_submit(world, 3660, "{'runtime_s': 3600, 'deadline': '%s'}",
                         job_world_time(day * DAY_S + 7 * HOUR_S).text);
        job_world_run_until(world, (day + 1) * DAY_S);
    }
    g_assert_cmpint(late_jobs(world), ==, 1);
}

static void test_a_lone_long_job_does_not_bid_against_itself(void)
{
    g_autoptr(JobWorld) world = slowable_host("");
    int id = job_world_submit(
        world, -1, "{'runtime_s': 3600000, 'tasks': 4, 'deadline': '2099-01-01T00:00:00Z'}");
    job_world_run_until(world, 3 * DAY_S);
    g_assert_cmpfloat(job_world_job(world, id)->placement.frequency_ghz, ==, 1);
}

static void test_the_start_rate_holds_across_a_restart(void)
{
    g_autoptr(JobWorld) world = slowable_host("'max_starts_per_minute': 2,");
    job_world_submit(world, -1, "{'runtime_s': 1}");
    job_world_submit(world, -1, "{'runtime_s': 1}");
    job_world_submit(world, -1, "{'runtime_s': 1, 'not_before': '%s'}", job_world_time(DAY_S).text);
    job_world_run_until(world, 5);
    job_world_restart(world, 5);
    int id = job_world_submit(world, -1, "{'runtime_s': 1}");
    job_world_finish(world);
    g_assert_cmpint(start_of(world, id), >=, MINUTE_S);
}

static void test_a_full_pool_keeps_its_plan_across_a_restart(void)
{
    enum {
        JOBS = 300
    };
    g_autoptr(JobWorld) world = one_site("'scheduler': 'cpa-greedy'", GREEN_AT_SIX, 10, "");
    for (int i = 0; i < JOBS; i++) {
        job_world_submit(
            world, -1, "{'runtime_s': %d, 'tasks': %d, 'cores_per_task': %d, 'deadline': '%s'}",
            600 + i * 977 % 5000, 1 + i % 3, 1 + i * 7 % 11 % 4, job_world_time(2 * DAY_S).text);
        if (i % 5 == 4) {
            job_world_send(world, (Event){EVENT_JOB_CANCELLED, .job_id = i / 2});
        }
        job_world_run_until(world, i);
    }
    Placement before[JOBS];
    for (int i = 0; i < JOBS; i++) {
        before[i] = job_world_job(world, i + 1)->placement;
    }
    job_world_restart(world, 0);
    job_world_run_until(world, world->now - WORLD_START + 10);
    for (int i = 0; i < JOBS; i++) {
        g_assert_cmpint(job_world_job(world, i + 1)->placement.start, ==, before[i].start);
    }
}

static void test_a_quote_promises_no_slot_behind_a_backlog(void)
{
    g_autoptr(JobWorld) world = slowable_host("");
    for (int i = 0; i < 400; i++) {
        job_world_submit(world, -1, "{'runtime_s': 3600, 'tasks': 4}");
    }
    job_world_run_until(world, 1);
    json_auto_t *quote = core_quote(world->core, &job_world_job(world, 1)->spec);
    g_assert_true(json_is_null(json_object_get(quote, "chosen")));
}

static JobWorld *mixed_fleet(const char *scheduler)
{
    g_autofree char *fleet = g_strdup_printf(
        "{'policy': {'scheduler': '%s', 'host_sleep': true}, 'server_models': {"
        " 'small': {'cores': 4, 'memory_gib': 8, 'frequencies_ghz': [1.5, 2, 3], 'power_w': [30, "
        "80, 100]},"
        " 'large': {'cores': 12, 'memory_gib': 96, 'frequencies_ghz': [2, 2.5], 'power_w': [90, "
        "250], 'wake_s': 20}},"
        " 'sites': [{'name': 'a', 'carbon': {'daily': " GREEN_AT_SIX
        "}, 'price': {'daily': [40, -30, 90]},"
        "  'cooling': {'pue': 1.2}, 'power_cap_w': 750, 'max_starts_per_minute': 2, 'hosts': ["
        "  {'name': 's', 'model': 'small', 'count': 3}, {'name': 'l', 'model': 'large', 'count': "
        "2}]},"
        " {'name': 'b', 'carbon': {'daily': [300, 200]}, 'price': {'daily': [60]},"
        "  'cooling': {'pue': 1.4}, 'hosts': [{'name': 't', 'model': 'small', 'count': 4}]}]}",
        scheduler);
    return job_world_new(fleet);
}

static void submit_at_random(JobWorld *world, Random *random, bool keeps_to_estimate)
{
    int runtime_s = 1 + random_below(random, 6000);
    bool is_small = random_below(random, 3) > 0;
    g_autofree char *deadline = g_strdup_printf(
        "'%s'", time_format(world->now + runtime_s + random_below(random, 10 * HOUR_S)).text);
    job_world_submit(
        world, keeps_to_estimate ? -1 : runtime_s * 2 * random_ratio(random),
        "{'runtime_s': %d, 'tasks': %d, 'cores_per_task': %d, 'memory_gib': %d,"
        " 'cpu_bound': 0.%d, 'deadline': %s, 'sites': %s}",
        runtime_s, 1 + random_below(random, 3), is_small ? 1 : 1 + random_below(random, 4),
        random_below(random, is_small ? 3 : 9), random_below(random, 10),
        random_below(random, 4) ? deadline : "null", random_below(random, 5) ? "null" : "['b']");
}

static void test_promises_are_kept(const void *scheduler)
{
    for (int seed = 0; seed < 6; seed++) {
        Random random = {seed};
        g_autoptr(JobWorld) world = mixed_fleet(scheduler);
        world->replan_s = seed % 3 * 40;
        for (int i = 0; i < 200; i++) {
            submit_at_random(world, &random, true);
            job_world_run_until(world,
                                world->now - WORLD_START + random_below(&random, 200 + 100 * seed));
        }
        job_world_finish(world);
        for (int id = 1; id <= 200; id++) {
            g_assert_cmpint(job_world_job(world, id)->attempt.exited, <=,
                            g_array_index(world->promises, Time, id - 1));
        }
    }
}

/* The world checks the hard rules at every start. */
static void test_every_job_runs_once_through_faults(const void *scheduler)
{
    for (int seed = 0; seed < 6; seed++) {
        Random random = {seed};
        g_autoptr(JobWorld) world = mixed_fleet(scheduler);
        world->replan_s = seed % 3 * 40;
        for (int i = 0; i < 200; i++) {
            submit_at_random(world, &random, false);
            job_world_send(world,
                           (Event){random_below(&random, 5) ? EVENT_HOST_UP : EVENT_HOST_DOWN,
                                   .host = random_below(&random, world->fleet->host_count)});
            job_world_run_until(world, world->now - WORLD_START + random_below(&random, 500));
            if (random_below(&random, 40) == 0) {
                job_world_restart(world, random_below(&random, 3000));
            }
        }
        for (int host = 0; host < world->fleet->host_count; host++) {
            job_world_send(world, (Event){EVENT_HOST_UP, .host = host});
        }
        job_world_finish(world);
        for (int id = 1; id <= 200; id++) {
            g_assert_cmpint(job_world_job(world, id)->state, ==, JOB_SUCCEEDED);
            g_assert_cmpint(job_world_job(world, id)->attempt.number, ==, 1);
        }
    }
}

static void add_for(const char *const *schedulers, const char *name, GTestDataFunc test)
{
    for (; *schedulers; schedulers++) {
        g_autofree char *path = g_strdup_printf("/planning/%s/%s", name, *schedulers);
        g_test_add_data_func(path, *schedulers, test);
    }
}

int main(int argc, char **argv)
{
    static const char *const all[] = {"easy", "earliest", "cpa-greedy", "cpa", NULL};
    const char *const *booking = all + 1;
    const char *const *carbon_aware = all + 2;
    g_test_init(&argc, &argv, NULL);
    add_for(carbon_aware, "slack", test_only_slack_is_used_for_waiting);
    add_for(all, "starvation", test_small_jobs_do_not_starve_a_wide_task);
    add_for(booking, "promises", test_promises_are_kept);
    add_for(all, "faults", test_every_job_runs_once_through_faults);
    add_for((const char *[]){"conservative", NULL}, "promises", test_promises_are_kept);
    add_for((const char *[]){"fcfs", "sjf+mct+easy", "xf+kpb+conservative", "ljf+sufferage+graham",
                             "met", "greenest+easy", "least-carbon+easy",
                             "most-profit+conservative", NULL},
            "faults", test_every_job_runs_once_through_faults);
    g_test_add_func("/planning/restart", test_a_full_pool_keeps_its_plan_across_a_restart);
    g_test_add_func("/planning/quote", test_a_quote_agrees_with_the_ledger);
    g_test_add_func("/planning/urgent", test_cpa_moves_a_patient_job_for_an_urgent_one);
    g_test_add_data_func("/planning/crowd/exact", GINT_TO_POINTER(1000),
                         test_a_crowd_keeps_to_the_cap_and_the_start_rate);
    g_test_add_data_func("/planning/crowd/quick", GINT_TO_POINTER(2500),
                         test_a_crowd_keeps_to_the_cap_and_the_start_rate);
    g_test_add_data_func("/planning/batch/two", GINT_TO_POINTER(2),
                         test_a_batch_is_not_slowed_into_lateness);
    g_test_add_data_func("/planning/batch/hundred", GINT_TO_POINTER(100),
                         test_a_batch_is_not_slowed_into_lateness);
    g_test_add_data_func("/planning/batch/backlog", GINT_TO_POINTER(900),
                         test_a_batch_is_not_slowed_into_lateness);
    g_test_add_func("/planning/stale-prices", test_prices_fall_again_on_an_empty_fleet);
    g_test_add_func("/planning/margin", test_overruns_teach_a_margin);
    g_test_add_func("/planning/lone-job", test_a_lone_long_job_does_not_bid_against_itself);
    g_test_add_func("/planning/restart-rate", test_the_start_rate_holds_across_a_restart);
    g_test_add_func("/planning/quote-behind-backlog",
                    test_a_quote_promises_no_slot_behind_a_backlog);
    g_test_add_func("/planning/easy", test_easy_backfills_without_delaying_the_oldest);
    g_test_add_func("/planning/queue", test_a_long_queue_of_overestimates_runs_without_gaps);
    g_test_add_func("/planning/waking", test_cpa_joins_an_awake_host_before_waking_another);
    return g_test_run();
}
