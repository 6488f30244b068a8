#include "models/admission.h"

#include <math.h>

#include "models/model_runtimes.h"
#include "models/requirements.h"
#include "models/sharing.h"
#include "models/slurm.h"
#include "models/stores.h"

int admission_task_memory_mib(const Fleet *fleet, const Pool *pool, const JobSpec *spec)
{
    double memory_gib = spec->memory_gib;
    const Image *image =
        pool->driver == DRIVER_LIBVIRT ? fleet_find_image(fleet, spec->image) : NULL;
    if (image) {
        memory_gib = MAX(memory_gib, image->memory_gib);
    }
    return (int)(memory_gib * MIB_PER_GIB);
}

bool admission_allows_site(const Fleet *fleet, int site, const JobSpec *spec)
{
    return !spec->sites ||
           g_strv_contains((const char *const *)spec->sites, fleet->sites[site].name);
}

double admission_spare_power_w(const Fleet *fleet, int site_index)
{
    const Site *site = &fleet->sites[site_index];
    double idle_w = 0;
    /* Sleeping hosts count as awake, since any of them may be woken for a single core. */
    for (int i = 0; i < site->pool_count; i++) {
        const Pool *pool = &fleet->pools[site->first_pool + i];
        idle_w += pool->host_count * server_idle_w(pool->model);
    }
    CoolingBound bound = cooling_bound(site->cooling);
    return site->power_cap_w - bound.fixed_w - idle_w * bound.pue;
}

double admission_core_power_w(const Fleet *fleet, const Pool *pool, double frequency_ghz)
{
    const ServerModel *model = pool->model;
    double steepest_w = 0;
    for (int point = 1; point < model->power_w.count; point++) {
        double load = (double)point / (model->power_w.count - 1);
        steepest_w = MAX(steepest_w, (model->power_w.values[point] - server_idle_w(model)) / load);
    }
    return steepest_w / model->cores * server_dvfs_ratio(model, frequency_ghz) *
           cooling_bound(fleet->sites[pool->site].cooling).pue;
}

double admission_core_heat_w(const Pool *pool, double frequency_ghz)
{
    return pool_core_power_w(pool, frequency_ghz) - pool_core_awake_w(pool);
}

/* The most that a host draws beyond its busy cores' even share of its full load. */
static double base_heat_w(const ServerModel *model)
{
    double span_w = server_power_w(model, 1) - server_idle_w(model);
    double base_w = server_idle_w(model);
    for (int point = 1; point < model->power_w.count; point++) {
        base_w =
            MAX(base_w, model->power_w.values[point] - span_w * point / (model->power_w.count - 1));
    }
    return base_w;
}

double admission_heat_room_w(const Fleet *fleet, int site_index, double capacity_w)
{
    const Site *site = &fleet->sites[site_index];
    double base_w = 0;
    double peak_w = 0;
    for (int i = 0; i < site->pool_count; i++) {
        const Pool *pool = &fleet->pools[site->first_pool + i];
        base_w += pool->host_count * base_heat_w(pool->model);
        peak_w += pool->host_count * server_power_w(pool->model, 1);
    }
    return ceil(capacity_w) >= peak_w ? INFINITY : capacity_w - base_w;
}

static bool fits_plant(const Fleet *fleet, const Pool *pool, int cores, double frequency_ghz)
{
    const Plant *plant = cooling_plant(fleet->sites[pool->site].cooling);
    return !plant || ceil(cores * admission_core_heat_w(pool, frequency_ghz)) <=
                         floor(admission_heat_room_w(fleet, pool->site, plant->rated_it_w));
}

bool admission_fits_power_cap(const Fleet *fleet, const Pool *pool, int cores, double frequency_ghz)
{
    return fits_plant(fleet, pool, cores, frequency_ghz) &&
           (isinf(fleet->sites[pool->site].power_cap_w) ||
            ceil(cores * admission_core_power_w(fleet, pool, frequency_ghz)) <=
                floor(admission_spare_power_w(fleet, pool->site)));
}

static bool check_power_cap(const Fleet *fleet, const Pool *pool, int cores, GError **error)
{
    double lowest_ghz = pool->model->frequencies_ghz.values[pool_lowest_frequency(pool)];
    if (!fits_plant(fleet, pool, cores, lowest_ghz)) {
        return fail_field(error, "", "tasks",
                          "the job needs more than the rated_it_w of the plant at %s can cool",
                          fleet->sites[pool->site].name);
    }
    return admission_fits_power_cap(fleet, pool, cores, lowest_ghz) ||
           fail_field(error, "", "tasks",
                      "the job needs %.0f W, and the power cap of %s leaves %.0f W above idle",
                      ceil(cores * admission_core_power_w(fleet, pool, lowest_ghz)),
                      fleet->sites[pool->site].name,
                      floor(admission_spare_power_w(fleet, pool->site)));
}

