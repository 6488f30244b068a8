#include "controller/simulator/study.h"

#include "controller/simulator/bound.h"

#define PROGRESS_INTERVAL_US (G_USEC_PER_SEC / 5)

typedef struct {
    GAsyncQueue *finished;
    int steps_done;
} Study;

void trial_free(void *data)
{
    Trial *trial = data;
    simulation_free(trial->result);
    workload_free(trial->workload);
    vm_workload_free(trial->vms);
    fleet_free(trial->fleet);
    g_clear_error(&trial->error);
    g_free(trial->label);
    g_free(trial);
}

static void run_trial(void *data, void *context)
{
    Trial *trial = data;
    Study *study = context;
    trial->result =
        simulate(trial->fleet, trial->workload, trial->vms, &study->steps_done, &trial->error);
    if (trial->result && trial->wants_bound) {
        trial->bound = bound_objective(trial->fleet, trial->result->runs);
    }
    g_async_queue_push(study->finished, trial);
}

bool study_run(GPtrArray *trials, void (*progress)(double done), GError **error)
{
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    Study study = {.finished = finished};
    GThreadPool *workers =
        g_thread_pool_new(run_trial, &study, (int)g_get_num_processors(), FALSE, NULL);
    double steps = 0;
    for (guint i = 0; i < trials->len; i++) {
        const Trial *trial = trials->pdata[i];
        steps += trial->workload->jobs->len + (trial->vms ? trial->vms->sample_count : 0);
        g_thread_pool_push(workers, trials->pdata[i], NULL);
    }
    for (guint left = trials->len; left > 0;) {
        left -= g_async_queue_timeout_pop(finished, PROGRESS_INTERVAL_US) != NULL;
        if (progress) {
            progress(left ? g_atomic_int_get(&study.steps_done) / (steps + 1) : 1);
        }
    }
    g_thread_pool_free(workers, FALSE, TRUE);
    for (guint i = 0; i < trials->len; i++) {
        Trial *trial = trials->pdata[i];
        if (trial->error) {
            g_propagate_error(error, g_steal_pointer(&trial->error));
            return false;
        }
    }
    return true;
}
