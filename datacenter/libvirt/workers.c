#include "datacenter/libvirt/workers.h"

#include "models/compare.h"

#define GATE_DELAY (50 * G_TIME_SPAN_MILLISECOND)

#define SPARE_THREADS 8

/* The works whose lanes have given them a slot. */
typedef struct {
    GQueue ready;
    GQueue young; /* running, oldest first */
    guint young_limit;
    gint64 last_finish_us;
} Pace;

struct Workers {
    GMutex lock; /* also guards every lane, and the private members of every work */
    GCond timers_changed;
    GSequence *timers; /* Work, by due_us */
    Pace paces[2];     /* by Lane.is_routine */
    gint64 alarm_us;   /* when the clock will look next */
    GThread *clock;
    GThreadPool *threads;
    int running_steps;
    bool closing;
    bool (*is_open)(void *context);
    void *gate;
};

struct Bell {
    Workers *workers; /* a reference */
    Work *work;
};

static void set_alarm(Workers *workers, gint64 due_us)
{
    if (due_us < workers->alarm_us) {
        workers->alarm_us = due_us;
        g_cond_signal(&workers->timers_changed);
    }
}

static void end_youth(Pace *pace, Work *work)
{
    if (work->is_young) {
        work->is_young = false;
        g_queue_unlink(&pace->young, &work->link);
    }
}

static void begin_steps(Workers *workers, Pace *pace)
{
    gint64 now_us = g_get_monotonic_time();
    while (!workers->closing && pace->ready.head) {
        if (pace->young.length == pace->young_limit) {
            Work *oldest = pace->young.head->data;
            gint64 old_us = MIN(oldest->begun_us + STEP_YOUTH,
                                MAX(oldest->begun_us, pace->last_finish_us) + STANDSTILL);
            if (now_us < old_us) {
                set_alarm(workers, old_us);
                return;
            }
            end_youth(pace, oldest);
        }
        Work *work = g_queue_pop_head_link(&pace->ready)->data;
        work->is_young = true;
        work->begun_us = now_us;
        g_queue_push_tail_link(&pace->young, &work->link);
        /* Unbounded, the pool starts a thread for each push until those started get to run. */
        g_thread_pool_set_max_threads(workers->threads, ++workers->running_steps + SPARE_THREADS,
                                      NULL);
        g_thread_pool_push(workers->threads, work, NULL);
    }
}

static void fill_slots(Workers *workers, Lane *lane)
{
    Pace *pace = &workers->paces[lane->is_routine];
    while (lane->free_slots > 0 && lane->waiting.head) {
        lane->free_slots--;
        g_queue_push_tail_link(&pace->ready, g_queue_pop_head_link(&lane->waiting));
    }
    begin_steps(workers, pace);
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
        set_alarm(workers, work->due_us);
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
    Pace *pace = &workers->paces[lane->is_routine];
    end_youth(pace, work);
    pace->last_finish_us = g_get_monotonic_time();
    workers->running_steps--;
    lane->free_slots++;
    reschedule(workers, work, delay);
    fill_slots(workers, lane);
    g_mutex_unlock(&workers->lock);
    if (delay == WORK_FINISHED) {
        work->finished(work->context);
    }
}

static void enqueue_due(Workers *workers)
{
    while (!g_sequence_is_empty(workers->timers)) {
        Work *next = g_sequence_get(g_sequence_get_begin_iter(workers->timers));
        if (next->due_us > g_get_monotonic_time()) {
            set_alarm(workers, next->due_us);
            return;
        }
        enqueue(workers, next);
    }
}

static void *run_clock(void *context)
{
    Workers *workers = context;
    g_mutex_lock(&workers->lock);
    while (!workers->closing) {
        workers->alarm_us = g_get_monotonic_time() + G_TIME_SPAN_HOUR;
        enqueue_due(workers);
        for (size_t i = 0; i < G_N_ELEMENTS(workers->paces); i++) {
            begin_steps(workers, &workers->paces[i]);
        }
        g_cond_wait_until(&workers->timers_changed, &workers->lock, workers->alarm_us);
    }
    g_mutex_unlock(&workers->lock);
    return NULL;
}

Workers *workers_new(void)
{
    Workers *workers = g_atomic_rc_box_new0(Workers);
    g_mutex_init(&workers->lock);
    g_cond_init(&workers->timers_changed);
    workers->paces[false].young_limit = YOUNG_ORDER_LIMIT;
    workers->paces[true].young_limit = YOUNG_ROUTINE_LIMIT;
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
    LOCK_UNTIL_RETURN(&workers->lock);
    if (workers->closing) {
        return;
    }
    if (work->state == WORK_IDLE || work->state == WORK_TIMED) {
        enqueue(workers, work);
    } else if (work->state == WORK_RUNNING) {
        work->state = WORK_RUNNING_WOKEN;
    }
}

static void workers_clear(void *data)
{
    Workers *workers = data;
    g_sequence_free(workers->timers);
    g_cond_clear(&workers->timers_changed);
    g_mutex_clear(&workers->lock);
}

void workers_free(Workers *workers)
{
    g_mutex_lock(&workers->lock);
    workers->closing = true;
    g_cond_signal(&workers->timers_changed);
    g_mutex_unlock(&workers->lock);
    g_thread_join(workers->clock);
    g_thread_pool_free(workers->threads, TRUE, TRUE);
    g_atomic_rc_box_release_full(workers, workers_clear);
}

Bell *bell_new(Workers *workers, Work *work)
{
    Bell *bell = g_atomic_rc_box_new(Bell);
    *bell = (Bell){g_atomic_rc_box_acquire(workers), work};
    return bell;
}

Bell *bell_ref(Bell *bell)
{
    return g_atomic_rc_box_acquire(bell);
}

static void bell_clear(void *bell)
{
    g_atomic_rc_box_release_full(((Bell *)bell)->workers, workers_clear);
}

void bell_unref(void *bell)
{
    g_atomic_rc_box_release_full(bell, bell_clear);
}

void bell_ring(const Bell *bell)
{
    workers_wake(bell->workers, bell->work);
}
