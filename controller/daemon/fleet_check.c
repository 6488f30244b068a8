#include "controller/core/core.h"
#include "controller/daemon/daemon.h"
#include "datacenter/libvirt/boot_files.h"
#include "datacenter/slurm/slurm_driver.h"

static void warn_of_signal(const Site *site, const char *name, const Signal *signal, Time now)
{
    Time start = series_start(signal->series);
    Time end = series_end(signal->series);
    if (signal->synthetic) {
        g_warning("the %s of %s is synthetic, and so are the figures made from it", name,
                  site->name);
    }
    if ((now < start || now >= end) && !json_object_get(signal->source, "feed")) {
        g_warning("the %s of %s covers %s to %s and not now; its nearest day is repeated, and "
                  "figures are marked as estimated",
                  name, site->name, time_format(start).text, time_format(end).text);
    }
}

static bool check_images(const Fleet *fleet, GError **error)
{
    for (int i = 0; fleet_has_driver(fleet, DRIVER_LIBVIRT) && i < fleet->image_count; i++) {
        g_auto(BootFiles) files = {0};
        if (!boot_files_locate(&fleet->images[i], &files, error)) {
            return false;
        }
    }
    return true;
}

bool daemon_check_fleet(const Fleet *fleet, GError **error)
{
    Time now = wall_clock();
    g_autoptr(Core) trial = core_new(fleet, now, false, error);
    if (!trial || !check_images(fleet, error) || !slurm_driver_check(fleet, error)) {
        return false;
    }
    for (const Site *site = fleet->sites; site < fleet->sites + fleet->site_count; site++) {
        warn_of_signal(site, "carbon intensity", &site->carbon, now);
        warn_of_signal(site, "price", &site->price, now);
        const Weather *weather = &site->weather;
        if (cooling_plant(site->cooling) && !series_repeats_yearly(weather->temperature_c)) {
            Signal signal = {weather->source, weather->temperature_c,
                             .synthetic = weather->synthetic};
            warn_of_signal(site, "weather", &signal, now);
        }
        if (site->generation.series) {
            warn_of_signal(site, "generation", &site->generation, now);
        }
    }
    for (const Pool *pool = fleet->pools; pool < fleet->pools + fleet->pool_count; pool++) {
        if (fleet->policy.host_sleep && !pool->sleeps && pool->driver != DRIVER_SLURM) {
            g_warning("host_sleep is set, but the %s hosts at %s cannot be put to sleep through "
                      "%s, so they are charged as on",
                      pool->model->name, fleet->sites[pool->site].name, driver_names[pool->driver]);
        }
    }
    return true;
}
