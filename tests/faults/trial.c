#include "tests/faults/trial.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "models/sharing.h"

#define FIRST_MIDNIGHT ((Time)1893456000)
#define STORM_S ((Time)8 * HOUR_S)
/* Every deadline and reservation has passed by then, counted from the calm. */
#define PROMISES_S ((Time)DAY_S)
/* How much longer than its work a job may take: at the lowest frequency and its least size. */
#define WORST_SLOWDOWN 6
#define STEPS_PER_SECOND_LIMIT 200

static void G_GNUC_PRINTF(2, 0) print_line(const Trial *trial, const char *format, va_list values)
{
    printf("[%6" PRId64 "] ", trial->now - trial->start);
    g_autofree char *line = g_strdup_vprintf(format, values);
    puts(line);
}

void trial_print(const Trial *trial, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_line(trial, format, values);
    va_end(values);
}

void trial_fail(const Trial *trial, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fputs("FAILED: ", stdout);
    print_line(trial, format, values);
    va_end(values);
    fflush(stdout);
    _exit(1);
}

/* The jobs could run one after another by then, each in a budget period of its own. */
static Time last_end(const Trial *trial)
{
    Time end = trial->calm_at + PROMISES_S;
    for (const Submission *job = trial->jobs + 1; job <= trial->jobs + trial->job_count; job++) {
        const Project *project = sharing_project(fleet_sharing(trial->fleet), job->spec.project);
        end += HOUR_S + (Time)(WORST_SLOWDOWN * MAX(job->actual_s, job->spec.runtime_s));
        end += isnan(project->budget.of[USE_CORE_HOURS]) ? 0 : DAY_S;
    }
    return end;
}

/* 0 if all have ended. */
static int64_t first_open_job(const Trial *trial)
{
    for (int id = 1; id <= trial->store.job_count; id++) {
        if (!job_state_is_final(trial->store.jobs[id].state)) {
            return id;
        }
    }
    return 0;
}

static Time advance_world(Trial *trial)
{
    Time script = script_advance(trial);
    Time machines = machines_advance(trial);
    Time vms = web_vms_advance(trial);
    Time runs = driver_advance(trial);
    check_hosts(trial);
    return MIN(MIN(script, machines), MIN(vms, runs));
}

static void play(Trial *trial)
{
    Time limit = last_end(trial);
    int steps = 0;
    for (;;) {
        Time next = advance_world(trial);
        if (leader_due(trial) <= trial->now) {
            leader_turn(trial);
            REQUIRE(trial, ++steps < STEPS_PER_SECOND_LIMIT, "progress: the core spins");
            continue;
        }
        int64_t open = first_open_job(trial);
        if (!open && trial->script->len == 0 && trial->core && trial->mail->len == 0) {
            return;
        }
        const JobRow *row = &trial->store.jobs[open];
        REQUIRE(trial, trial->now <= limit, "progress: job %" PRId64 " is still %s: %s", open,
                job_state_names[row->state], row->reason ? row->reason : "");
        next = MAX(MIN(next, leader_due(trial)), trial->now);
        runs_work(trial, next - trial->now);
        trial->now = next;
        trial->latest_clock = MAX(trial->latest_clock, trial_clock(trial));
        steps = 0;
    }
}

static void check_end(const Trial *trial)
{
    for (guint i = 0; i < trial->runs->len; i++) {
        const Run *run = trial->runs->pdata[i];
        /* What an abandoned attempt saved on a host that sleeps goes when that next wakes. */
        Hosts left = run_hosts(run) & (run->is_abandoned ? machines_answering(trial) : ~0U);
        REQUIRE(trial, !left, "leftover: job %" PRId64 " has left attempt %d on its hosts",
                run->job->id, run->number);
    }
    for (int id = 1; id <= trial->job_count; id++) {
        check_bill(trial, id);
    }
    check_core_is_empty(trial);
}

static void trial_free(Trial *trial)
{
    mail_drop(trial);
    core_free(trial->core);
    store_clear(&trial->store);
    for (int id = 1; id <= trial->job_count; id++) {
        json_decref(trial->jobs[id].json);
        job_spec_clear(&trial->jobs[id].spec);
    }
    for (int i = 0; i < trial->vm_count; i++) {
        vm_unref(trial->vms[i].vm);
    }
    g_ptr_array_unref(trial->runs);
    g_array_unref(trial->launches);
    g_array_unref(trial->mail);
    g_array_unref(trial->requests);
    g_array_unref(trial->script);
    json_decref(trial->reservations);
    fleet_free(trial->fleet);
    g_free(trial);
}

void trial_run(uint64_t seed, bool traces, int64_t *tallies)
{
    Trial *trial = g_new0(Trial, 1);
    trial->random = (Random){random_next(&(Random){seed})};
    trial->traces = traces;
    trial->tallies = tallies;
    trial->start = trial->now = trial->restarts_at = FIRST_MIDNIGHT + draw(trial, 0, DAY_S);
    trial->calm_at = trial->start + STORM_S;
    trial->runs = g_ptr_array_new_with_free_func(g_free);
    trial->launches = g_array_new(FALSE, FALSE, sizeof(Launch));
    trial->requests = g_array_new(FALSE, FALSE, sizeof(VmRequest));
    trial->reservations = json_array();
    trial->books = (Books){.since = trial->start, .counted_until = trial->start, .replayed_s = -1};
    mail_init(trial);
    draw_fleet(trial);
    draw_jobs(trial);
    script_draw(trial);
    store_init(trial);
    play(trial);
    check_end(trial);
    trial_free(trial);
}
