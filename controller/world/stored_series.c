#include "controller/world/stored_series.h"

#include "models/fleet_view.h"

/* Configured values are laid out so far beyond the stored ones, and beyond now. */
#define CONFIGURED_AHEAD_S (35 * DAY_S)

static void add_kind(Provenance *kind, const Provenance *stated)
{
    kind->accounting = kind->accounting ? kind->accounting : stated->accounting;
    kind->basis = kind->basis ? kind->basis : stated->basis;
}

Provenance fleet_carbon_kind(const Fleet *fleet)
{
    Provenance kind = {.issued_at = TIME_NEVER};
    for (int site = 0; site < fleet->site_count; site++) {
        add_kind(&kind, &fleet->sites[site].carbon.provenance);
    }
    return kind;
}

/* Values from before the fleet changed to another kind could not be ranked against the rest. */
static void keep_comparable(GArray *points, Fleet *view, int site)
{
    Provenance *own = &view->sites[site].carbon.provenance;
    *own = view->base->sites[site].carbon.provenance;
    Provenance kind = fleet_carbon_kind(view);
    guint first_kept = points->len;
    for (guint i = points->len; i > 0; i--) {
        const SourcedPoint *point = points_at(points, i - 1);
        if (provenance_is_comparable(&kind, &point->provenance)) {
            add_kind(&kind, &point->provenance);
            add_kind(own, &point->provenance);
            *points_at(points, --first_kept) = *point;
        }
    }
    g_array_remove_range(points, 0, first_kept);
}

/* A stand-in has none: around a feed's values, their own forecast is the better guess. */
static GArray *configured_points(const Series *series, Period period)
{
    GArray *points = points_new();
    if (series_stands_in(series)) {
        return points;
    }
    if (!series_repeats_yearly(series)) {
        period =
            (Period){MAX(period.from, series_start(series)), MIN(period.to, series_end(series))};
    }
    for (Time time = period.from; time < period.to;) {
        SourcedPoint point = {.point = series_data_at(series, time)};
        point.point.start = time;
        g_array_append_val(points, point);
        time = point.point.end;
    }
    return points;
}

static Series *lay_over(Series *configured, const GArray *stored, Period period)
{
    Time end = MAX(points_at(stored, stored->len - 1)->point.end, wall_clock());
    period.to = MIN(period.to, end + CONFIGURED_AHEAD_S);
    g_autoptr(GArray) below = configured_points(configured, period);
    g_autoptr(GArray) all = points_overlay(stored, below);
    g_autofree SeriesPoint *points = g_new(SeriesPoint, all->len);
    for (guint i = 0; i < all->len; i++) {
        points[i] = points_at(all, i)->point;
    }
    Series *series = series_new(points, all->len);
    series_borrow_tariff(series, configured);
    return series;
}

bool stored_series_load(Database *database, Fleet *view, int site, Period period, GError **error)
{
    Site *base = &view->base->sites[site];
    Series *series[QUANTITY_COUNT] = {0};
    bool loaded = true;
    for (Quantity quantity = 0; loaded && quantity < QUANTITY_COUNT; quantity++) {
        Series *configured = *site_series(base, quantity);
        g_autoptr(GArray) points =
            configured
                ? series_read_points(database, (SeriesName){base->name, quantity}, period, error)
                : points_new();
        loaded = points != NULL;
        if (loaded && quantity == QUANTITY_CARBON) {
            keep_comparable(points, view, site);
        }
        series[quantity] = loaded && points->len > 0 ? lay_over(configured, points, period) : NULL;
    }
    fleet_view_set_series(view, site, series);
    return loaded;
}

bool stored_series_update(Database *database, Fleet *view, int64_t version, Period period,
                          GError **error)
{
    g_autofree SeriesHead *heads = series_read_heads(database, view, error);
    for (int site = 0; heads && site < view->site_count; site++) {
        bool has_changed = false;
        for (Quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
            has_changed |= heads[site * QUANTITY_COUNT + quantity].version > version;
        }
        if (has_changed && !stored_series_load(database, view, site, period, error)) {
            return false;
        }
    }
    return heads != NULL;
}
