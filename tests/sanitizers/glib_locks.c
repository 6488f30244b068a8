/* GLib builds its locks on futexes, which ThreadSanitizer cannot see. In that build the linker
 * sends our calls through these wrappers, which declare the order that GLib guarantees and no more.
 * The names are the linker's and the sanitizer's. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
#include <glib.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

/* For the nodes that a queue allocates and frees under a lock of its own. */
#define UNWATCHED(statement)                                                                       \
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);                                                 \
    statement;                                                                                     \
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__)

/* The first error makes GLib set up a lock, which it publishes by an atomic of its own. */
__attribute__((constructor)) static void set_up_errors(void)
{
    g_error_free(g_error_new_literal(G_FILE_ERROR, 0, ""));
}

WRAP(void, g_mutex_lock, GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAP(void, g_mutex_unlock, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, GCond *condition, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

WRAP(gboolean, g_cond_wait_until, GCond *condition, GMutex *mutex, gint64 end_us)
{
    __tsan_release(mutex);
    gboolean is_signalled = __real_g_cond_wait_until(condition, mutex, end_us);
    __tsan_acquire(mutex);
    return is_signalled;
}

WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item)
{
    __tsan_release(queue);
    UNWATCHED(__real_g_async_queue_push(queue, item));
}

WRAP(void, g_async_queue_push_front, GAsyncQueue *queue, void *item)
{
    __tsan_release(queue);
    UNWATCHED(__real_g_async_queue_push_front(queue, item));
}

static void *received(GAsyncQueue *queue, void *item)
{
    if (item) {
        __tsan_acquire(queue);
    }
    return item;
}

WRAP(void *, g_async_queue_pop, GAsyncQueue *queue)
{
    return received(queue, __real_g_async_queue_pop(queue));
}

WRAP(void *, g_async_queue_try_pop, GAsyncQueue *queue)
{
    return received(queue, __real_g_async_queue_try_pop(queue));
}

WRAP(void *, g_async_queue_timeout_pop, GAsyncQueue *queue, guint64 timeout_us)
{
    return received(queue, __real_g_async_queue_timeout_pop(queue, timeout_us));
}

typedef struct {
    GFunc run;
    void *context;
} Errand;

static void run_errand(void *item, void *context)
{
    __tsan_acquire(item);
    Errand *errand = context;
    errand->run(item, errand->context);
    __tsan_release(errand);
}

WRAP(GThreadPool *, g_thread_pool_new, GFunc run, void *context, int thread_limit,
     gboolean is_exclusive, GError **error)
{
    Errand *errand = g_memdup2(&(Errand){run, context}, sizeof *errand);
    UNWATCHED(GThreadPool *pool =
                  __real_g_thread_pool_new(run_errand, errand, thread_limit, is_exclusive, error));
    return pool;
}

WRAP(gboolean, g_thread_pool_push, GThreadPool *pool, void *item, GError **error)
{
    __tsan_release(item);
    UNWATCHED(gboolean is_pushed = __real_g_thread_pool_push(pool, item, error));
    return is_pushed;
}

WRAP(void, g_thread_pool_free, GThreadPool *pool, gboolean drops_waiting, gboolean waits)
{
    g_assert(waits);
    UNWATCHED(g_autofree Errand *errand = pool->user_data);
    UNWATCHED(__real_g_thread_pool_free(pool, drops_waiting, waits));
    __tsan_acquire(errand);
}

/* Allocated with the thread, since ThreadSanitizer cannot follow how glibc frees a module's. */
static _Thread_local GDestroyNotify pending_clear __attribute__((tls_model("initial-exec")));

/* Only the last holder comes after all the others. */
static void clear_box(void *box)
{
    __tsan_acquire(box);
    if (pending_clear) {
        pending_clear(box);
    }
}

WRAP(void, g_atomic_rc_box_release_full, void *box, GDestroyNotify clear)
{
    __tsan_release(box);
    pending_clear = clear;
    __real_g_atomic_rc_box_release_full(box, clear_box);
}

WRAP(void, g_atomic_rc_box_release, void *box)
{
    __wrap_g_atomic_rc_box_release_full(box, NULL);
}

/* It takes no function to call before it frees, so each holder is put after those before it. */
WRAP(void, g_array_unref, GArray *array)
{
    __tsan_release(array);
    __tsan_acquire(array);
    __real_g_array_unref(array);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
