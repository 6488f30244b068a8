#include "controller/simulator/simulator.h"

#include <math.h>

#include "controller/core/core.h"
#include "datacenter/simulated/simulated.h"
#include "models/admission.h"

typedef struct {
    const Fleet *fleet;
    const Workload *workload;
    Simulation *result;
    Core *core;
    Driver *driver;
    GArray *events; /* for the next turn */
    guint submitted;
    int open_jobs;
    int *jobs_done;
} Replay;

/* A job's id is its place in the workload, from 1. */
static const WorkloadJob *workload_job(const Replay *replay, int64_t id)
{
    return &g_array_index(replay->workload->jobs, WorkloadJob, id - 1);
}

static double actual_runtime_s(void *context, const Job *job)
{
    return workload_job(context, job->id)->actual_runtime_s;
}

static void queue_event(void *context, const Event *event)
{
    g_array_append_vals(((Replay *)context)->events, event, 1);
}

static Time next_submission(const Replay *replay)
{
    bool any_left = replay->submitted < replay->workload->jobs->len;
    return any_left ? workload_job(replay, replay->submitted + 1)->submit : TIME_NEVER;
}

static void submit_next(Replay *replay)
{
    const WorkloadJob *next = workload_job(replay, ++replay->submitted);
    g_autoptr(GError) error = NULL;
    if (!admission_check(replay->fleet, &next->spec, &error)) {
        g_ptr_array_add(replay->result->refusals,
                        g_strdup_printf("job %s: %s", next->spec.name, error->message));
        return;
    }
    JobSpec spec = job_spec_copy(&next->spec);
    core_handle(replay->core, &(Event){EVENT_JOB_SUBMITTED,
                                       .job = job_new(replay->submitted, &spec, next->submit)});
    replay->open_jobs++;
}

static void note_end(Replay *replay, const Job *job)
{
    Simulation *result = replay->result;
    WorkloadRun run = {workload_job(replay, job->id),
                       replay->fleet->pools[job->placement.pool].site, job->attempt.started,
                       job->attempt.exited, job->placement.frequency_ghz};
    g_array_append_val(result->runs, run);
    result->failed += job->state != JOB_SUCCEEDED;
    result->mean_wait_s += (double)(run.start - job->submitted);
    if (run.end > job->spec.deadline) {
        double cores = (double)job->spec.tasks * job->spec.cores_per_task;
        result->late++;
        result->late_core_hours += cores * (double)(run.end - job->spec.deadline) / HOUR_S;
    }
    replay->open_jobs--;
    if (replay->jobs_done) {
        g_atomic_int_inc(replay->jobs_done);
    }
}

static void carry_out(Replay *replay, const Command *command)
{
    switch (command->kind) {
    case COMMAND_START:
        replay->driver->start(replay->driver, command->job);
        break;
    case COMMAND_STOP:
        if (command->job->state == JOB_RUNNING) {
            replay->driver->stop(replay->driver, command->job);
        }
        break;
    case COMMAND_REPLAN:
        replan_run(command->replan);
        queue_event(replay, &(Event){EVENT_PLAN_READY, .replan = command->replan});
        break;
    default:
        break;
    }
}

static double objective_of(const Fleet *fleet, int site, const LedgerEntry *entry)
{
    if (entry->job_id == OWNER_IDLE) {
        return 0;
    }
    const Figures *figures = &entry->figures;
    double own_tax = fleet->sites[site].virtual_carbon_tax_per_tonne;
    double tax = isnan(own_tax) ? fleet->policy.virtual_carbon_tax_per_tonne : own_tax;
    return figures->energy_cost + figures->carbon_tax + figures->operating_cost +
           tax * figures->carbon_g / G_PER_TONNE;
}

static void take_output(Replay *replay)
{
    const Fleet *fleet = replay->fleet;
    const CoreOutput *output = core_output(replay->core);
    for (guint i = 0; i < output->entries->len; i++) {
        const LedgerEntry *entry = &g_array_index(output->entries, LedgerEntry, i);
        int site = fleet->pools[fleet->hosts[entry->host].pool].site;
        figures_add(&replay->result->sites[site], &entry->figures);
        replay->result->objective += objective_of(fleet, site, entry);
        replay->result->estimated |= entry->estimated;
    }
    for (guint i = 0; i < output->jobs->len; i++) {
        const Job *job = output->jobs->pdata[i];
        if (job_state_is_final(job->state)) {
            note_end(replay, job);
        }
    }
    for (guint i = 0; i < output->commands->len; i++) {
        carry_out(replay, &g_array_index(output->commands, Command, i));
    }
    core_clear_output(replay->core);
}