bool admission_fits_pool(const Fleet *fleet, const Pool *pool, const JobSpec *spec, GError **error)
{
    const ServerModel *model = pool->model;
    const char *site = fleet->sites[pool->site].name;
    if (!admission_allows_site(fleet, pool->site, spec)) {
        return error && fail_field(error, "", "sites", "%s is not among the allowed sites", site);
    }
    if (spec->data && !requirements_met(spec->data, model, error)) {
        return false;
    }
    if (pool_is_slurm(pool) && !slurm_admits(fleet, pool, spec, error)) {
        return false;
    }
    if (spec->cores_per_task > model->cores) {
        return fail_field(error, "", "cores_per_task",
                          "a task needs %d cores, and the %s hosts at %s have %d",
                          spec->cores_per_task, model->name, site, model->cores);
    }
    int memory_mib = admission_task_memory_mib(fleet, pool, spec);
    int host_memory_mib = server_memory_mib(model);
    if (memory_mib > host_memory_mib) {
        return fail_field(error, "", "memory_gib",
                          "a task needs %g GiB, and the %s hosts at %s have %g",
                          (double)memory_mib / MIB_PER_GIB, model->name, site, model->memory_gib);
    }
    if (spec->tasks > BRIDGED_TASK_LIMIT && fleet->sites[pool->site].job_bridge) {
        return fail_field(error, "", "tasks", "a job's network at %s has addresses for %d tasks",
                          site, BRIDGED_TASK_LIMIT);
    }
    int per_host = model->cores / spec->cores_per_task;
    if (memory_mib > 0) {
        per_host = MIN(per_host, host_memory_mib / memory_mib);
    }
    if (spec->tasks > per_host * pool->host_count) {
        return fail_field(error, "", "tasks",
                          "the job has %d tasks, and the %s hosts at %s hold %d of that size",
                          spec->tasks, model->name, site, per_host * pool->host_count);
    }
    return check_power_cap(fleet, pool, spec->tasks * spec->cores_per_task, error);
}

static bool check_names(const Fleet *fleet, const JobSpec *spec, GError **error)
{
    for (char **site = spec->sites; site && *site; site++) {
        if (fleet_find_site(fleet, *site) == NO_INDEX) {
            return fail_field(error, "", "sites", "no site is named \"%s\"", *site);
        }
    }
    if (spec->home_site && fleet_find_site(fleet, spec->home_site) == NO_INDEX) {
        return fail_field(error, "", "home_site", "no site is named \"%s\"", spec->home_site);
    }
    if (fleet->use == FLEET_SERVED && !fleet_find_image(fleet, spec->image)) {
        return fail_field(error, "", "image", "no image is named \"%s\"", spec->image);
    }
    return !spec->data ||
           (requirements_check(spec->data, fleet, error) && stores_admit(fleet, spec, error));
}

static int pool_cores(const Pool *pool)
{
    return pool->host_count * pool->model->cores;
}

bool admission_check(const Fleet *fleet, const JobSpec *spec, GError **error)
{
    if (!check_names(fleet, spec, error) || !sharing_admits(fleet, spec, error) ||
        !model_runtimes_check_names(spec, fleet, error)) {
        return false;
    }
    const Pool *largest = NULL;
    for (const Pool *pool = fleet->pools; pool < fleet->pools + fleet->pool_count; pool++) {
        if (admission_fits_pool(fleet, pool, spec, NULL)) {
            return true;
        }
        if (admission_allows_site(fleet, pool->site, spec) &&
            requirements_met(spec->data, pool->model, NULL) &&
            (!largest || pool_cores(pool) > pool_cores(largest))) {
            largest = pool;
        }
    }
    for (const Pool *pool = fleet->pools; !largest; pool++) { /* none meets the requirements */
        largest = admission_allows_site(fleet, pool->site, spec) ? pool : NULL;
    }
    g_autoptr(GError) cause = NULL;
    admission_fits_pool(fleet, largest, spec, &cause);
    g_assert(cause); /* no pool fits, so neither does this one */
    return fail(error, ERROR_FIELD,
                "%s; the job can never fit on one server model at any allowed site",
                cause->message);
}
