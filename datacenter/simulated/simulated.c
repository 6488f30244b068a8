#include "datacenter/simulated/simulated.h"

#include "models/heap.h"

typedef struct {
    int64_t job_id;
    int attempt;
    bool started;
    Time end;
    HeapNode timer;
} Run;

typedef struct {
    Driver driver;
    const Fleet *fleet;
    DriverSink sink;
    ActualRuntime actual_runtime;
    GHashTable *runs; /* by job id */
    Heap timers;
} Simulated;

static void report(const Simulated *self, Event event)
{
    self->sink.event(self->sink.context, &event);
}

static void forget(Simulated *self, Run *run)
{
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
    Run *run = g_new(Run, 1);
    *run = (Run){
        .job_id = job->id,
        .attempt = job->attempt.number,
        .end = job->attempt.ready + job_stretched_s(self->fleet, job, runtime_s),
        .timer = {.order = job->id, .owner = run},
    };
    g_hash_table_insert(self->runs, &run->job_id, run);
    heap_set(&self->timers, &run->timer, job->attempt.ready);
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

static Time advance(Driver *driver, Time now)
{
    Simulated *self = (Simulated *)driver;
    for (Run *run; (run = heap_due(&self->timers, now));) {
        Event event = {EVENT_ATTEMPT_STARTED, run->job_id, run->attempt, .time = run->timer.time};
        if (!run->started) {
            run->started = true;
            heap_set(&self->timers, &run->timer, run->end);
            report(self, event);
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
    return heap_first_time(&self->timers);
}

static void simulated_free(Driver *driver)
{
    Simulated *self = (Simulated *)driver;
    g_hash_table_unref(self->runs);
    heap_clear(&self->timers);
    g_free(self);
}

Driver *simulated_driver_new(const Fleet *fleet, const DriverSink *sink,
                             ActualRuntime actual_runtime)
{
    Simulated *self = g_new(Simulated, 1);
    *self = (Simulated){
        .driver = {.start = start, .stop = stop, .advance = advance, .free = simulated_free},
        .fleet = fleet,
        .sink = *sink,
        .actual_runtime = actual_runtime,
        .runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
    };
    return &self->driver;
}
