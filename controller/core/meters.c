#include "controller/core/meters.h"

#include "models/generation.h"

/* Below this a site draws no IT power to share its cooling among. */
#define NO_LOAD_W 1e-3

/* One second of `facility_w`, out of the site's `site_w`, at the signals of `time`. */
static Usage price_second(const Site *site, Time time, double facility_w, double site_w,
                          Time *until, bool *estimated)
{
    SeriesPoint carbon = series_at(site->carbon.series, time);
    SeriesPoint price = series_at(site->price.series, time);
    SeriesPoint from_grid = generation_grid_share(site, time, site_w);
    double kwh = facility_w * from_grid.value / J_PER_KWH;
    *estimated |= carbon.estimated || price.estimated || from_grid.estimated;
    *until = MIN(MIN(*until, from_grid.end), MIN(carbon.end, price.end));
    return (Usage){.facility_j = facility_w,
                   .onsite_j = facility_w * (1 - from_grid.value),
                   .carbon_g = kwh * carbon.value,
                   .cost = kwh * price.value / KWH_PER_MWH};
}

Usage site_use_second(const Site *site, Time time, double it_w, Time *until, bool *estimated)
{
    CoolingState cooling = cooling_at(site->cooling, time, it_w);
    *until = MIN(*until, cooling.until);
    *estimated |= cooling.estimated;
    Usage second =
        price_second(site, time, cooling.facility_w, cooling.facility_w, until, estimated);
    second.it_j = it_w;
    second.water_l = cooling.water_l_per_s;
    return second;
}

G_NO_INLINE static void read_site(Meters *meters, int index)
{
    const Site *site = &meters->fleet->sites[index];
    SiteMeter *meter = &meters->sites[index];
    double it_w = MAX(meters->site_it_w[index], 0);
    while (meter->read_at < meters->now) {
        Time until = meters->now;
        Usage second = site_use_second(site, meter->read_at, it_w, &until, &meter->estimated);
        if (site->demand_charge.per_kw > 0) {
            peak_meter_add(&meters->peaks[index], &site->demand_charge, meter->read_at, until,
                           second.facility_j - second.onsite_j);
        }
        double seconds = (double)(until - meter->read_at);
        if (it_w >= NO_LOAD_W) {
            usage_add(&meter->per_watt, seconds / it_w, &second, &(Usage){0});
        } else {
            /* A plant draws power even so, which goes down as idle on the site's first host. */
            int host = meters->fleet->pools[site->first_pool].first_host;
            usage_add(&meters->hosts[host].idle, seconds, &second, &(Usage){0});
        }
        meter->read_at = until;
    }
}

Usage meters_price(Meters *meters, int site, double it_j)
{
    CoolingState cooling = cooling_at(meters->fleet->sites[site].cooling, meters->now,
                                      MAX(meters->site_it_w[site], 0));
    Usage usage =
        price_second(&meters->fleet->sites[site], meters->now, it_j * cooling.marginal_pue,
                     cooling.facility_w, &cooling.until, &meters->sites[site].estimated);
    usage.it_j = it_j;
    return usage;
}

static inline void accrue(Usage *sum, double power_w, const Usage *per_watt, const Usage *mark)
{
    if (power_w != 0) {
        usage_add(sum, power_w, per_watt, mark);
    }
}

HostMeter *meters_read_host(Meters *meters, int index)
{
    HostMeter *host = &meters->hosts[index];
    const SiteMeter *site = &meters->sites[host->site];
    if (site->read_at < meters->now) {
        read_site(meters, host->site);
    }
    if (site->per_watt.it_j != host->mark.it_j) {
        accrue(&host->per_core, host->core_w, &site->per_watt, &host->mark);
        accrue(&host->per_vm_core, host->vm_core_w, &site->per_watt, &host->mark);
        accrue(&host->idle, host->idle_w, &site->per_watt, &host->mark);
        host->mark = site->per_watt;
    }
    return host;
}

