#include "controller/simulator/measures.h"

#include <math.h>

/* Shorter jobs count as this long in a slowdown, which they would otherwise dominate. */
#define SLOWDOWN_BOUND_S 10

struct Measures {
    const Fleet *fleet;
    Time start;
    int jobs;
    double cores;
    double makespan_s;
    double completion_s;
    double completion_core_s;
    double flow_s;
    double slowdown;
    double tardiness_s;
    double longest_wait_s;
    double busy_core_s[]; /* by pool */
};

Measures *measures_new(const Fleet *fleet, Time start)
{
    Measures *measures = g_malloc0(sizeof(Measures) + fleet->pool_count * sizeof(double));
    measures->fleet = fleet;
    measures->start = start;
    return measures;
}

void measures_free(Measures *measures)
{
    g_free(measures);
}

void measures_add(Measures *measures, const Job *job)
{
    const Attempt *attempt = &job->attempt;
    if (attempt->started == TIME_NEVER || job->placement.pool == NO_INDEX) {
        return;
    }
    double cores = (double)job->spec.tasks * job->spec.cores_per_task;
    double completion_s = (double)(attempt->exited - measures->start);
    double flow_s = (double)(attempt->exited - job->submitted);
    double run_s = (double)(attempt->exited - attempt->started);
    measures->jobs++;
    measures->cores += cores;
    measures->makespan_s = MAX(measures->makespan_s, completion_s);
    measures->completion_s += completion_s;
    measures->completion_core_s += cores * completion_s;
    measures->flow_s += flow_s;
    measures->slowdown += MAX(1, flow_s / MAX(run_s, SLOWDOWN_BOUND_S));
    measures->tardiness_s += (double)MAX(0, attempt->exited - job->spec.deadline);
    measures->longest_wait_s = MAX(measures->longest_wait_s, flow_s - run_s);
    measures->busy_core_s[job->placement.pool] += cores * run_s;
}

/* How far the busiest pool's load per core lies above the fleet's. */
static double load_imbalance(const Measures *measures)
{
    const Fleet *fleet = measures->fleet;
    double busiest_s = 0;
    double total_core_s = 0;
    double total_cores = 0;
    for (int pool = 0; pool < fleet->pool_count; pool++) {
        double cores = (double)fleet->pools[pool].host_count * fleet->pools[pool].model->cores;
        busiest_s = MAX(busiest_s, measures->busy_core_s[pool] / cores);
        total_core_s += measures->busy_core_s[pool];
        total_cores += cores;
    }
    return busiest_s / (total_core_s / total_cores) - 1;
}

json_t *measures_to_json(const Measures *measures)
{
    double jobs = measures->jobs;
    const struct {
        const char *name;
        double value;
    } rows[] = {
        {"makespan_s", measures->makespan_s},
        {"mean_completion_s", measures->completion_s / jobs},
        {"weighted_completion_s", measures->completion_core_s / measures->cores},
        {"mean_flow_s", measures->flow_s / jobs},
        {"max_wait_s", measures->longest_wait_s},
        {"mean_bounded_slowdown", measures->slowdown / jobs},
        {"mean_tardiness_s", measures->tardiness_s / jobs},
        {"load_imbalance", load_imbalance(measures)},
    };
    json_t *json = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        json_object_set_new(json, rows[i].name, number_to_json(jobs > 0 ? rows[i].value : NAN));
    }
    return json;
}
