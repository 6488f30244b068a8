/* Plans with many waiting jobs: what a replan, its explanations and an overrun may cost. */
#include "controller/scheduler/quick_search.h"
#include "controller/scheduler/replan_private.h"
#include "models/random.h"
#include "tests/unit/core/job_world.h"

#define FULL_EXPLANATIONS 200

/* How long a slowed job that is due may wait for a replan. */
#define REPLAN_WAIT_S 3

static JobWorld *one_site(const char *scheduler, int hosts)
{
    g_autofree char *fleet = g_strdup_printf(
        "{'policy': {'scheduler': '%s'}, 'server_models': {'m': {'cores': 4, 'memory_gib': 16,"
        " 'frequencies_ghz': [1, 2], 'power_w': [40, 140]}}, 'sites': ["
        " {'name': 'a', 'carbon': {'daily': [500, 500, 500, 20]}, 'price': {'daily': [0, 900, 0, "
        "900]}, 'cooling': {'pue': 1}, 'hosts': [{'name': 'a', 'model': 'm', 'count': %d}]},"
        " {'name': 'unused', 'carbon': {'daily': [1]}, 'price': {'daily': [0]},"
        "  'cooling': {'pue': 1}, 'hosts': [{'name': 'b', 'model': 'm'}]}]}",
        scheduler, hosts);
    JobWorld *world = job_world_new(fleet);
    job_world_run_until(world, 0);
    return world;
}

static void submit_patient_jobs(JobWorld *world, int count)
{
    for (int i = 0; i < count; i++) {
        job_world_submit(world, -1,
                         "{'runtime_s': 600, 'sites': ['a'], 'not_before': '%s', 'deadline': '%s'}",
                         job_world_time(HOUR_S).text, job_world_time(DAY_S).text);
    }
}

static Replan *decide_without_replanning(JobWorld *world)
{
    for (guint i = 0; i < world->events->len; i++) {
        core_handle(world->core, &g_array_index(world->events, Event, i));
    }
    g_array_set_size(world->events, 0);
    core_decide(world->core);
    const GArray *commands = core_output(world->core)->commands;
    const Command *last = &g_array_index(commands, Command, commands->len - 1);
    g_assert_cmpint(last->kind, ==, COMMAND_REPLAN);
    return last->replan;
}

static void test_an_unwanted_replan_places_no_job(const void *count)
{
    for (int is_wanted = 0; is_wanted < 2; is_wanted++) {
        g_autoptr(JobWorld) world = one_site("cpa", 100);
        submit_patient_jobs(world, GPOINTER_TO_INT(count));
        Replan *replan = decide_without_replanning(world);
        atomic_bool is_unwanted = !is_wanted;
        replan_heed(replan, &is_unwanted);
        replan_run(replan);
        int placed = 0;
        for (guint i = 0; i < replan->waiting->len; i++) {
            placed += booking_is_held(&g_array_index(replan->waiting, Entry, i).booking);
        }
        g_assert_cmpint(replan->has_plan, ==, is_wanted);
        g_assert_cmpint(placed, ==, is_wanted ? GPOINTER_TO_INT(count) : 0);
        replan_free(replan);
    }
}

static void test_explanations_get_briefer_as_more_jobs_move(void)
{
    const int count = CROWD_SIZE + 100;
    g_autoptr(JobWorld) world = one_site("cpa", 200);
    submit_patient_jobs(world, count);
    job_world_run_until(world, 1);
    /* Carbon now outweighs the price, so every job moves to the evening. */
    CarbonPolicy *policy = carbon_policy_new(world->fleet);
    policy->virtual_carbon_tax_per_tonne = 1e5;
    job_world_send(world, (Event){EVENT_POLICY_CHANGED, .policy = policy});
    job_world_run_until(world, 2);
    int with_other_sites = 0;
    int with_run_now = 0;
    for (int id = 1; id <= count; id++) {
        const Job *job = job_world_job(world, id);
        json_auto_t *start = time_to_json(job->placement.start);
        const json_t *chosen = json_object_get(job->explanation, "chosen");
        g_assert_cmpint(job->placement.start, >=, WORLD_START + 17 * HOUR_S);
        g_assert_true(json_equal(json_object_get(chosen, "start"), start));
        with_other_sites += json_array_size(json_object_get(job->explanation, "ruled_out")) > 0;
        with_run_now += json_is_object(json_object_get(job->explanation, "run_now"));
    }
    g_assert_cmpint(with_other_sites, ==, FULL_EXPLANATIONS);
    g_assert_cmpint(with_run_now, ==, CROWD_SIZE);
}

static bool names_other_sites(const JobWorld *world, int id)
{
    return json_array_size(json_object_get(job_world_job(world, id)->explanation, "ruled_out")) > 0;
}

static void test_a_batch_that_joins_a_crowd_is_explained_in_part(void)
{
    const int last_full = CROWD_SIZE + FULL_EXPLANATIONS;
    g_autoptr(JobWorld) world = one_site("cpa-greedy", 200);
    submit_patient_jobs(world, last_full + 1);
    job_world_run_until(world, 1);
    submit_patient_jobs(world, 1);
    job_world_run_until(world, 2);
    g_assert_true(names_other_sites(world, last_full));
    g_assert_false(names_other_sites(world, last_full + 1));
    g_assert_true(names_other_sites(world, last_full + 2));
}

