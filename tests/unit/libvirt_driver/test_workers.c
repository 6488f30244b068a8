#include "datacenter/libvirt/workers.h"

#define STEPS 3
#define PATIENCE (60 * G_TIME_SPAN_SECOND)

typedef struct {
    Work work;
    GAsyncQueue *gate; /* each step takes an item */
    GAsyncQueue *entered;
    GAsyncQueue *finished;
    GTimeSpan delay;
    int steps;
} Probe;

static GTimeSpan step(void *context)
{
    Probe *probe = context;
    g_async_queue_push(probe->entered, probe);
    g_async_queue_pop(probe->gate);
    return ++probe->steps == STEPS ? WORK_FINISHED : probe->delay;
}

static void finish(void *context)
{
    g_async_queue_push(((Probe *)context)->finished, context);
}

static void probe_init(Probe *probe, Lane *lane, GTimeSpan delay)
{
    *probe = (Probe){{.lane = lane, .step = step, .finished = finish, .context = probe},
                     g_async_queue_new(),
                     g_async_queue_new(),
                     g_async_queue_new(),
                     delay,
                     0};
}

static void probe_clear(Probe *probe)
{
    g_async_queue_unref(probe->gate);
    g_async_queue_unref(probe->entered);
    g_async_queue_unref(probe->finished);
}

static void run_to_end(Probe *probe)
{
    for (int i = 0; i < STEPS; i++) {
        g_async_queue_push(probe->gate, probe);
    }
    g_assert_nonnull(g_async_queue_timeout_pop(probe->finished, PATIENCE));
}

static void test_hung_lane(void)
{
    Workers *workers = workers_new();
    Lane hung_lane = {.free_slots = 1};
    Lane other_lane = {.free_slots = 1};
    Probe probes[3];
    for (int i = 0; i < 3; i++) {
        probe_init(&probes[i], i < 2 ? &hung_lane : &other_lane, G_TIME_SPAN_MILLISECOND);
        workers_wake(workers, &probes[i].work);
    }
    run_to_end(&probes[2]);
    g_assert_null(g_async_queue_try_pop(probes[1].entered));

    for (int i = 0; i < STEPS; i++) {
        g_async_queue_push(probes[0].gate, probes);
    }
    run_to_end(&probes[1]);
    run_to_end(&probes[0]);
    workers_free(workers);
    for (int i = 0; i < 3; i++) {
        probe_clear(&probes[i]);
    }
}

static void test_wake_during_step(void)
{
    Workers *workers = workers_new();
    Lane lane = {.free_slots = 2};
    Probe probe;
    probe_init(&probe, &lane, WORK_SLEEP);
    workers_wake(workers, &probe.work);
    for (int i = 0; i < STEPS; i++) {
        g_assert_nonnull(g_async_queue_timeout_pop(probe.entered, PATIENCE));
        workers_wake(workers, &probe.work);
        g_async_queue_push(probe.gate, &probe);
    }
    g_assert_nonnull(g_async_queue_timeout_pop(probe.finished, PATIENCE));
    workers_free(workers);
    g_assert_cmpint(probe.steps, ==, STEPS);
    probe_clear(&probe);
}

/* More hosts hang than may be young, and each still gets its turn, but not before its time. */
static void test_burst_that_hangs(void)
{
    enum {
        COUNT = 2 * YOUNG_ROUTINE_LIMIT + 1
    };
    Workers *workers = workers_new();
    Lane lanes[COUNT];
    Probe probes[COUNT];
    gint64 begun_us = g_get_monotonic_time();
    for (int i = 0; i < COUNT; i++) {
        lanes[i] = (Lane){.free_slots = 1, .is_routine = true};
        probe_init(&probes[i], &lanes[i], 0);
        workers_wake(workers, &probes[i].work);
    }
    g_assert_nonnull(g_async_queue_timeout_pop(probes[COUNT - 1].entered, PATIENCE));
    g_assert_cmpint(g_get_monotonic_time() - begun_us, >=, 2 * STANDSTILL);
    for (int i = COUNT - 1; i >= 0; i--) {
        run_to_end(&probes[i]);
    }
    workers_free(workers);
    for (int i = 0; i < COUNT; i++) {
        probe_clear(&probes[i]);
    }
}

static void test_bell_outlives_workers(void)
{
    Workers *workers = workers_new();
    Lane lane = {.free_slots = 1};
    Probe probe;
    probe_init(&probe, &lane, WORK_SLEEP);
    Bell *bell = bell_new(workers, &probe.work);
    g_async_queue_push(probe.gate, &probe);
    bell_ring(bell);
    g_assert_nonnull(g_async_queue_timeout_pop(probe.entered, PATIENCE));
    workers_free(workers);
    bell_ring(bell);
    bell_unref(bell);
    g_assert_cmpint(probe.work.state, ==, WORK_IDLE);
    probe_clear(&probe);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/workers/hung-lane", test_hung_lane);
    g_test_add_func("/workers/wake-during-step", test_wake_during_step);
    g_test_add_func("/workers/burst-that-hangs", test_burst_that_hangs);
    g_test_add_func("/workers/bell-outlives-workers", test_bell_outlives_workers);
    return g_test_run();
}