/* Returns the time of the next turn. */
static Time take_turn(Replay *replay, Time now)
{
    core_set_time(replay->core, now);
    replay->driver->advance(replay->driver, now);
    for (guint i = 0; i < replay->events->len; i++) {
        core_handle(replay->core, &g_array_index(replay->events, Event, i));
    }
    g_array_set_size(replay->events, 0);
    while (next_submission(replay) <= now) {
        submit_next(replay);
    }
    Time next = core_decide(replay->core);
    take_output(replay);
    next = MIN(next, replay->driver->advance(replay->driver, now));
    /* A turn each hour keeps the ledger's output small through long quiet spells. */
    next = MIN(MIN(next, next_submission(replay)), time_floor(now, HOUR_S) + HOUR_S);
    return replay->events->len > 0 ? now : next;
}

static void run(Replay *replay)
{
    Simulation *result = replay->result;
    for (Time now = result->start;
         replay->open_jobs > 0 || replay->events->len > 0 || next_submission(replay) != TIME_NEVER;
         now = take_turn(replay, now)) {
        result->end = now;
    }
    core_settle(replay->core);
    take_output(replay);
    for (int site = 0; site < replay->fleet->site_count; site++) {
        figures_add(&result->totals, &result->sites[site]);
    }
    result->mean_wait_s /= MAX(result->runs->len, 1);
    result->status = core_status(replay->core);
}

/* A run that lies wholly outside a signal's data would be all estimate and look like a result. */
static bool check_signal(const Site *site, const char *kind, const Signal *signal,
                         const Workload *workload, GError **error)
{
    Time first = g_array_index(workload->jobs, WorkloadJob, 0).submit;
    Time last = g_array_index(workload->jobs, WorkloadJob, workload->jobs->len - 1).submit;
    if (first < series_end(signal->series) && last + DAY_S > series_start(signal->series)) {
        return true;
    }
    return fail(error, ERROR_INPUT,
                "the %s data of %s runs from %s to %s, but the jobs are submitted from %s to %s",
                kind, site->name, time_format(series_start(signal->series)).text,
                time_format(series_end(signal->series)).text, time_format(first).text,
                time_format(last).text);
}

static bool check_workload(const Fleet *fleet, const Workload *workload, GError **error)
{
    if (workload->jobs->len == 0) {
        return fail(error, ERROR_INPUT, "the scenario's workload has no jobs");
    }
    for (const Site *site = fleet->sites; site < fleet->sites + fleet->site_count; site++) {
        if (!check_signal(site, "carbon", &site->carbon, workload, error) ||
            !check_signal(site, "price", &site->price, workload, error)) {
            return false;
        }
    }
    return true;
}

Simulation *simulate(const Fleet *fleet, const Workload *workload, int *jobs_done, GError **error)
{
    if (!check_workload(fleet, workload, error)) {
        return NULL;
    }
    Replay replay = {.fleet = fleet, .workload = workload, .jobs_done = jobs_done};
    Time start = next_submission(&replay);
    g_autoptr(Core) core = core_new(fleet, start, false, error);
    if (!core) {
        return NULL;
    }
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(Event));
    replay.core = core;
    replay.events = events;
    replay.driver =
        simulated_driver_new(fleet, &(DriverSink){queue_event, NULL, &replay}, actual_runtime_s);
    replay.result = g_new(Simulation, 1);
    *replay.result = (Simulation){
        .sites = g_new0(Figures, fleet->site_count),
        .runs = g_array_sized_new(FALSE, FALSE, sizeof(WorkloadRun), workload->jobs->len),
        .refusals = g_ptr_array_new_with_free_func(g_free),
        .start = start,
    };
    run(&replay);
    replay.driver->free(replay.driver);
    return replay.result;
}

void simulation_free(Simulation *simulation)
{
    if (simulation) {
        g_array_unref(simulation->runs);
        g_ptr_array_unref(simulation->refusals);
        json_decref(simulation->status);
        g_free(simulation->sites);
        g_free(simulation);
    }
}
