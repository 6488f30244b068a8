#include "datacenter/simulated/simulated.h"

#include "datacenter/simulated/simulated_staging.h"
#include "datacenter/simulated/web_vms.h"
#include "models/heap.h"

typedef struct {
    int64_t job_id;
    int attempt;
    bool started;
    Time end;                  /* of its command */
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

static void report(const Simulated *self, Event event)
{
    self->sink.event(self->sink.context, &event);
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

static void start(Driver *driver, const Job *job)
{
    Simulated *self = (Simulated *)driver;
    if (g_hash_table_contains(self->runs, &job->id)) {
        return;
    }
    double runtime_s =
        self->actual_runtime ? self->actual_runtime(self->sink.context, job) : job->spec.runtime_s;
    int share_count = self->web_vms ? job->attempt.share_count : 0;
    SimulatedStaging *staging = simulated_staging_new(self->fleet, job);
    Time begin = job->attempt.ready + (staging ? staging->prolog_s : 0);
    Run *run = g_malloc(sizeof(Run) + share_count * sizeof(Share));
    *run = (Run){
        .job_id = job->id,
        .attempt = job->attempt.number,
        .staging = staging,
        .end = begin + job_stretched_s(self->fleet, job, runtime_s),
        .timer = {.order = job->id, .owner = run},
        .cores_per_task = job->spec.cores_per_task,
        .share_count = share_count,
    };
    for (int i = 0; i < share_count; i++) {
        run->shares[i] = job->attempt.shares[i];
    }
    hold_cores(self, run, 1);
    g_hash_table_insert(self->runs, &run->job_id, run);
    heap_set(&self->timers, &run->timer, begin);
}

static void stop(Driver *driver, const Job *job)
{
    Simulated *self = (Simulated *)driver;
    Run *run = g_hash_table_lookup(self->runs, &job->id);
    if (run) {
        forget(self, run);
    }
    report(self, (Event){EVENT_ATTEMPT_GONE, job->id, job->attempt.number, .time = TIME_NEVER});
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
    report((Simulated *)driver, (Event){EVENT_PURGE_ENDED, .migration = migration->id});
}

static void set_power(Driver *driver, int host, bool on)
{
    Simulated *self = (Simulated *)driver;
    HeapNode *wake = &self->wakes[host];
    if (!on) {
        report(self, (Event){EVENT_HOST_ASLEEP, .host = host});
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
        report(self, (Event){EVENT_HOST_AWAKE, .host = (int)(wake - self->wakes)});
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
        if (!run->started) {
            run->started = true;
            heap_set(&self->timers, &run->timer, run->end);
            if (run->staging) {
                simulated_staging_report(run->staging, DIRECTION_INPUT, &self->sink, event);
            }
            report(self, event);
            continue;
        }
        if (run->staging && simulated_staging_end(run->staging, &self->sink, event)) {
            heap_set(&self->timers, &run->timer, event.time + run->staging->epilog_s);
            continue;
        }
        forget(self, run);
        event.kind = EVENT_ATTEMPT_EXITED;
        event.outcome = OUTCOME_EXITED;
        report(self, event);
        /* There is no VM to remove, so its cores are free in the same instant. */
        event.kind = EVENT_ATTEMPT_GONE;
        report(self, event);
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
