/* A seed's jobs, each with a random mix of features. */
#include <math.h>

#include "models/admission.h"
#include "models/sharing.h"
#include "tests/faults/trial.h"

#define SUBMISSION_GAP_S (40 * MINUTE_S)
/* The smallest pool has 4 cores, and the interactive share keeps a quarter. */
#define BATCH_CORES 3
#define GIB_PER_CORE 4

static void merge(Submission *job, json_t *members)
{
    json_object_update_new(job->json, members);
}

static void draw_shape(Trial *trial, Submission *job, int tasks, int cores, int runtime_s)
{
    double twice = pow(2, SCALING_EXPONENT);
    int other = cores == 1 || (cores == 2 && chance(trial, 0.5)) ? cores * 2 : cores / 2;
    double speedup = pow((double)other / cores, SCALING_EXPONENT);
    int kind = draw(trial, 0, 9);
    job->scales = kind < 3;
    if (kind == 0) {
        merge(job, draw_json("{'shape': {'kind': 'moldable', 'tasks': [%d, %d],"
                             " 'speedup': [1, %.17g]}}",
                             tasks, 2 * tasks, twice));
    } else if (kind < 3) {
        merge(job,
              draw_json("{'shape': {'kind': '%s', 'cores_per_task': [%d, %d],"
                        " 'speedup': [1, %.17g]}}",
                        chance(trial, 0.75) ? "malleable" : "moldable", cores, other, speedup));
    } else if (kind < 5 && cores > 1) {
        int third_s = runtime_s / 3;
        merge(job,
              draw_json("{'shape': {'kind': 'evolving', 'cores_per_task': [%d, %d, 1],"
                        " 'runtime_s': [%d, %d, %d]}}",
                        draw(trial, 1, cores), cores, third_s, third_s, runtime_s - 2 * third_s));
    }
}

static void draw_flag(Trial *trial, Submission *job, const char *name, double odds)
{
    if (chance(trial, odds)) {
        json_object_set_new(job->json, name, json_true());
    }
}

static void draw_times(Trial *trial, Submission *job, int runtime_s)
{
    Time release = job->due;
    if (chance(trial, 0.12)) {
        release += draw(trial, 1, 2 * HOUR_S);
        json_object_set_new(job->json, "not_before", time_to_json(release));
    }
    if (chance(trial, trial->is_supple ? 0.9 : 0.45)) {
        json_object_set_new(job->json, "deadline",
                            time_to_json(release + runtime_s + draw(trial, 0, 6 * HOUR_S)));
    }
    if (chance(trial, 0.2)) {
        merge(job, draw_json("{'time_limit_s': %d}", runtime_s * draw(trial, 10, 15) / 10));
    }
}

static void draw_needs(Trial *trial, Submission *job)
{
    if (chance(trial, 0.2)) {
        merge(job,
              draw_json("{'sites': ['%s']}",
                        trial->fleet->sites[draw(trial, 0, trial->fleet->site_count - 1)].name));
    }
    if (chance(trial, 0.1)) {
        merge(job, draw_json("{'labels': ['ssd']}"));
    }
    if (chance(trial, 0.2)) {
        merge(job, draw_json("{'inputs': [{'store': 'archive', 'file': 'in', 'size_bytes': %de9}],"
                             " 'outputs': [{'path': 'out', 'store': 'archive', 'file': '%%j',"
                             " 'size_bytes': 5e9}]}",
                             draw(trial, 1, 50)));
    }
    if (trial->fleet->sharing) {
        merge(job, draw_json("{'project': 'p%d'}", draw(trial, 0, 2)));
    }
    if (chance(trial, 0.05)) {
        merge(job, draw_json("{'priority': %d}", draw(trial, -5, 5)));
    }
    if (trial->fleet->sharing && chance(trial, 0.25)) {
        merge(job, draw_json("{'reservation': '%s'}", chance(trial, 0.7) ? "kept" : "asked"));
    }
}

