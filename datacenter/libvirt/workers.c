#include "datacenter/libvirt/workers.h"

#include "models/compare.h"

#define GATE_DELAY (50 * G_TIME_SPAN_MILLISECOND)

struct Workers {
    GMutex lock; /* also guards every lane, and the private members of every work */
    GCond timers_changed;
    GSequence *timers; /* Work, by due_us */
    GThread *clock;
    GThreadPool *threads;
    bool closing;
    bool (*is_open)(void *context);
    void *gate;
};

static void fill_slots(Workers *workers, Lane *lane)
{
    while (!workers->closing && lane->free_slots > 0 && lane->waiting.head) {
        lane->free_slots--;
        g_thread_pool_push(workers->threads, g_queue_pop_head_link(&lane->waiting)->data, NULL);
    }
}

static void enqueue(Workers *workers, Work *work)
{
    if (work->state == WORK_TIMED) {
        g_sequence_remove(work->timer);
    }
    work->state = WORK_QUEUED;
    work->link.data = work;
    g_queue_push_tail_link(&work->lane->waiting, &work->link);
    fill_slots(workers, work->lane);
}

static int compare_due(const void *first, const void *second, G_GNUC_UNUSED void *unused)
{
    gint64 difference = ((const Work *)first)->due_us - ((const Work *)second)->due_us;
    return COMPARE(difference, 0);
}

static void reschedule(Workers *workers, Work *work, GTimeSpan delay)
{
    if (delay == WORK_FINISHED) {
        work->state = WORK_OVER;
    } else if (delay == 0 || work->state == WORK_RUNNING_WOKEN) {
        enqueue(workers, work);
    } else if (delay == WORK_SLEEP) {
        work->state = WORK_IDLE;
    } else {
        work->state = WORK_TIMED;
        work->due_us = g_get_monotonic_time() + delay;
        work->timer = g_sequence_insert_sorted(workers->timers, work, compare_due, NULL);
        if (g_sequence_iter_is_begin(work->timer)) {
            g_cond_signal(&workers->timers_changed);
        }
    }
}

static void run_step(void *item, void *context)
{
    Work *work = item;
    Workers *workers = context;
    g_mutex_lock(&workers->lock);
    work->state = WORK_RUNNING;
    Lane *lane = work->lane;
    g_mutex_unlock(&workers->lock);

    bool is_open = !workers->is_open || workers->is_open(workers->gate);
    GTimeSpan delay = is_open ? work->step(work->context) : GATE_DELAY;

    g_mutex_lock(&workers->lock);
    lane->free_slots++;
    reschedule(workers, work, delay);
    fill_slots(workers, lane);
    g_mutex_unlock(&workers->lock);
    if (delay == WORK_FINISHED) {
        work->finished(work->context);
    }
}

static void *run_clock(void *context)
{
    Workers *workers = context;
    g_mutex_lock(&workers->lock);
    while (!workers->closing) {
        if (g_sequence_is_empty(workers->timers)) {
            g_cond_wait(&workers->timers_changed, &workers->lock);
            continue;
        }
        Work *next = g_sequence_get(g_sequence_get_begin_iter(workers->timers));
        if (next->due_us <= g_get_monotonic_time()) {
            enqueue(workers, next);
        } else {
            g_cond_wait_until(&workers->timers_changed, &workers->lock, next->due_us);
        }
    }
    g_mutex_unlock(&workers->lock);
    return NULL;
}

Workers *workers_new(void)
{
    Workers *workers = g_new0(Workers, 1);
    g_mutex_init(&workers->lock);
    g_cond_init(&workers->timers_changed);
    workers->timers = g_sequence_new(NULL);
    workers->threads = g_thread_pool_new(run_step, workers, -1, FALSE, NULL);
    workers->clock = g_thread_new("libvirt-clock", run_clock, workers);
    return workers;
}

void workers_set_gate(Workers *workers, bool (*is_open)(void *context), void *context)
{
    workers->is_open = is_open;
    workers->gate = context;
}

void workers_wake(Workers *workers, Work *work)
{
    g_mutex_lock(&workers->lock);
    if (work->state == WORK_IDLE || work->state == WORK_TIMED) {
        enqueue(workers, work);
    } else if (work->state == WORK_RUNNING) {
        work->state = WORK_RUNNING_WOKEN;
    }
    g_mutex_unlock(&workers->lock);
}

void workers_free(Workers *workers)
{
    g_mutex_lock(&workers->lock);
    workers->closing = true;
    g_cond_signal(&workers->timers_changed);
    g_mutex_unlock(&workers->lock);
    g_thread_join(workers->clock);
    g_thread_pool_free(workers->threads, TRUE, TRUE);
    g_sequence_free(workers->timers);
    g_cond_clear(&workers->timers_changed);
    g_mutex_clear(&workers->lock);
    g_free(workers);
}
