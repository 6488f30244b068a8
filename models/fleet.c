#include "models/fleet.h"

#include <string.h>

const char *const driver_names[] = {"libvirt", "simulated", "slurm", NULL};

int fleet_find_site(const Fleet *fleet, const char *name)
{
    for (int site = 0; site < fleet->site_count; site++) {
        if (g_strcmp0(fleet->sites[site].name, name) == 0) {
            return site;
        }
    }
    return NO_INDEX;
}

int fleet_find_host(const Fleet *fleet, const char *name)
{
    const Host *host = g_hash_table_lookup(fleet->hosts_by_name, name);
    return host ? (int)(host - fleet->hosts) : NO_INDEX;
}

const Image *fleet_find_image(const Fleet *fleet, const char *name)
{
    for (int image = 0; image < fleet->image_count; image++) {
        if (strcmp(fleet->images[image].name, name ? name : IMAGE_DEFAULT) == 0) {
            return &fleet->images[image];
        }
    }
    return NULL;
}

int fleet_find_pool(const Fleet *fleet, int site, const char *model, DriverKind driver)
{
    for (int index = 0; index < fleet->pool_count; index++) {
        const Pool *pool = &fleet->pools[index];
        if (pool->site == site && pool->driver == driver && strcmp(pool->model->name, model) == 0) {
            return index;
        }
    }
    return NO_INDEX;
}

Time fleet_signals_known_at(const Fleet *fleet, Time now)
{
    bool sees_all = fleet->use == FLEET_SERVED || fleet->policy.forecast == FORECAST_ORACLE;
    return sees_all ? TIME_NEVER : now;
}

bool fleet_has_driver(const Fleet *fleet, DriverKind driver)
{
    for (int pool = 0; pool < fleet->pool_count; pool++) {
        if (fleet->pools[pool].driver == driver) {
            return true;
        }
    }
    return false;
}

bool fleet_commands_sleep(const Fleet *fleet, int host)
{
    const Pool *pool = fleet_pool_of(fleet, host);
    return fleet->hosts[host].sleeps &&
           (pool->driver != DRIVER_SIMULATED || pool->model->wake_s > 0 ||
            fleet->policy.awake_spare_hosts > 0);
}

bool site_is_synthetic(const Site *site)
{
    return site->carbon.synthetic || site->price.synthetic || site->generation.synthetic ||
           site->weather.synthetic;
}

bool fleet_is_synthetic(const Fleet *fleet)
{
    for (int site = 0; site < fleet->site_count; site++) {
        if (site_is_synthetic(&fleet->sites[site])) {
            return true;
        }
    }
    return false;
}

double pool_core_awake_w(const Pool *pool)
{
    const ServerModel *model = pool->model;
    return pool->sleeps ? (server_idle_w(model) - model->sleep_w) / model->cores : 0;
}

double pool_core_power_w(const Pool *pool, double frequency_ghz)
{
    const ServerModel *model = pool->model;
    double busy_w = (server_power_w(model, 1) - server_idle_w(model)) / model->cores;
    return pool_core_awake_w(pool) + busy_w * server_dvfs_ratio(model, frequency_ghz);
}

int pool_lowest_frequency(const Pool *pool)
{
    return pool->sets_frequency ? 0 : pool->model->frequencies_ghz.count - 1;
}

int pool_overhead_s(const Pool *pool)
{
    return pool->boot_s + (pool->sleeps ? pool->model->wake_s : 0);
}