static void draw_spec(Trial *trial, Submission *job, bool has_small_tasks)
{
    int tasks = chance(trial, 0.6) ? 1 : draw(trial, 2, has_small_tasks ? 6 : 3);
    int cores = has_small_tasks ? 1 : 1 << draw(trial, 0, 2);
    int memory_gib =
        !has_small_tasks && chance(trial, 0.2) ? draw(trial, 5, 12) : draw(trial, 1, 4);
    int runtime_s = trial->is_supple ? draw(trial, HOUR_S, 4 * HOUR_S)
                                     : draw(trial, 10, chance(trial, 0.3) ? 600 : 3 * HOUR_S);
    job->json = draw_json("{'command': ['true'], 'tasks': %d, 'cores_per_task': %d,"
                          " 'memory_gib': %d, 'runtime_s': %d, 'cpu_bound': %g}",
                          tasks, cores, memory_gib, runtime_s, draw(trial, 0, 4) / 4.0);
    draw_shape(trial, job, tasks, cores, runtime_s);
    draw_times(trial, job, runtime_s);
    draw_needs(trial, job);
    draw_flag(trial, job, "preemptible", trial->is_supple ? 0.85 : 0.3);
    draw_flag(trial, job, "migratable", trial->is_supple ? 0.7 : 0.3);
    draw_flag(trial, job, "rerunnable", 0.3);
    /* A batch job that cannot fit beside the interactive share waits for ever, as it should. */
    bool is_wide = tasks * MAX(cores * GIB_PER_CORE, memory_gib) > BATCH_CORES * GIB_PER_CORE;
    draw_flag(trial, job, "interactive",
              !fleet_sharing(trial->fleet)->interactive ? 0
              : is_wide                                 ? 1
                                                        : 0.2);
    if (chance(trial, 0.3)) {
        merge(job, draw_json("{'retries': %d}", draw(trial, 0, 1)));
    }
}

/* So does one that alone needs more than a whole budget. */
static bool fits_budget(const Trial *trial, const JobSpec *spec)
{
    const Project *project = sharing_project(fleet_sharing(trial->fleet), spec->project);
    double most_s = 2 * spec->runtime_s + 20 * MINUTE_S;
    return !(spec->tasks * spec->cores_per_task * most_s / HOUR_S >
             project->budget.of[USE_CORE_HOURS]);
}

static bool is_accepted(Trial *trial, Submission *job)
{
    g_autoptr(GError) error = NULL;
    job_spec_from_json(job->json, &job->spec, &error);
    g_assert_no_error(error);
    if (admission_check(trial->fleet, &job->spec, NULL) && fits_budget(trial, &job->spec)) {
        return true;
    }
    job_spec_clear(&job->spec);
    json_decref(job->json);
    return false;
}

static void add(Trial *trial, const Submission *like)
{
    Submission *job = &trial->jobs[++trial->job_count];
    *job = *like;
    job->id = trial->job_count;
    job->json = json_incref(like->json);
    job->spec = job_spec_copy(&like->spec);
    double ratio = chance(trial, 0.5) ? 1 : draw(trial, 30, 170) / 100.0;
    job->actual_s = ceil(job->spec.runtime_s * ratio);
    job->exit_code = chance(trial, 0.06);
}

static void add_with_links(Trial *trial, Submission *job)
{
    if (trial->job_count > 0 && chance(trial, 0.3)) {
        job->parents[job->parent_count++] = draw(trial, 1, trial->job_count);
        job->parents[1] = draw(trial, 1, trial->job_count);
        job->parent_count += job->parents[1] != job->parents[0];
    }
    int count = chance(trial, 0.12) ? draw(trial, 2, 4) : 1;
    if (count > 1) {
        job->array = trial->job_count + 1;
        job->array_shape = (JobArray){.count = count, .limit = draw(trial, 0, 2)};
    }
    for (int task = 0; task < count; task++) {
        add(trial, job);
    }
    job_spec_clear(&job->spec);
    json_decref(job->json);
}

void draw_jobs(Trial *trial)
{
    int wanted = draw(trial, 3, trial->is_supple ? 6 : 12);
    /* Pools with only such tasks are booked by their totals, not host by host. */
    bool has_small_tasks = chance(trial, 0.3);
    Time due = trial->start;
    while (trial->job_count < wanted) {
        Submission job = {.due = due + (chance(trial, 0.4) ? 0 : draw(trial, 1, SUBMISSION_GAP_S))};
        draw_spec(trial, &job, has_small_tasks);
        if (is_accepted(trial, &job)) {
            due = job.due;
            add_with_links(trial, &job);
        }
    }
}
