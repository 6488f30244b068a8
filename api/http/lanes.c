#include "api/http/lanes.h"

#include "api/http/access.h"
#include "api/http/auditor.h"
#include "api/http/fair_queue.h"
#include "api/http/handlers.h"

#define GROUP_LIMIT 256

typedef bool (*GroupStep)(Request *const *requests, size_t count, GError **error);

static const struct {
    int threads;
    int threads_per_handler;
    GroupStep group_step; /* runs first, once for all that are waiting; may reply */
    gulong gather_us;     /* for more to come, where a commit each would cost too much */
} designs[LANE_COUNT] = {
    [LANE_SUBMIT] = {1, 1, .group_step = commit_jobs},
    [LANE_REPORT] = {1, 1, commit_reports, 20 * G_TIME_SPAN_MILLISECOND},
    [LANE_QUICK] = {4, .threads_per_handler = 3},
    [LANE_SLOW] = {5, .threads_per_handler = 2},
    [LANE_ASK] = {2, .threads_per_handler = 2},
};

typedef struct {
    Lane lane;
    FairQueue *queue; /* Request, by handler */
    Database *database;
    GThread *thread;
} Worker;

struct Lanes {
    FairQueue *queues[LANE_COUNT];
    GPtrArray *workers;
    GMutex mutex;
    bool draining;
};

static void serve_group(const Worker *worker, Request *const *requests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        requests[i]->database = worker->database;
    }
    GroupStep step = designs[worker->lane].group_step;
    g_autoptr(GError) shared_error = NULL;
    bool ready = database_connect(worker->database, &shared_error) &&
                 (!step || step(requests, count, &shared_error));
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        if (!requests[i]->response && (!ready || !access_check_stored(requests[i], &error) ||
                                       !requests[i]->route.handle(requests[i], &error))) {
            reply_error(requests[i], ready ? error : shared_error);
        }
        auditor_note(requests[i]->auditor, requests[i]);
    }
    for (size_t i = 0; i < count; i++) {
        MHD_resume_connection(requests[i]->connection);
    }
}

static void *work(void *context)
{
    const Worker *worker = context;
    size_t limit = designs[worker->lane].group_step ? GROUP_LIMIT : 1;
    gulong gather_us = designs[worker->lane].gather_us;
    while (true) {
        if (gather_us && fair_queue_await(worker->queue) < GROUP_LIMIT) {
            g_usleep(gather_us);
        }
        Request *group[GROUP_LIMIT];
        const void *handler;
        size_t count = fair_queue_take(worker->queue, (void **)group, limit, &handler);
        if (count == 0) {
            return NULL;
        }
        serve_group(worker, group, count);
        fair_queue_finish(worker->queue, handler);
    }
}

static void worker_free(void *element)
{
    Worker *worker = element;
    g_thread_join(worker->thread);
    database_free(worker->database);
    g_free(worker);
}

Lanes *lanes_new(const char *database_url)
{
    Lanes *lanes = g_new0(Lanes, 1);
    g_mutex_init(&lanes->mutex);
    lanes->workers = g_ptr_array_new_with_free_func(worker_free);
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        lanes->queues[lane] = fair_queue_new(designs[lane].threads_per_handler);
        for (int i = 0; i < designs[lane].threads; i++) {
            Worker *worker = g_new(Worker, 1);
            *worker = (Worker){lane, lanes->queues[lane], database_new(database_url), NULL};
            worker->thread = g_thread_new("api", work, worker);
            g_ptr_array_add(lanes->workers, worker);
        }
    }
    return lanes;
}

bool lanes_enqueue(Lanes *lanes, Request *request)
{
    g_mutex_lock(&lanes->mutex);
    bool accepted = !lanes->draining;
    if (accepted) {
        MHD_suspend_connection(request->connection);
        fair_queue_push(lanes->queues[request->route.lane], request->route.handle, request);
    }
    g_mutex_unlock(&lanes->mutex);
    return accepted;
}

void lanes_drain(Lanes *lanes)
{
    g_mutex_lock(&lanes->mutex);
    lanes->draining = true;
    g_mutex_unlock(&lanes->mutex);
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        fair_queue_close(lanes->queues[lane]);
    }
    g_ptr_array_set_size(lanes->workers, 0);
}

void lanes_free(Lanes *lanes)
{
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        fair_queue_free(lanes->queues[lane]);
    }
    g_ptr_array_unref(lanes->workers);
    g_mutex_clear(&lanes->mutex);
    g_free(lanes);
}
