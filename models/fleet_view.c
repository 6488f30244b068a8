#include "models/fleet_view.h"

static void release_site(Site *site, const Site *base)
{
    for (Quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        series_free(*site_series(site, quantity));
    }
    if (site->cooling != base->cooling) {
        cooling_free(site->cooling);
    }
}

static Series *share_series(Site *site, Quantity quantity)
{
    Series *series = *site_series(site, quantity);
    return series ? series_share(series) : NULL;
}

void fleet_view_set_series(Fleet *view, int site, Series *const *series)
{
    Site *own = &view->sites[site];
    Site *base = &view->base->sites[site];
    release_site(own, base);
    for (Quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        *site_series(own, quantity) =
            series[quantity] ? series[quantity] : share_series(base, quantity);
    }
    bool has_own_weather = own->weather.temperature_c != base->weather.temperature_c ||
                           own->weather.humidity_percent != base->weather.humidity_percent;
    own->cooling =
        has_own_weather ? cooling_in_weather(base->cooling, &own->weather) : base->cooling;
}

void fleet_view_follow(Fleet *view, const Fleet *other)
{
    for (int site = 0; site < view->site_count; site++) {
        Series *series[QUANTITY_COUNT];
        for (Quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
            series[quantity] = share_series(&other->sites[site], quantity);
        }
        fleet_view_set_series(view, site, series);
        view->sites[site].carbon.provenance = other->sites[site].carbon.provenance;
    }
    view->series_version = other->series_version;
}

Fleet *fleet_view_new(const Fleet *fleet)
{
    Fleet *base = fleet_share(fleet->base ? fleet->base : fleet);
    Fleet *view = g_atomic_rc_box_dup(sizeof *base, base);
    view->base = base;
    view->sites = g_memdup2(base->sites, base->site_count * sizeof(Site));
    for (int site = 0; site < view->site_count; site++) {
        for (Quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
            *site_series(&view->sites[site], quantity) = NULL;
        }
    }
    fleet_view_follow(view, fleet);
    return view;
}

void fleet_view_clear(Fleet *view)
{
    for (int site = 0; site < view->site_count; site++) {
        release_site(&view->sites[site], &view->base->sites[site]);
    }
    g_free(view->sites);
    fleet_free(view->base);
}
