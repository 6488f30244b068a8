/* Runs blocking steps on threads that exist only while there is work. Each piece of work belongs
 * to a lane, which runs a few steps at a time, so a lane whose steps hang holds up no other.
 * Across lanes, only so many young steps run at once. So a burst needs few threads, and a
 * step that hangs gives up its place when it is no longer young. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "models/locking.h"

/* What a step returns in place of a delay. */
#define WORK_SLEEP (-1)    /* until it is woken */
#define WORK_FINISHED (-2) /* for good */

#define YOUNG_ORDER_LIMIT 512
#define YOUNG_ROUTINE_LIMIT 64
/* Youth ends early in a standstill. While other steps finish, more threads would only share the
 * same processors. */
#define STEP_YOUTH G_TIME_SPAN_SECOND
#define STANDSTILL (100 * G_TIME_SPAN_MILLISECOND)

typedef struct Workers Workers;
typedef struct Work Work;
typedef struct Bell Bell;

typedef struct {
    int free_slots;
    bool is_routine; /* limited apart, so that a burst of routine delays no order */
    GQueue waiting;
} Lane;

/* Its owner sets the first four members and zeroes the rest. Its steps never overlap. */
struct Work {
    Lane *lane;                       /* a step may change it for the next */
    GTimeSpan (*step)(void *context); /* returns the delay before the next step */
    void (*finished)(void *context);  /* after WORK_FINISHED; may free the work */
    void *context;

    enum {
        WORK_IDLE,
        WORK_TIMED,
        WORK_QUEUED,
        WORK_RUNNING,
        WORK_RUNNING_WOKEN,
        WORK_OVER,
    } state;
    gint64 due_us;
    gint64 begun_us;
    bool is_young;
    GSequenceIter *timer;
    GList link;
};

Workers *workers_new(void);

/* Before any work: no step begins while `is_open` says no. */
void workers_set_gate(Workers *workers, bool (*is_open)(void *context), void *context);

/* Has a step of `work` begin as soon as its lane allows, unless it has finished. */
void workers_wake(Workers *workers, Work *work);

/* Begins no more steps, and waits for those that run. */
void workers_free(Workers *workers);

/* Wakes a work from a callback or thread that may outlive it. After workers_free it is silent. */
Bell *bell_new(Workers *workers, Work *work);
Bell *bell_ref(Bell *bell);
void bell_unref(void *bell);
void bell_ring(const Bell *bell);
