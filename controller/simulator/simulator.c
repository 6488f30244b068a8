#include "controller/simulator/simulator.h"

#include <math.h>

#include "controller/core/sharing.h"
#include "controller/core/sums.h"
#include "controller/simulator/first_hosts.h"
#include "controller/simulator/outcomes.h"
#include "datacenter/simulated/simulated.h"
#include "models/admission.h"

/* Longer than any budget's period, so jobs that wait this long on an idle fleet wait for ever. */
#define STALL_DAYS 400

typedef struct {
    const Fleet *fleet;
    const Workload *workload;
    const VmWorkload *vms; /* or NULL */
    Simulation *result;
    Core *core;
    Driver *driver;
    GArray *events;  /* those that came while the output was read */
    bool is_reading; /* the core's output, which must not change meanwhile */
    bool has_news;   /* the core has something to decide at the present time */
    Parent *outcomes;
    guint submitted;
    int open_jobs;
    Time active_until; /* when a job last ran, or is released */
    int samples_done;
    int *steps_done;
    const Witness *witness; /* or NULL */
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

static void deliver(void *context, const Event *event)
{
    Replay *replay = context;
    if (replay->is_reading) {
        Event kept = event_keep(event);
        g_array_append_val(replay->events, kept);
    } else {
        replay->has_news |= core_handle(replay->core, event);
    }
}

static void deliver_kept(Replay *replay)
{
    if (replay->events->len == 0) {
        return;
    }
    for (guint i = 0; i < replay->events->len; i++) {
        deliver(replay, &g_array_index(replay->events, Event, i));
        event_release(&g_array_index(replay->events, Event, i));
    }
    g_array_set_size(replay->events, 0);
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
        outcomes_note_refusal(replay->outcomes, replay->submitted);
        return;
    }
    JobSpec spec = job_spec_copy(&next->spec);
    Job *job = job_new(replay->submitted, &spec, next->submit);
    job->step = outcomes_make_step(replay->outcomes, replay->core, next->step);
    core_handle(replay->core, &(Event){EVENT_JOB_SUBMITTED, .job = job});
    replay->open_jobs++;
    replay->active_until = MAX(replay->active_until, job_spec_release(&next->spec, next->submit));
}

static void count_step(const Replay *replay)
{
    if (replay->steps_done) {
        g_atomic_int_inc(replay->steps_done);
    }
}

static bool has_samples_left(const Replay *replay)
{
    return replay->vms && replay->samples_done < replay->vms->sample_count;
}

static void note_placement(Simulation *result, Time time, const char *vm, int host)
{
    VmPlacement placement = {time, g_string_chunk_insert_const(result->names, vm), host};
    g_array_append_val(result->placements, placement);
}

static void note_end(Replay *replay, const Job *job)
{
    Simulation *result = replay->result;
    outcomes_note_end(replay->outcomes, replay->fleet, job);
    replay->open_jobs--;
    count_step(replay);
    if (job->attempt.number == 0) {
        result->cancelled++;
        return;
    }
    WorkloadRun run = {workload_job(replay, job->id),
                       replay->fleet->pools[job->placement.pool].site,
                       job->attempt.started,
                       job->attempt.exited,
                       job->placement.frequency_ghz,
                       job->course ? 0 : job->spec.tasks * job->spec.cores_per_task};
    g_array_append_val(result->runs, run);
    measures_add(result->measures, job);
    result->suspensions += job->course ? job->course->suspensions : 0;
    result->job_moves += job->course ? job->course->moves : 0;
    result->failed += job->state != JOB_SUCCEEDED;
    result->mean_wait_s += (double)(run.start - job->submitted);
    if (run.end > job->spec.deadline) {
        double cores = (double)job->spec.tasks * job->spec.cores_per_task;
        result->late++;
        result->late_core_hours += cores * (double)(run.end - job->spec.deadline) / HOUR_S;
    }
}