/* A wide job puts the same load on one host after another. */
static double core_power_w(PoolCurve *curve, double cores)
{
    const ServerModel *model = curve->model;
    if (cores != curve->last_cores) {
        curve->last_cores = cores;
        curve->last_core_w =
            (server_power_w(model, cores / model->cores) - server_idle_w(model)) / cores;
    }
    return curve->last_core_w;
}

/* VMs that ask for more than jobs leave share what there is. */
static void share_power(HostMeter *host)
{
    const ServerModel *model = host->curve->model;
    double served_cores =
        host->vm_cores > 0 ? MIN(host->vm_cores, MAX(model->cores - host->busy_cores, 0)) : 0;
    double cores = host->busy_cores + served_cores;
    double awake_w = host->curve->core_awake_w;
    host->core_w = cores > 0 ? core_power_w(host->curve, cores) : 0;
    host->vm_core_w =
        served_cores > 0 ? (host->core_w + awake_w) * served_cores / host->vm_cores : 0;
    host->idle_w = MAX(0, server_idle_w(model) - cores * awake_w);
    host->it_w =
        host->idle_w + cores * awake_w + (host->scaled_cores + served_cores) * host->core_w;
}

void meters_follow_load(Meters *meters, int index)
{
    HostMeter *host = &meters->hosts[index];
    meters->site_it_w[host->site] -= host->it_w;
    host->scaled_cores = host->busy_cores > 0 ? host->scaled_cores : 0;
    host->vm_cores = host->vm_count > 0 ? host->vm_cores : 0;
    if (host->busy_cores == 0 && host->vm_count == 0) {
        const ServerModel *model = host->curve->model;
        bool sleeps = host->asleep || host->sleeps_when_empty;
        host->core_w = host->vm_core_w = 0;
        host->idle_w = host->it_w = sleeps ? model->sleep_w : server_idle_w(model);
    } else {
        share_power(host);
    }
    meters->site_it_w[host->site] += host->it_w;
}

void meters_restart(Meters *meters)
{
    for (int site = 0; site < meters->fleet->site_count; site++) {
        meters->sites[site] = (SiteMeter){.read_at = meters->now};
        meters->site_it_w[site] = 0;
    }
    for (HostMeter *host = meters->hosts; host < meters->hosts + meters->fleet->host_count;
         host++) {
        host->mark = host->per_core = host->per_vm_core = (Usage){0};
        meters->site_it_w[host->site] += host->it_w;
    }
}

void meters_init(Meters *meters, const Fleet *fleet, Time now)
{
    *meters = (Meters){
        .fleet = fleet,
        .now = now,
        .sites = g_new0(SiteMeter, fleet->site_count),
        .site_it_w = g_new0(double, fleet->site_count),
        .peaks = g_new0(PeakMeter, fleet->site_count),
        .curves = g_new(PoolCurve, fleet->pool_count),
        .hosts = g_new0(HostMeter, fleet->host_count),
    };
    for (int index = 0; index < fleet->pool_count; index++) {
        const Pool *pool = &fleet->pools[index];
        meters->curves[index] = (PoolCurve){pool->model, .core_awake_w = pool_core_awake_w(pool)};
    }
    for (int host = 0; host < fleet->host_count; host++) {
        meters->hosts[host].site = fleet_pool_of(fleet, host)->site;
        meters->hosts[host].curve = &meters->curves[fleet->hosts[host].pool];
        meters->hosts[host].sleeps_when_empty =
            fleet->hosts[host].sleeps && !fleet_commands_sleep(fleet, host);
        meters_follow_load(meters, host);
    }
    meters_restart(meters);
}

void meters_clear(Meters *meters)
{
    g_free(meters->sites);
    g_free(meters->site_it_w);
    g_free(meters->peaks);
    g_free(meters->curves);
    g_free(meters->hosts);
}
