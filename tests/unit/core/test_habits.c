/* What repeated jobs teach. */
#include "controller/core/habits.h"
#include "controller/core/job_profile.h"
#include "tests/unit/core/job_world.h"

static JobSpec taught(const JobProfile *profile, double runtime_s, double cpu_bound)
{
    JobSpec spec = {.runtime_s = runtime_s, .cpu_bound = cpu_bound};
    job_profile_teach(profile, &spec);
    return spec;
}

static void test_cpu_bound_until_known(void)
{
    JobProfile profile = {0};
    for (int run = 0; run < 30; run++) {
        g_assert_cmpfloat(taught(&profile, 500, 1).runtime_s, ==, run < 3 ? 500 : 140);
        job_profile_observe(&profile, 140, 2);
    }
    g_assert_cmpfloat(taught(&profile, 100, 1).cpu_bound, ==, 1);
    g_assert_cmpfloat(taught(&profile, 100, 1).runtime_s, ==, 100);
    g_assert_cmpfloat(taught(&profile, 10, 1).runtime_s, ==, 70);
    job_profile_observe(&profile, 99, 1);
    job_profile_observe(&profile, 101, 1);
    JobSpec spec = taught(&profile, 500, 1);
    g_assert_cmpfloat_with_epsilon(spec.runtime_s, 103, 0.1);
    g_assert_cmpfloat(spec.cpu_bound, >, 0.4);
    g_assert_cmpfloat(spec.cpu_bound, <, 0.45);
    g_assert_cmpfloat(taught(&profile, 100, 0.1).cpu_bound, ==, spec.cpu_bound);
    g_assert_cmpfloat(taught(&profile, 100, 0.7).cpu_bound, ==, 0.7);
}

static void test_scattered_runs_stay_cpu_bound(void)
{
    JobProfile profile = {0};
    for (int run = 0; run < 4; run++) {
        job_profile_observe(&profile, run < 2 ? 80 : 130, run % 2 ? 1 : 1.2);
    }
    g_assert_cmpfloat(taught(&profile, 170, 1).cpu_bound, ==, 1);
    g_assert_cmpfloat(taught(&profile, 170, 1).runtime_s, ==, 170);
}

static Time planned_s(JobWorld *world, const char *name, const char *project)
{
    int id = job_world_submit(world, 900,
                              "{'command': ['x'], 'runtime_s': 100, 'name': '%s', 'project': '%s'}",
                              name, project);
    job_world_run_until(world, world->now - WORLD_START + 1);
    const Placement *placement = &job_world_job(world, id)->placement;
    Time duration_s = placement->end - placement->start;
    job_world_finish(world);
    return duration_s;
}

static JobWorld *one_host(void)
{
    return job_world_new(
        "{'server_models': {'node': {'cores': 4, 'memory_gib': 16, 'frequencies_ghz': [2],"
        " 'power_w': [100, 200]}}, 'sites': [{'name': 'north', 'carbon': {'daily': [100]},"
        " 'price': {'daily': [50]}, 'cooling': {'pue': 1}, 'hosts': [{'name': 'north', 'model': "
        "'node'}]}]}");
}

static void test_the_core_plans_with_it(void)
{
    g_autoptr(JobWorld) world = one_host();
    for (int run = 0; run < 3; run++) {
        g_assert_cmpint(planned_s(world, "nightly", "ours"), ==, 100);
    }
    g_assert_cmpint(planned_s(world, "nightly", "ours"), ==, 900);
    g_assert_cmpint(planned_s(world, "nightly", "theirs"), ==, 100);
    g_assert_cmpint(planned_s(world, "weekly", "ours"), ==, 100);
}

/* The planner adds the time for a job's files by itself. */
static void test_the_epilog_is_no_part_of_the_runtime(void)
{
    g_autoptr(JobWorld) world = one_host();
    planned_s(world, "nightly", "ours");
    Job job = *job_world_job(world, 1);
    job.attempt.epilog_began = job.attempt.started + 300;
    Habits habits = {0};
    for (int run = 0; run < 3; run++) {
        habits_observe_job(&habits, world->fleet, &job);
    }
    g_autoptr(Demand) demand = habits_demand(&habits, world->fleet, 2, &job.spec, world->now);
    g_assert_cmpfloat(demand->runtime_s, ==, 300);
    habits_clear(&habits);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/profile/until-known", test_cpu_bound_until_known);
    g_test_add_func("/profile/scattered", test_scattered_runs_stay_cpu_bound);
    g_test_add_func("/profile/in-the-core", test_the_core_plans_with_it);
    g_test_add_func("/profile/epilog", test_the_epilog_is_no_part_of_the_runtime);
    return g_test_run();
}
