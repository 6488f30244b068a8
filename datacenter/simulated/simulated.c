#include "datacenter/simulated/simulated.h"

#include "datacenter/simulated/simulated_staging.h"
#include "datacenter/simulated/web_vms.h"
#include "models/heap.h"

typedef struct {
    int64_t job_id;
    int attempt;
    bool started;
    int change;                /* the number of the one that is under way, or 0 */
    Time end;                  /* of its command; TIME_NEVER while it is being saved */
    SimulatedStaging *staging; /* or NULL */
    HeapNode timer;
    int cores_per_task;
    int share_count; /* 0 where there are no web VMs to share hosts with */
    Share shares[];
} Run;

typedef struct {
    Driver driver;
    const Fleet *fleet;
    DriverSink sink;
    ActualRuntime actual_runtime;
    GHashTable *runs; /* by job id */
    Heap timers;
    WebVms *web_vms; /* or NULL */
    HeapNode *wakes; /* by host */
    Heap waking;
    Time now;
} Simulated;

static void report(const Simulated *self, const Event *event)
{
    self->sink.event(self->sink.context, event);
}

static void run_free(void *run)
{
    simulated_staging_free(((Run *)run)->staging);
    g_free(run);
}

static void hold_cores(Simulated *self, const Run *run, int sign)
{
    for (const Share *share = run->shares; share < run->shares + run->share_count; share++) {
        web_vms_yield_cores(self->web_vms, share->host, sign * share->tasks * run->cores_per_task);
    }
}

static void forget(Simulated *self, Run *run)
{
    hold_cores(self, run, -1);
    heap_remove(&self->timers, &run->timer);
    g_hash_table_remove(self->runs, &run->job_id);
}

/* When its command ends, if it computes from `since` on. */
static Time end_of(const Simulated *self, const Job *job, Time since)
{
    double runtime_s =
        self->actual_runtime ? self->actual_runtime(self->sink.context, job) : job->spec.runtime_s;
    return job_time_of_work(self->fleet, job, since, runtime_s);
}

static Run *run_new(Simulated *self, const Job *job)
{
    int share_count = self->web_vms ? job->attempt.share_count : 0;
    SimulatedStaging *staging = simulated_staging_new(self->fleet, job);
    Time begin = job->attempt.ready + (staging ? staging->prolog_s : 0);
    Run *run = g_malloc(sizeof(Run) + share_count * sizeof(Share));
    *run = (Run){
        .job_id = job->id,
        .attempt = job->attempt.number,
        .staging = staging,
        .end = end_of(self, job,
                      job->course && job->course->since != TIME_NEVER ? job->course->since : begin),
        .timer = {.order = job->id, .owner = run},
        .cores_per_task = job_task_cores(job),
        .share_count = share_count,
    };
    for (int i = 0; i < share_count; i++) {
        run->shares[i] = job->attempt.shares[i];
    }
    hold_cores(self, run, 1);
    g_hash_table_insert(self->runs, &run->job_id, run);
    heap_set(&self->timers, &run->timer, begin);
    return run;
}

static void start(Driver *driver, const Job *job)
{
    Simulated *self = (Simulated *)driver;
    if (!g_hash_table_contains(self->runs, &job->id)) {
        run_new(self, job);
    }
}

static Time change_duration_s(const Fleet *fleet, const Job *job)
{
    const Course *course = job->course;
    MigrationEstimate move;
    if (course->change == CHANGE_MOVE &&
        course_estimate_move(fleet, job, fleet->hosts[course->origin->host].pool,
                             job->placement.pool, &move)) {
        return (Time)move.duration_s;
    }
    return course_save_s(fleet, &job->spec, job_tasks(job), job->placement.pool);
}

/* The course says how far the job has come, so its run is simply made anew. */
static void change(Driver *driver, const Job *job)
{
    Simulated *self = (Simulated *)driver;
    const Course *course = job->course;
    Run *run = g_hash_table_lookup(self->runs, &job->id);
    if (run && run->change == course->change_number) {
        return;
    }
    if (run) {
        forget(self, run);
    }
    Time done = MAX(self->now, course->held_since) + change_duration_s(self->fleet, job);
    run = run_new(self, job);
    run->started = true;
    run->change = course->change_number;
    run->end = course->change == CHANGE_SAVE ? TIME_NEVER : end_of(self, job, done);
    heap_set(&self->timers, &run->timer, done);
}

static void throttle(Driver *driver, const Job *job)
{
    Simulated *self = (Simulated *)driver;
    Run *run = g_hash_table_lookup(self->runs, &job->id);
    if (!run || run->change || (run->staging && run->staging->in_epilog)) {
        return;
    }
    hold_cores(self, run, -1);
    run->cores_per_task = job_task_cores(job);
    hold_cores(self, run, 1);
    if (!run->started) {
        run->end = end_of(self, job,
                          job->course->since != TIME_NEVER ? job->course->since : run->timer.time);
    } else if (job->course->since != TIME_NEVER) {
        run->end = end_of(self, job, job->course->since);
        heap_set(&self->timers, &run->timer, run->end);
    }
}

