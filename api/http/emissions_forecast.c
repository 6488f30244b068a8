/* The Carbon Aware SDK's routes for forecasts. */
#include "api/http/documents.h"
#include "api/http/emissions.h"
#include "api/http/handlers.h"
#include "models/forecast.h"

#define LEAST_STEP_S (5 * MINUTE_S)
#define PERIOD_LIMIT_S (7 * DAY_S)
#define EQUAL_G_PER_KWH 1e-6 /* running sums differ in their last digits */

// clang-format off
#define PERIOD_FIELDS                                                                              \
    {EMISSIONS_FIELD("dataStartAt", from, FIELD_TIME)},                                            \
    {EMISSIONS_FIELD("dataEndAt", to, FIELD_TIME)},                                                \
    {EMISSIONS_FIELD("windowSize", window_minutes, FIELD_INT), .max = 1e6}
// clang-format on

static const Field current_fields[] = {{LOCATIONS_FIELD}, PERIOD_FIELDS, {0}};
static const Field batch_fields[] = {
    {LOCATION_FIELD},
    {EMISSIONS_FIELD("requestedAt", requested, FIELD_TIME), .required = true},
    PERIOD_FIELDS,
    {0},
};

/* Windows start every `step_minutes`, and lie within `minutes`. */
typedef struct {
    Time start;
    int minutes;
    int step_minutes;
    int window_minutes;
} Windows;

static bool plan_windows(const Series *series, const EmissionsQuery *query, Time requested,
                         Windows *windows, GError **error)
{
    SeriesPoint point = series_at(series, requested);
    Time step_s = CLAMP(point.end - point.start, LEAST_STEP_S, HOUR_S);
    Time start = query->from == TIME_NEVER ? time_floor(requested, step_s) : query->from;
    Time length_s = query->to == TIME_NEVER ? DAY_S : query->to - start;
    if (length_s < MINUTE_S || length_s > PERIOD_LIMIT_S) {
        return fail_field(error, "", "dataEndAt", "must be from a minute to 7 days after %s",
                          time_format(start).text);
    }
    *windows = (Windows){start, (int)(length_s / MINUTE_S), (int)(step_s / MINUTE_S),
                         query->window_minutes};
    if (windows->window_minutes == 0) {
        windows->window_minutes = MIN(windows->step_minutes, windows->minutes);
    }
    return windows->window_minutes <= windows->minutes ||
           fail_field(error, "", "windowSize", "is longer than the period's %d minutes",
                      windows->minutes);
}

static void add_points(json_t *forecast, const Site *site, const Windows *windows, Time known_at)
{
    g_autofree double *sums = g_new0(double, windows->minutes + 1);
    forecast_means(site->carbon.series,
                   &(ForecastWindow){known_at, windows->start, MINUTE_S, windows->minutes},
                   sums + 1);
    for (int minute = 1; minute <= windows->minutes; minute++) {
        sums[minute] += sums[minute - 1];
    }
    json_t *points = json_array();
    json_t *optimal = json_array();
    double least = INFINITY;
    int length = windows->window_minutes;
    for (int minute = 0; minute + length <= windows->minutes; minute += windows->step_minutes) {
        double mean = (sums[minute + length] - sums[minute]) / length;
        mean = round(mean / EQUAL_G_PER_KWH) * EQUAL_G_PER_KWH;
        json_t *point = json_pack("{ss so si sf}", "location", site->name, "timestamp",
                                  time_to_json(windows->start + minute * MINUTE_S), "duration",
                                  length, "value", mean);
        json_array_append_new(points, point);
        if (mean < least) {
            least = mean;
            json_array_clear(optimal);
        }
        if (mean == least) {
            json_array_append(optimal, point);
        }
    }
    put(forecast, "optimalDataPoints", optimal);
    put(forecast, "forecastData", points);
}

static json_t *forecast_of(const Fleet *fleet, const char *location, const EmissionsQuery *query,
                           GError **error)
{
    Time now = wall_clock();
    Time requested = query->requested == TIME_NEVER ? now : query->requested;
    const Site *site = emissions_find_site(fleet, location, error);
    Windows windows = {0};
    if (!site || !plan_windows(site->carbon.series, query, requested, &windows, error)) {
        return NULL;
    }
    json_t *forecast = json_pack(
        "{so so ss so so si sb}", "generatedAt", time_to_json(MIN(requested, now)), "requestedAt",
        time_to_json(requested), "location", location, "dataStartAt", time_to_json(windows.start),
        "dataEndAt", time_to_json(windows.start + windows.minutes * MINUTE_S), "windowSize",
        windows.window_minutes, "synthetic", site->carbon.synthetic);
    add_points(forecast, site, &windows,
               requested < now ? requested : fleet_signals_known_at(fleet, now));
    return forecast;
}

static bool reply_current(Request *request, GError **error)
{
    g_auto(EmissionsQuery) query = EMISSIONS_QUERY_EMPTY;
    if (!emissions_read_query(request, current_fields, &query, error)) {
        return false;
    }
    json_auto_t *forecasts = json_array();
    for (char **name = query.locations; *name; name++) {
        if (json_array_append_new(forecasts, forecast_of(request->fleet, *name, &query, error))) {
            return false;
        }
    }
    return reply_json(request, MHD_HTTP_OK, json_incref(forecasts));
}

bool get_emissions_forecasts(Request *request, GError **error)
{
    return emissions_conclude(reply_current(request, error), error);
}

bool post_emissions_forecasts(Request *request, GError **error)
{
    return emissions_conclude(emissions_reply_batch(request, batch_fields, forecast_of, error),
                              error);
}
