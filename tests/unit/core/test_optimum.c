/* With one site, ample capacity and a perfect forecast, a job's carbon against the exact optimum.
 */
#include <math.h>

#include "tests/unit/core/job_world.h"

#define HOURS 24
#define WINDOW_MINUTES (HOURS * 60)
#define CASES 60
#define TOLERANCE_RATIO 0.005
#define POWER_W 100.0

/* A task's 4 GiB at this rate, with the fixed five seconds, takes a minute to save or restore. */
#define FLEET                                                                                      \
    "{'policy': {'forecast': 'oracle', 'save_mib_per_s': 75}, 'server_models': {'m': {'cores': 4," \
    " 'memory_gib': 16, 'frequencies_ghz': [2], 'power_w': [0, 100]}}, 'sites': [{'name': 'a',"    \
    " 'carbon': {'daily': [%s]}, 'price': {'daily': [0]}, 'cooling': {'pue': 1},"                  \
    " 'hosts': [{'name': 'a', 'model': 'm', 'count': 8}]}]}"

/* In minutes. */
typedef struct {
    int carbon[HOURS];
    int submit;
    int runtime;
    int deadline;
} Case;

/* The least sum of carbon over the minutes that it holds, by the work done, in each state. */
typedef struct {
    double running[WINDOW_MINUTES + 1];
    double saved[WINDOW_MINUTES + 1];
    double restored[WINDOW_MINUTES + 1];
} Layer;

static Layer unreached(const Case *job)
{
    Layer layer;
    for (int done = 0; done <= job->runtime; done++) {
        layer.running[done] = layer.saved[done] = layer.restored[done] = INFINITY;
    }
    return layer;
}

/* Tries every choice in every minute. All times are whole minutes, so no finer step does better. */
static double optimum_g(const Case *job, bool is_preemptible)
{
    Layer now = unreached(job);
    double least = INFINITY;
    for (int minute = job->submit; minute < job->deadline; minute++) {
        int rate = job->carbon[minute / 60];
        Layer next = unreached(job);
        now.running[0] = 0;
        for (int done = 0; done < job->runtime; done++) {
            next.running[done + 1] = MIN(now.running[done], now.restored[done]) + rate;
            next.saved[done] =
                MIN(now.saved[done], is_preemptible ? now.running[done] + rate : INFINITY);
            next.restored[done] = now.saved[done] + rate;
        }
        least = MIN(least, next.running[job->runtime]);
        now = next;
    }
    return least * POWER_W * MINUTE_S / J_PER_KWH;
}

static double planned_g(const Case *job, bool is_preemptible)
{
    g_autoptr(GString) carbon = g_string_new(NULL);
    for (int hour = 0; hour < HOURS; hour++) {
        g_string_append_printf(carbon, "%s%d", hour ? ", " : "", job->carbon[hour]);
    }
    g_autofree char *fleet = g_strdup_printf(FLEET, carbon->str);
    g_autoptr(JobWorld) world = job_world_new(fleet);
    job_world_run_until(world, job->submit * MINUTE_S);
    int id = job_world_submit(world, -1,
                              "{'runtime_s': %d, 'cores_per_task': 4, 'memory_gib': 4,"
                              " 'preemptible': %s, 'deadline': '%s'}",
                              job->runtime * 60, is_preemptible ? "true" : "false",
                              job_world_time(job->deadline * MINUTE_S).text);
    job_world_finish(world);
    g_assert_cmpint(job_world_job(world, id)->attempt.exited, <=,
                    WORLD_START + job->deadline * MINUTE_S);
    return job_world_figures(world, id).carbon_g;
}

/* Half are a day's curve with noise, and half are noise alone. */
static Case draw_case(GRand *random)
{
    Case job;
    double swing = g_rand_boolean(random) ? 200 : 0;
    int noise = swing > 0 ? 60 : 450;
    for (int hour = 0; hour < HOURS; hour++) {
        job.carbon[hour] = (int)(50 + swing * (1 + cos(4 * G_PI * hour / HOURS))) +
                           g_rand_int_range(random, 0, noise);
    }
    job.submit = g_rand_int_range(random, 0, 4 * 60);
    job.runtime = g_rand_int_range(random, 20, 10 * 60);
    job.deadline = g_rand_int_range(random, job.submit + job.runtime, WINDOW_MINUTES + 1);
    return job;
}

static void test_optimum(const void *is_preemptible)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double worst = 0;
    double sum = 0;
    for (int i = 0; i < CASES; i++) {
        Case job = draw_case(random);
        double gap =
            planned_g(&job, is_preemptible != NULL) / optimum_g(&job, is_preemptible != NULL) - 1;
        g_assert_cmpfloat(gap, >, -1e-9);
        worst = MAX(worst, gap);
        sum += gap;
    }
    g_test_message("gap to the optimum: mean %.4f%%, worst %.4f%%", 100 * sum / CASES, 100 * worst);
    g_assert_cmpfloat(worst, <=, TOLERANCE_RATIO);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/optimum/rigid", NULL, test_optimum);
    g_test_add_data_func("/optimum/preemptible", "preemptible", test_optimum);
    return g_test_run();
}
