#include "controller/scheduler/demand.h"

#include "controller/scheduler/demand_staging.h"
#include "models/admission.h"
#include "models/model_runtimes.h"
#include "models/requirements.h"
#include "models/sharing.h"
#include "models/slurm.h"

typedef struct {
    const ServerModel *model;
    double ratio;
} ModelRatio;

static void keep_ratios(Demand *demand, const Fleet *fleet, const JobSpec *spec, size_t offset)
{
    demand->ratios_offset = (int)offset;
    ModelRatio *ratios = G_STRUCT_MEMBER_P(demand, offset);
    for (int i = 0; i < fleet->model_count; i++) {
        ratios[i] = (ModelRatio){&fleet->models[i], model_runtime_ratio(spec, &fleet->models[i])};
    }
}

static double ratio_on(const Demand *demand, const ServerModel *model)
{
    const ModelRatio *ratios = G_STRUCT_MEMBER_P(demand, demand->ratios_offset);
    return demand->ratios_offset ? ratios[model - ratios->model].ratio : 1;
}

Demand *demand_new(const Fleet *fleet, int64_t id, const JobSpec *spec, Time submitted)
{
    /* Tables that few jobs have follow in the same block, so a copy of it is whole. */
    size_t head_size = sizeof(Demand) + (fleet->pool_count + 1) / 2 * 2 * sizeof(int);
    size_t ratios_size = spec->runtime_s_by_model ? fleet->model_count * sizeof(ModelRatio) : 0;
    Demand *demand =
        g_atomic_rc_box_alloc(demand_staging_size(fleet, spec, head_size + ratios_size));
    *demand = (Demand){
        .id = id,
        .tasks = spec->tasks,
        .cores_per_task = spec->cores_per_task,
        .cores = (int)MIN((int64_t)spec->tasks * spec->cores_per_task, G_MAXINT),
        .runtime_s = spec->runtime_s,
        .cpu_bound = spec->cpu_bound,
        .efficiency = 1,
        .release = job_spec_release(spec, submitted),
        .deadline = spec->deadline,
        .project = sharing_find_project(fleet_sharing(fleet), spec->project),
        .interactive = spec->interactive,
        .deadline_is_own = spec->deadline != TIME_NEVER,
    };
    if (ratios_size > 0) {
        keep_ratios(demand, fleet, spec, head_size);
    }
    demand_staging_estimate(demand, fleet, spec, NULL);
    if (spec->deadline == TIME_NEVER && fleet->policy.default_slack_s > 0) {
        demand->deadline =
            demand->release + duration_ceil_s(spec->runtime_s) + fleet->policy.default_slack_s;
    }
    bool has_image = fleet->use == FLEET_SIMULATED || fleet_find_image(fleet, spec->image);
    for (int index = 0; index < fleet->pool_count; index++) {
        const Pool *pool = &fleet->pools[index];
        if (!has_image || !admission_allows_site(fleet, pool->site, spec)) {
            demand->task_memory_mib[index] = NOT_ALLOWED;
        } else if (pool_is_slurm(pool) && slurm_lack(pool, spec) != LACK_NONE) {
            demand->task_memory_mib[index] = LACKING - (int)slurm_lack(pool, spec);
        } else if (!admission_fits_pool(fleet, pool, spec, NULL)) {
            demand->task_memory_mib[index] =
                requirements_met(spec->data, pool->model, NULL) ? TOO_LARGE : UNSUITED;
        } else {
            demand->task_memory_mib[index] = admission_task_memory_mib(fleet, pool, spec);
        }
    }
    return demand;
}

Demand *demand_copy(const Demand *demand)
{
    return g_atomic_rc_box_dup(g_atomic_rc_box_get_size((void *)demand), (Demand *)demand);
}

Demand *demand_ref(Demand *demand)
{
    return g_atomic_rc_box_acquire(demand);
}

void demand_unref(Demand *demand)
{
    g_atomic_rc_box_release(demand);
}

bool demand_is_restricted(const Demand *demand, const Fleet *fleet)
{
    for (int pool = 0; pool < fleet->pool_count; pool++) {
        if (demand->task_memory_mib[pool] == NOT_ALLOWED) {
            return true;
        }
    }
    return false;
}

bool demand_is_late(const Demand *demand, Time end)
{
    return demand->deadline_is_own && end > demand->deadline;
}

bool demand_accepts(const Demand *demand, const Fleet *fleet, const Placement *placement,
                    int lowest_frequency)
{
    const Pool *pool = &fleet->pools[placement->pool];
    const Numbers *frequencies_ghz = &pool->model->frequencies_ghz;
    for (int i = lowest_frequency; i < frequencies_ghz->count; i++) {
        if (frequencies_ghz->values[i] == placement->frequency_ghz) {
            return demand_may_use(demand, placement->pool) &&
                   placement->end - placement->start ==
                       demand_duration_s(demand, pool, placement->frequency_ghz);
        }
    }
    return false;
}

Time demand_duration_s(const Demand *demand, const Pool *pool, double frequency_ghz)
{
    double stretch = ratio_on(demand, pool->model) *
                     server_stretch(pool->model, frequency_ghz, demand->cpu_bound);
    return MAX(1, pool_overhead_s(pool) + demand_staging_s(demand, pool->site) +
                      duration_ceil_s(demand->runtime_s * stretch));
}

double demand_footprint(const Demand *demand, const Fleet *fleet, int pool)
{
    const ServerModel *model = fleet->pools[pool].model;
    if (demand->task_memory_mib[pool] <= 0) {
        return demand->cores;
    }
    double memory_share = (double)demand->task_memory_mib[pool] / server_memory_mib(model);
    return MAX(demand->cores, demand->tasks * memory_share * model->cores);
}

Time demand_slack_s(const Demand *demand, Time from)
{
    return demand->deadline == TIME_NEVER ? -1 : demand->deadline - from - (Time)demand->runtime_s;
}

bool demand_has_hope(const Demand *demand, Time now)
{
    return demand_slack_s(demand, MAX(now, demand->release)) >= 0;
}