static void test_an_overloaded_crowd_keeps_its_promises_and_gains(void)
{
    g_autoptr(JobWorld) world = one_site("cpa", 30);
    world->replan_s = 2;
    Random random = {1};
    for (int i = 0; i < 2 * CROWD_SIZE; i++) {
        int runtime_s = 60 + random_below(&random, 600);
        int tasks = 1 + random_below(&random, 8);
        int cores = 1 + random_below(&random, 3);
        job_world_submit(world, -1,
                         "{'runtime_s': %d, 'tasks': %d, 'cores_per_task': %d, 'sites': ['a'],"
                         " 'deadline': '%s'}",
                         runtime_s, tasks, cores,
                         job_world_time(HOUR_S + random_below(&random, 30 * HOUR_S)).text);
    }
    job_world_run_until(world, 0);
    g_assert_cmpint(world->replan->waiting->len, >=, CROWD_SIZE);
    job_world_run_until(world, 2 * MINUTE_S);
    int rescued = 0;
    for (guint id = 1; id <= world->stored->len; id++) {
        const Job *job = job_world_job(world, (int)id);
        Time promise = g_array_index(world->promises, Time, id - 1);
        g_assert_true(job->state == JOB_QUEUED || job->placement.end <= promise + REPLAN_WAIT_S);
        rescued += promise > job->spec.deadline && job->placement.end <= job->spec.deadline;
    }
    g_assert_cmpint(rescued, >, 20);
}

static void submit_due(JobWorld *world, Time deadline_s)
{
    job_world_submit(world, -1,
                     "{'runtime_s': 900, 'cpu_bound': 0, 'sites': ['a'], 'deadline': '%s'}",
                     job_world_time(deadline_s).text);
}

/* Patient jobs fill the first hours, so closing gaps makes no room for the urgent ones. */
static void test_urgent_jobs_pass_a_patient_crowd(void)
{
    const int urgent = 400;
    g_autoptr(JobWorld) world = one_site("cpa", 50);
    for (int i = 0; i < CROWD_SIZE; i++) {
        submit_due(world, 4 * HOUR_S);
    }
    int first = (int)world->stored->len + 1;
    for (int i = 0; i < urgent; i++) {
        submit_due(world, HOUR_S);
    }
    job_world_run_until(world, 5 * MINUTE_S);
    int rescued = 0;
    for (int id = first; id < first + urgent; id++) {
        g_assert_cmpint(job_world_job(world, id)->placement.end, <=, WORLD_START + HOUR_S);
        rescued += g_array_index(world->promises, Time, id - 1) > WORLD_START + HOUR_S;
    }
    g_assert_cmpint(rescued, >, 0);
}

static int submit_whole_host(JobWorld *world, double actual_s, const char *times)
{
    return job_world_submit(world, actual_s, "{'runtime_s': 600, 'tasks': 4, 'sites': ['a'] %s}",
                            times);
}

static void test_a_blocked_job_with_slack_moves_no_other(void)
{
    g_autoptr(JobWorld) world = one_site("cpa-greedy", 1);
    g_autofree char *deadline =
        g_strdup_printf(", 'cpu_bound': 0, 'deadline': '%s'", job_world_time(5 * HOUR_S).text);
    submit_whole_host(world, 700, "");
    int blocked = submit_whole_host(world, -1, deadline);
    int next = submit_whole_host(world, -1, deadline);
    job_world_run_until(world, 1);
    g_assert_cmpint(job_world_job(world, blocked)->placement.start, ==, WORLD_START + 600);
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, next)->attempt.launched, ==, WORLD_START + 1200);
    g_assert_cmpint(job_world_job(world, blocked)->attempt.launched, ==, WORLD_START + 1800);
}

static void test_jobs_that_wait_for_room_slide_back_in_order(void)
{
    g_autoptr(JobWorld) world = one_site("cpa-greedy", 1);
    for (int id = 1; id <= 20; id++) {
        submit_whole_host(world, 700, "");
    }
    job_world_finish(world);
    for (int id = 1; id <= 20; id++) {
        g_assert_cmpint(job_world_job(world, id)->attempt.launched, ==,
                        WORLD_START + 700 * (id - 1));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/crowds/unwanted/few", GINT_TO_POINTER(10),
                         test_an_unwanted_replan_places_no_job);
    g_test_add_data_func("/crowds/unwanted/many", GINT_TO_POINTER(CROWD_SIZE),
                         test_an_unwanted_replan_places_no_job);
    g_test_add_func("/crowds/explanations", test_explanations_get_briefer_as_more_jobs_move);
    g_test_add_func("/crowds/batch", test_a_batch_that_joins_a_crowd_is_explained_in_part);
    g_test_add_func("/crowds/overloaded", test_an_overloaded_crowd_keeps_its_promises_and_gains);
    g_test_add_func("/crowds/urgent", test_urgent_jobs_pass_a_patient_crowd);
    g_test_add_func("/crowds/overrun/slack", test_a_blocked_job_with_slack_moves_no_other);
    g_test_add_func("/crowds/overrun/order", test_jobs_that_wait_for_room_slide_back_in_order);
    return g_test_run();
}
