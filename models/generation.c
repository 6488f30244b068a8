#include "models/generation.h"

SeriesPoint generation_grid_share(const Site *site, Time time, double facility_w)
{
    if (!site->generation.series) {
        return (SeriesPoint){-TIME_NEVER, TIME_NEVER, 1, false};
    }
    SeriesPoint point = series_at(site->generation.series, time);
    point.value = point.value < facility_w ? 1 - point.value / facility_w : point.value == 0;
    return point;
}

double site_it_power_w(const Fleet *fleet, const Site *site, double load)
{
    double power_w = 0;
    for (int i = 0; i < site->pool_count; i++) {
        const Pool *pool = &fleet->pools[site->first_pool + i];
        power_w +=
            pool->host_count *
            (load == 0 && pool->sleeps ? pool->model->sleep_w : server_power_w(pool->model, load));
    }
    return power_w;
}

void generation_forecast_grid_share(const Fleet *fleet, const Site *site,
                                    const ForecastWindow *window, double *shares)
{
    double rest_w =
        cooling_at(site->cooling, window->start, site_it_power_w(fleet, site, 0)).facility_w;
    double full_w =
        cooling_at(site->cooling, window->start, site_it_power_w(fleet, site, 1)).facility_w;
    forecast_means(site->generation.series, window, shares);
    for (int step = 0; step < window->count; step++) {
        double covered = (shares[step] - rest_w) / MAX(full_w - rest_w, 1);
        shares[step] = 1 - CLAMP(covered, 0, 1);
    }
}
