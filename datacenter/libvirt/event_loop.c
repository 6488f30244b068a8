#include "datacenter/libvirt/event_loop.h"

#include <glib.h>
#include <libvirt/libvirt.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "datacenter/libvirt/workers.h"
#include "models/compare.h"

#define EVENTS_AT_ONCE 64
#define BELL_ID 0
#define NO_FD (-1)

/* A descriptor or a timer. It is freed by the loop's thread, so never during its callback. */
typedef struct {
    int id;
    int fd;
    uint32_t events; /* of epoll; none while it is not in the set */
    virEventHandleCallback on_ready;
    GTimeSpan period; /* negative while the timer is off */
    gint64 due_us;
    GSequenceIter *position;
    virEventTimeoutCallback on_time;
    void *context;
    virFreeCallback free_context;
} Watch;

/* libvirt gives its event functions no context. */
static struct {
    int epoll;
    int bell;
    GMutex lock; /* guards what follows, and is never held during a callback */
    int last_id;
    GHashTable *watches; /* by id */
    GSequence *timers;   /* those that are on, by due_us */
    GSList *removed;
} loop;

static const struct {
    int libvirt;
    uint32_t epoll;
} event_bits[] = {
    {VIR_EVENT_HANDLE_READABLE, EPOLLIN},
    {VIR_EVENT_HANDLE_WRITABLE, EPOLLOUT},
    {VIR_EVENT_HANDLE_ERROR, EPOLLERR},
    {VIR_EVENT_HANDLE_HANGUP, EPOLLHUP},
};

static Watch *find(int id)
{
    return g_hash_table_lookup(loop.watches, GINT_TO_POINTER(id));
}

static Watch *enlist(const Watch *model)
{
    Watch *watch = g_memdup2(model, sizeof *model);
    do {
        loop.last_id = loop.last_id % G_MAXINT + 1;
    } while (find(loop.last_id));
    watch->id = loop.last_id;
    g_hash_table_insert(loop.watches, GINT_TO_POINTER(watch->id), watch);
    return watch;
}

static void set_events(Watch *watch, int events)
{
    struct epoll_event wanted = {.data.u32 = watch->id};
    for (size_t i = 0; i < G_N_ELEMENTS(event_bits); i++) {
        wanted.events |= events & event_bits[i].libvirt ? event_bits[i].epoll : 0;
    }
    if (wanted.events != watch->events) {
        int change = watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
        epoll_ctl(loop.epoll, wanted.events ? change : EPOLL_CTL_DEL, watch->fd, &wanted);
        watch->events = wanted.events;
    }
}

static int compare_due(const void *first, const void *second, G_GNUC_UNUSED void *unused)
{
    return COMPARE(((const Watch *)first)->due_us, ((const Watch *)second)->due_us);
}

static void set_period(Watch *watch, GTimeSpan period)
{
    g_clear_pointer(&watch->position, g_sequence_remove);
    watch->period = period;
    if (period >= 0) {
        watch->due_us = g_get_monotonic_time() + period;
        watch->position = g_sequence_insert_sorted(loop.timers, watch, compare_due, NULL);
        if (g_sequence_iter_is_begin(watch->position)) {
            eventfd_write(loop.bell, 1);
        }
    }
}

static int add_handle(int fd, int events, virEventHandleCallback callback, void *context,
                      virFreeCallback free_context)
{
    LOCK_UNTIL_RETURN(&loop.lock);
    Watch *watch = enlist(
        &(Watch){.fd = fd, .on_ready = callback, .context = context, .free_context = free_context});
    set_events(watch, events);
    return watch->id;
}

static void update_handle(int id, int events)
{
    LOCK_UNTIL_RETURN(&loop.lock);
    Watch *watch = find(id);
    if (watch) {
        set_events(watch, events);
    }
}

static int add_timer(int period_ms, virEventTimeoutCallback callback, void *context,
                     virFreeCallback free_context)
{
    LOCK_UNTIL_RETURN(&loop.lock);
    Watch *watch = enlist(&(Watch){
        .fd = NO_FD, .on_time = callback, .context = context, .free_context = free_context});
    set_period(watch, period_ms * G_TIME_SPAN_MILLISECOND);
    return watch->id;
}