static void end_change(Simulated *self, Run *run, Event event)
{
    event.kind = EVENT_ATTEMPT_CHANGED;
    event.change = run->change;
    run->change = 0;
    if (run->end == TIME_NEVER) {
        forget(self, run);
    } else {
        heap_set(&self->timers, &run->timer, run->end);
    }
    report(self, &event);
}

static void stop(Driver *driver, const Job *job)
{
    Simulated *self = (Simulated *)driver;
    Run *run = g_hash_table_lookup(self->runs, &job->id);
    if (run) {
        forget(self, run);
    }
    report(self, &(Event){EVENT_ATTEMPT_GONE, job->id, job->attempt.number, .time = TIME_NEVER});
}

static void migrate(Driver *driver, const Migration *migration)
{
    web_vms_migrate(((Simulated *)driver)->web_vms, migration, false);
}

static void abort_migration(Driver *driver, const Migration *migration)
{
    web_vms_migrate(((Simulated *)driver)->web_vms, migration, true);
}

static void purge(Driver *driver, const Migration *migration)
{
    report((Simulated *)driver, &(Event){EVENT_PURGE_ENDED, .migration = migration->id});
}

static void set_power(Driver *driver, int host, bool on)
{
    Simulated *self = (Simulated *)driver;
    HeapNode *wake = &self->wakes[host];
    if (!on) {
        report(self, &(Event){EVENT_HOST_ASLEEP, .host = host});
    } else if (!wake->position) {
        *wake = (HeapNode){.order = host, .owner = wake};
        heap_set(&self->waking, wake, self->now + fleet_pool_of(self->fleet, host)->model->wake_s);
    }
}

static void recall(Driver *driver, const GPtrArray *vms)
{
    web_vms_recall(((Simulated *)driver)->web_vms, vms);
}

static Time advance_hosts(Simulated *self, Time now)
{
    self->now = now;
    for (HeapNode *wake; (wake = heap_due(&self->waking, now));) {
        heap_remove(&self->waking, wake);
        report(self, &(Event){EVENT_HOST_AWAKE, .host = (int)(wake - self->wakes)});
    }
    Time next = self->web_vms ? web_vms_advance(self->web_vms, now) : TIME_NEVER;
    return MIN(next, heap_first_time(&self->waking));
}

static Time advance(Driver *driver, Time now)
{
    Simulated *self = (Simulated *)driver;
    Time next = advance_hosts(self, now);
    for (Run *run; (run = heap_due(&self->timers, now));) {
        Event event = {EVENT_ATTEMPT_STARTED, run->job_id, run->attempt, .time = run->timer.time};
        if (run->change) {
            end_change(self, run, event);
            continue;
        }
        if (!run->started) {
            run->started = true;
            heap_set(&self->timers, &run->timer, run->end);
            if (run->staging) {
                simulated_staging_report(run->staging, DIRECTION_INPUT, &self->sink, event);
            }
            report(self, &event);
            continue;
        }
        if (run->staging && simulated_staging_end(run->staging, &self->sink, event)) {
            heap_set(&self->timers, &run->timer, event.time + run->staging->epilog_s);
            continue;
        }
        forget(self, run);
        event.kind = EVENT_ATTEMPT_EXITED;
        event.outcome = OUTCOME_EXITED;
        report(self, &event);
        /* There is no VM to remove, so its cores are free in the same instant. */
        event.kind = EVENT_ATTEMPT_GONE;
        report(self, &event);
    }
    return MIN(next, heap_first_time(&self->timers));
}

static void simulated_free(Driver *driver)
{
    Simulated *self = (Simulated *)driver;
    g_hash_table_unref(self->runs);
    heap_clear(&self->timers);
    heap_clear(&self->waking);
    g_clear_pointer(&self->web_vms, web_vms_free);
    g_free(self->wakes);
    g_free(self);
}

Driver *simulated_driver_new(const Fleet *fleet, const DriverSink *sink,
                             ActualRuntime actual_runtime)
{
    Simulated *self = g_new(Simulated, 1);
    *self = (Simulated){
        .driver = {.start = start,
                   .stop = stop,
                   .save = change,
                   .resume = change,
                   .move = change,
                   .throttle = throttle,
                   .migrate = migrate,
                   .abort = abort_migration,
                   .purge = purge,
                   .set_power = set_power,
                   .recall = recall,
                   .advance = advance,
                   .free = simulated_free},
        .fleet = fleet,
        .sink = *sink,
        .actual_runtime = actual_runtime,
        .runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, run_free),
        .web_vms = fleet->use == FLEET_SERVED ? web_vms_new(fleet, sink, NULL) : NULL,
        .wakes = g_new0(HeapNode, fleet->host_count),
    };
    return &self->driver;
}

void simulated_driver_replay(Driver *driver, const VmWorkload *workload)
{
    Simulated *self = (Simulated *)driver;
    g_clear_pointer(&self->web_vms, web_vms_free);
    self->web_vms = web_vms_new(self->fleet, &self->sink, workload);
}

Service simulated_driver_service(Driver *driver)
{
    Simulated *self = (Simulated *)driver;
    return self->web_vms ? web_vms_service(self->web_vms) : (Service){0};
}