static void carry_out(Replay *replay, const Command *command)
{
    if (command->kind == COMMAND_REPLAN) {
        replan_run(command->replan);
        deliver(replay, &(Event){EVENT_PLAN_READY, .replan = command->replan});
    } else if (command->kind == COMMAND_BALANCE) {
        round_run(command->round);
        deliver(replay, &(Event){EVENT_ROUND_READY, .round = command->round});
    } else if (command->kind != COMMAND_STOP || command->job->state == JOB_RUNNING) {
        Driver *const drivers[DRIVER_KIND_COUNT] = {[DRIVER_SIMULATED] = replay->driver};
        drivers_carry_out(drivers, replay->fleet, command);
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
    if (replay->witness) {
        replay->witness->see(replay->witness->context, output);
    }
    for (guint i = 0; i < output->entries->len; i++) {
        const LedgerEntry *entry = &g_array_index(output->entries, LedgerEntry, i);
        int site = fleet->pools[fleet->hosts[entry->host].pool].site;
        figures_add(&replay->result->sites[site], &entry->figures);
        replay->result->objective += objective_of(fleet, site, entry);
        replay->result->estimated |= entry->estimated;
    }
    for (guint i = 0; i < output->stretches->len; i++) {
        const Stretch *stretch = &g_array_index(output->stretches, Stretch, i);
        WorkloadRun run = {workload_job(replay, stretch->job_id),
                           stretch->site,
                           stretch->start,
                           stretch->end,
                           stretch->frequency_ghz,
                           stretch->cores};
        g_array_append_val(replay->result->stretches, run);
    }
    for (guint i = 0; i < output->jobs->len; i++) {
        const Job *job = output->jobs->pdata[i];
        if (job_state_is_final(job->state)) {
            note_end(replay, job);
        }
    }
    for (guint i = 0; i < output->migrations->len; i++) {
        const Migration *migration = output->migrations->pdata[i];
        /* One that ends with the usage data has changed nothing. */
        if (migration->state == MIGRATION_SUCCEEDED && has_samples_left(replay)) {
            note_placement(replay->result, migration->ended, migration->vm, migration->to);
            replay->result->migrations++;
        }
    }
    replay->is_reading = true;
    for (guint i = 0; i < output->commands->len; i++) {
        carry_out(replay, &g_array_index(output->commands, Command, i));
    }
    replay->is_reading = false;
    core_clear_output(replay->core);
    deliver_kept(replay);
}

/* Returns the time of the next turn. */
static Time take_turn(Replay *replay, Time now)
{
    core_set_time(replay->core, now);
    replay->driver->advance(replay->driver, now);
    while (has_samples_left(replay) && replay->vms->times[replay->samples_done + 1] <= now) {
        replay->samples_done++;
        count_step(replay);
    }
    while (next_submission(replay) <= now) {
        submit_next(replay);
    }
    Time next = core_decide(replay->core);
    replay->has_news = false;
    take_output(replay);
    Time driver_due = replay->driver->advance(replay->driver, now);
    next = MIN(next, driver_due);
    replay->active_until = MAX(replay->active_until, driver_due == TIME_NEVER ? 0 : driver_due);
    /* A turn each hour keeps the ledger's output small through long quiet spells. */
    next = MIN(MIN(next, next_submission(replay)), time_floor(now, HOUR_S) + HOUR_S);
    next = now < replay->workload->idle_until ? MIN(next, replay->workload->idle_until) : next;
    return replay->has_news ? now : next;
}

static bool check_progress(const Replay *replay, Time now, GError **error)
{
    if (now <= replay->active_until + (Time)STALL_DAYS * DAY_S || replay->open_jobs == 0 ||
        next_submission(replay) != TIME_NEVER) {
        return true;
    }
    const Job *job = core_oldest_job(replay->core);
    return fail(error, ERROR_INPUT, "job %s has not started after %d idle days: %s", job->spec.name,
                STALL_DAYS, job->reason ? job->reason : "Its site stays too hot for it.");
}

static bool run(Replay *replay, GError **error)
{
    Simulation *result = replay->result;
    for (Time now = result->start;
         replay->open_jobs > 0 || replay->has_news || next_submission(replay) != TIME_NEVER ||
         has_samples_left(replay) || result->end < replay->workload->idle_until;
         now = take_turn(replay, now)) {
        if (replay->witness && now > replay->witness->until) {
            break;
        }
        result->end = now;
        if (!replay->has_news && !check_progress(replay, now, error)) {
            return false;
        }
    }
    core_settle(replay->core);
    take_output(replay);
    for (int site = 0; site < replay->fleet->site_count; site++) {
        figures_add(&result->totals, &result->sites[site]);
    }
    result->mean_wait_s /= MAX(result->runs->len, 1);
    Service service = simulated_driver_service(replay->driver);
    result->overload_ratio = service.awake_s > 0 ? service.overloaded_s / service.awake_s : 0;
    result->unserved_ratio =
        service.demand_ghz_s > 0 ? service.unserved_ghz_s / service.demand_ghz_s : 0;
    result->status = core_status(replay->core);
    return true;
}

typedef struct {
    const char *what;
    Time first;
    Time last;
} Span;

/* A run that lies wholly outside a signal's data would be all estimate and look like a result. */
static bool check_signal(const Site *site, const char *kind, const Signal *signal, const Span *span,
                         GError **error)
{
    if (span->first < series_end(signal->series) &&
        span->last + DAY_S > series_start(signal->series)) {
        return true;
    }
    return fail(error, ERROR_INPUT, "the %s data of %s runs from %s to %s, but %s from %s to %s",
                kind, site->name, time_format(series_start(signal->series)).text,
                time_format(series_end(signal->series)).text, span->what,
                time_format(span->first).text, time_format(span->last).text);
}

static bool check_signals(const Fleet *fleet, const Span *span, GError **error)
{
    for (const Site *site = fleet->sites; site < fleet->sites + fleet->site_count; site++) {
        if (!check_signal(site, "carbon", &site->carbon, span, error) ||
            !check_signal(site, "price", &site->price, span, error)) {
            return false;
        }
    }
    return true;
}

static bool check_jobs(const Replay *replay, GError **error)
{
    guint count = replay->workload->jobs->len;
    if (count == 0) {
        return replay->vms ||
               fail(error, ERROR_INPUT, "the scenario's workload has no jobs and no VMs");
    }
    Span span = {"the jobs are submitted", workload_job(replay, 1)->submit,
                 workload_job(replay, count)->submit};
    return check_signals(replay->fleet, &span, error);
}

static bool prepare_vms(const Fleet *fleet, VmWorkload *vms, GError **error)
{
    if (vms->sample_count == 0) {
        return fail_field(error, "workload.vms", "usage", "is required to simulate VMs");
    }
    Span span = {"the VMs' usage runs", vms->times[0], vms->times[vms->sample_count]};
    return check_signals(fleet, &span, error) && first_hosts_assign(fleet, vms, error);
}

static Simulation *simulation_new(const Replay *replay, Time start)
{
    Simulation *result = g_new(Simulation, 1);
    *result = (Simulation){
        .sites = g_new0(Figures, replay->fleet->site_count),
        .runs = g_array_sized_new(FALSE, FALSE, sizeof(WorkloadRun), replay->workload->jobs->len),
        .stretches = g_array_new(FALSE, FALSE, sizeof(WorkloadRun)),
        .refusals = g_ptr_array_new_with_free_func(g_free),
        .start = start,
        .measures = measures_new(replay->fleet, start),
        .vm_count = replay->vms ? (int)replay->vms->vms->len : 0,
        .placements = g_array_new(FALSE, FALSE, sizeof(VmPlacement)),
        .names = g_string_chunk_new(BUFSIZ),
    };
    for (int i = 0; i < result->vm_count; i++) {
        const WorkloadVm *entry = vm_workload_at(replay->vms, i);
        note_placement(result, replay->vms->times[0], entry->vm->name, entry->host);
    }
    return result;
}

static Simulation *play(Replay replay, VmWorkload *vms, GError **error)
{
    const Fleet *fleet = replay.fleet;
    if (!check_jobs(&replay, error) || (vms && !prepare_vms(fleet, vms, error))) {
        return NULL;
    }
    Time start = MIN(next_submission(&replay), vms ? vms->times[0] : TIME_NEVER);
    g_autoptr(Core) core = core_new(fleet, start, replay.witness != NULL, error);
    if (!core) {
        return NULL;
    }
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(Event));
    if (!replay.witness) {
        core_want_only_sums(core);
    }
    g_autofree Parent *outcomes = outcomes_new(replay.workload);
    replay.outcomes = outcomes;
    replay.core = core;
    replay.events = events;
    replay.driver =
        simulated_driver_new(fleet, &(DriverSink){deliver, .context = &replay}, actual_runtime_s);
    if (vms) {
        simulated_driver_replay(replay.driver, vms);
    }
    replay.result = simulation_new(&replay, start);
    if (!run(&replay, error)) {
        g_clear_pointer(&replay.result, simulation_free);
    }
    replay.driver->free(replay.driver);
    return replay.result;
}

Simulation *simulate(const Fleet *fleet, const Workload *workload, VmWorkload *vms, int *steps_done,
                     GError **error)
{
    return play((Replay){fleet, workload, vms, .steps_done = steps_done}, vms, error);
}

Simulation *simulate_witnessed(const Fleet *fleet, const Workload *workload, const Witness *witness,
                               GError **error)
{
    return play((Replay){fleet, workload, .witness = witness}, NULL, error);
}

void simulation_free(Simulation *simulation)
{
    if (simulation) {
        g_array_unref(simulation->runs);
        g_array_unref(simulation->stretches);
        g_ptr_array_unref(simulation->refusals);
        g_array_unref(simulation->placements);
        g_string_chunk_free(simulation->names);
        json_decref(simulation->status);
        measures_free(simulation->measures);
        g_free(simulation->sites);
        g_free(simulation);
    }
}