static void update_timer(int id, int period_ms)
{
    LOCK_UNTIL_RETURN(&loop.lock);
    Watch *watch = find(id);
    if (watch) {
        set_period(watch, period_ms * G_TIME_SPAN_MILLISECOND);
    }
}

static int remove_watch(int id)
{
    LOCK_UNTIL_RETURN(&loop.lock);
    Watch *watch = find(id);
    if (!watch) {
        return -1;
    }
    set_events(watch, 0);
    set_period(watch, -1);
    g_hash_table_remove(loop.watches, GINT_TO_POINTER(id));
    loop.removed = g_slist_prepend(loop.removed, watch);
    eventfd_write(loop.bell, 1);
    return 0;
}

static void watch_free(void *data)
{
    Watch *watch = data;
    if (watch->free_context) {
        watch->free_context(watch->context);
    }
    g_free(watch);
}

static void free_removed(void)
{
    g_mutex_lock(&loop.lock);
    GSList *removed = g_steal_pointer(&loop.removed);
    g_mutex_unlock(&loop.lock);
    g_slist_free_full(removed, watch_free);
}

static Watch *first_timer(void)
{
    return g_sequence_is_empty(loop.timers)
               ? NULL
               : g_sequence_get(g_sequence_get_begin_iter(loop.timers));
}

/* Returns the milliseconds until the next, or -1 if none is on. */
static int fire_timers(void)
{
    gint64 begun_us = g_get_monotonic_time();
    LOCK_UNTIL_RETURN(&loop.lock);
    Watch *timer;
    while ((timer = first_timer()) && timer->due_us < begun_us) {
        set_period(timer, timer->period);
        g_mutex_unlock(&loop.lock);
        timer->on_time(timer->id, timer->context);
        g_mutex_lock(&loop.lock);
    }
    GTimeSpan left = timer ? MAX(timer->due_us - g_get_monotonic_time(), 0) : 0;
    return timer ? (int)((left + G_TIME_SPAN_MILLISECOND - 1) / G_TIME_SPAN_MILLISECOND) : -1;
}

static void fire_handle(const struct epoll_event *event)
{
    g_mutex_lock(&loop.lock);
    const Watch *watch = find((int)event->data.u32);
    uint32_t ready = watch && watch->events ? watch->events | EPOLLERR | EPOLLHUP : 0;
    g_mutex_unlock(&loop.lock);
    int events = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(event_bits); i++) {
        events |= event->events & ready & event_bits[i].epoll ? event_bits[i].libvirt : 0;
    }
    if (watch && events) {
        watch->on_ready(watch->id, watch->fd, events, watch->context);
    }
}

static void *run(G_GNUC_UNUSED void *unused)
{
    while (true) {
        struct epoll_event events[EVENTS_AT_ONCE];
        int count = epoll_wait(loop.epoll, events, EVENTS_AT_ONCE, fire_timers());
        for (int i = 0; i < count; i++) {
            if (events[i].data.u32 == BELL_ID) {
                eventfd_read(loop.bell, &(eventfd_t){0});
            } else {
                fire_handle(&events[i]);
            }
        }
        free_removed();
    }
    return NULL;
}

void event_loop_start(void)
{
    loop.epoll = epoll_create1(EPOLL_CLOEXEC);
    loop.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct epoll_event ringing = {.events = EPOLLIN, .data.u32 = BELL_ID};
    if (epoll_ctl(loop.epoll, EPOLL_CTL_ADD, loop.bell, &ringing) != 0) {
        g_error("out of file descriptors");
    }
    loop.watches = g_hash_table_new(NULL, NULL);
    loop.timers = g_sequence_new(NULL);
    virEventRegisterImpl(add_handle, update_handle, remove_watch, add_timer, update_timer,
                         remove_watch);
    g_thread_unref(g_thread_new("libvirt-events", run, NULL));
}
