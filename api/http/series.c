/* A site's series: delivered by PUT, read as stored, and read in even steps for a chart. */
#include <math.h>

#include "api/http/documents.h"
#include "api/http/duration.h"
#include "api/http/feeds.h"
#include "controller/core/reprice.h"
#include "controller/world/stored_series.h"
#include "models/compare.h"
#include "models/fleet_view.h"
#include "models/generation.h"
#include "sql/world.h"

#define POINT_COUNT_LIMIT 200000
#define STEP_COUNT_LIMIT 10000
#define PERIOD_LIMIT_S (400 * DAY_S)
#define SHOWN_LOAD 0.5

static bool find_site(const Request *request, int *site, GError **error)
{
    *site = fleet_find_site(request->fleet, request->name);
    return *site != NO_INDEX ||
           fail(error, ERROR_NOT_FOUND, "no site is named \"%s\"", request->name);
}

typedef struct {
    Quantity quantity;
    char *source;
    CarbonAccounting accounting;
    CarbonBasis basis;
    Time issued_at;
    json_t *points;
} Given;

static const Field given_fields[] = {
    {FIELD(Given, quantity, FIELD_CHOICE), .required = true, .choices = quantity_names},
    {FIELD(Given, source, FIELD_NAME)},
    {FIELD(Given, accounting, FIELD_CHOICE), .choices = carbon_accounting_names},
    {FIELD(Given, basis, FIELD_CHOICE), .choices = carbon_basis_names},
    {FIELD(Given, issued_at, FIELD_TIME)},
    {FIELD(Given, points, FIELD_ARRAY), .required = true},
    {0},
};

static const Field point_fields[] = {
    {FIELD(SeriesPoint, start, FIELD_TIME), .required = true},
    {FIELD(SeriesPoint, end, FIELD_TIME), .required = true},
    {FIELD(SeriesPoint, value, FIELD_NUMBER), .required = true, .min = -G_MAXDOUBLE,
     .max = G_MAXDOUBLE},
    {FIELD(SeriesPoint, estimated, FIELD_BOOL)},
    {0},
};

static void given_clear(Given *given)
{
    codec_clear(given_fields, given);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Given, given_clear)

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const SourcedPoint *)left)->point.start,
                   ((const SourcedPoint *)right)->point.start);
}

static bool decode_points(const Given *given, Time now, GArray *points, GError **error)
{
    size_t count = json_array_size(given->points);
    if (count == 0 || count > POINT_COUNT_LIMIT) {
        return fail_field(error, "", "points", "must have 1 to %d items", POINT_COUNT_LIMIT);
    }
    Provenance provenance = {given->source ? given->source : "api", given->accounting, given->basis,
                             MIN(given->issued_at, now)};
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = g_strdup_printf("points[%zu]", i);
        SourcedPoint point = {.provenance = provenance};
        g_autoptr(GError) cause = NULL;
        if (!codec_decode(point_fields, json_array_get(given->points, i), path, &point.point,
                          error)) {
            return false;
        }
        if (!point_admit(&point.point, given->quantity, now, &cause)) {
            return fail_field(error, path, "", "%s", cause->message);
        }
        g_array_append_val(points, point);
    }
    g_array_sort(points, compare_starts);
    for (size_t i = 1; i < count; i++) {
        Time start = points_at(points, i)->point.start;
        if (start < points_at(points, i - 1)->point.end) {
            return fail_field(error, "", "points", "two overlap at %s", time_format(start).text);
        }
    }
    return true;
}

static bool check_fits(const Fleet *fleet, int site, const Given *given, GError **error)
{
    if (!*site_series(&fleet->sites[site], given->quantity)) {
        return fail_field(error, "", "quantity",
                          "%s has no %s; configure it, such as by feed: {service: api}",
                          fleet->sites[site].name,
                          quantity_is_weather(given->quantity) ? "weather" : "generation");
    }
    if (given->quantity != QUANTITY_CARBON) {
        return (!given->accounting && !given->basis) ||
               fail_field(error, "", given->basis ? "basis" : "accounting",
                          "applies only to carbon");
    }
    Provenance stated = {.accounting = given->accounting, .basis = given->basis};
    Provenance kind = fleet_carbon_kind(fleet);
    g_autofree char *stated_text = provenance_kind(&stated);
    g_autofree char *kind_text = provenance_kind(&kind);
    return provenance_is_comparable(&stated, &kind) ||
           fail(error, ERROR_CONFLICT,
                "the fleet's carbon intensity is %s, and sites cannot be ranked against one that "
                "is %s",
                kind_text, stated_text);
}

bool put_series(Request *request, GError **error)
{
    g_auto(Given) given = {.issued_at = TIME_NEVER};
    g_autoptr(GArray) points = points_new();
    Database *database = request->database;
    if (!request_body(request, given_fields, &given, error) ||
        !decode_points(&given, wall_clock(), points, error) || !world_begin(database, error)) {
        return false;
    }
    int site;
    if (!request_refresh(request, error) || !find_site(request, &site, error) ||
        !check_fits(request->fleet, site, &given, error) ||
        !series_save(database, (SeriesName){request->name, given.quantity}, points, error)) {
        world_roll_back(database);
        return false;
    }
    int64_t version = request->fleet->series_version;
    return database_commit(database, error) && request_refresh(request, error) &&
           reply_json(request, MHD_HTTP_OK,
                      json_pack("{si sb}", "points", (int)points->len, "changed",
                                request->fleet->series_version != version));
}

typedef struct {
    Period period;
    Quantity quantity;
    Time issued_by;
    char *step;
} Asked;

// clang-format off
#define PERIOD_FIELDS                                                                              \
    {"from", offsetof(Asked, period.from), FIELD_TIME, .required = false},                         \
    {"to", offsetof(Asked, period.to), FIELD_TIME, .required = false}
// clang-format on

static const Field points_fields[] = {
    PERIOD_FIELDS,
    {FIELD(Asked, quantity, FIELD_CHOICE), .choices = quantity_names},
    {FIELD(Asked, issued_by, FIELD_TIME)},
    {0},
};

static const Field series_fields[] = {PERIOD_FIELDS, {FIELD(Asked, step, FIELD_TEXT)}, {0}};

static void asked_clear(Asked *asked)
{
    g_free(asked->step);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Asked, asked_clear)

/* By default the last day and the next two. */
static bool read_query(const Request *request, const Field *fields, Asked *asked, GError **error)
{
    *asked = (Asked){{TIME_NEVER, TIME_NEVER}, .issued_by = TIME_NEVER};
    if (!request_query(request, fields, asked, error)) {
        return false;
    }
    Period *period = &asked->period;
    Time now = wall_clock();
    period->from = period->from == TIME_NEVER ? MIN(now, period->to) - DAY_S : period->from;
    period->to = period->to == TIME_NEVER ? MAX(now, period->from) + 2 * DAY_S : period->to;
    return (period->from < period->to && period->to - period->from <= PERIOD_LIMIT_S &&
            period->to <= now + SERIES_FUTURE_S) ||
           fail_field(error, "", "to", "must be after from, and within %d days of it and of now",
                      (int)(PERIOD_LIMIT_S / DAY_S));
}

static void put_provenance(json_t *point, const Provenance *provenance)
{
    put(point, "source", json_string(provenance->service));
    put_carbon_kind(point, provenance);
    put(point, "issued_at", time_to_json(provenance->issued_at));
}

static json_t *read_stored(Database *database, SeriesName name, Period period, GError **error)
{
    g_autoptr(GArray) points = series_read_points(database, name, period, error);
    json_t *list = points ? json_array() : NULL;
    for (guint i = 0; points && i < points->len; i++) {
        json_t *point = point_to_json(&points_at(points, i)->point);
        put_provenance(point, &points_at(points, i)->provenance);
        json_array_append_new(list, point);
    }
    return list;
}

static json_t *read_issue(Database *database, SeriesName name, Time issued_by, GError **error)
{
    Provenance provenance;
    json_t *list = series_read_forecast(database, name, issued_by, &provenance, error);
    for (size_t i = 0; i < json_array_size(list); i++) {
        put_provenance(json_array_get(list, i), &provenance);
    }
    return list;
}

bool get_points(Request *request, GError **error)
{
    g_auto(Asked) asked;
    int site;
    if (!read_query(request, points_fields, &asked, error) || !find_site(request, &site, error)) {
        return false;
    }
    SeriesName name = {request->name, asked.quantity};
    json_t *points = asked.issued_by == TIME_NEVER
                         ? read_stored(request->database, name, asked.period, error)
                         : read_issue(request->database, name, asked.issued_by, error);
    return points && reply_json(request, MHD_HTTP_OK,
                                json_pack("{ss ss so}", "site", name.site, "quantity",
                                          quantity_names[name.quantity], "points", points));
}

/* The past as the ledger prices it, and the future as the planners expect it. */
static void put_means(json_t *steps, const char *key, const Series *series,
                      const ForecastWindow *window)
{
    g_autofree double *means = g_new(double, window->count);
    if (series) {
        forecast_means(series, window, means);
    }
    Time now = wall_clock();
    for (int i = 0; i < window->count; i++) {
        Time start = window->start + i * window->step_s;
        if (series && start + window->step_s <= now) {
            means[i] =
                series_integral(series, start, start + window->step_s) / (double)window->step_s;
        }
        put(json_array_get(steps, i), key, series ? number_to_json(means[i]) : NULL);
    }
}

static double mean_pue(const Site *site, Period period, double it_w)
{
    double facility_j = 0;
    for (Time time = period.from; time < period.to;) {
        CoolingState state = cooling_at(site->cooling, time, it_w);
        Time until = MIN(state.until, period.to);
        facility_j += state.facility_w * (double)(until - time);
        time = until;
    }
    return facility_j / (it_w * (double)(period.to - period.from));
}

static json_t *steps_to_json(const Fleet *fleet, Site *site, const ForecastWindow *window)
{
    static const char *const keys[QUANTITY_COUNT] = {
        [QUANTITY_CARBON] = "carbon_g_per_kwh",   [QUANTITY_PRICE] = "price_per_mwh",
        [QUANTITY_GENERATION] = "generation_w",   [QUANTITY_TEMPERATURE] = "temperature_c",
        [QUANTITY_HUMIDITY] = "humidity_percent",
    };
    double it_w = MAX(site_it_power_w(fleet, site, SHOWN_LOAD), 1);
    json_t *steps = json_array();
    for (int i = 0; i < window->count; i++) {
        Time start = window->start + i * window->step_s;
        Period period = {start, start + window->step_s};
        json_array_append_new(steps, json_pack("{so sb so}", "start", time_to_json(start),
                                               "estimated", site_is_estimated(site, period), "pue",
                                               number_to_json(mean_pue(site, period, it_w))));
    }
    for (Quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        put_means(steps, keys[quantity], *site_series(site, quantity), window);
    }
    return steps;
}

static bool find_window(const Asked *asked, ForecastWindow *window, GError **error)
{
    double typed_s = HOUR_S;
    if (asked->step && !(duration_parse(asked->step, &typed_s) && typed_s >= MINUTE_S &&
                         typed_s <= PERIOD_LIMIT_S)) {
        return fail_field(error, "", "step", "must be a minute or more, such as 15m or 1h");
    }
    Time step_s = (Time)typed_s;
    Time start = time_floor(asked->period.from, step_s);
    Time count = (time_ceil(asked->period.to, step_s) - start) / step_s;
    *window = (ForecastWindow){TIME_NEVER, start, step_s, (int)count};
    return count <= STEP_COUNT_LIMIT ||
           fail_field(error, "", "step", "makes more than %d steps", STEP_COUNT_LIMIT);
}

bool get_series(Request *request, GError **error)
{
    g_auto(Asked) asked;
    ForecastWindow window = {0};
    int index;
    if (!read_query(request, series_fields, &asked, error) ||
        !find_window(&asked, &window, error) || !find_site(request, &index, error)) {
        return false;
    }
    Time now = wall_clock();
    Time end = window.start + window.count * window.step_s;
    bool is_old = window.start < now - SERIES_HISTORY_S;
    g_autoptr(Fleet) fleet = is_old ? fleet_view_new(request->fleet) : fleet_share(request->fleet);
    if (is_old && !stored_series_load(request->database, fleet, index,
                                      (Period){window.start, end + DAY_S}, error)) {
        return false;
    }
    Site *site = &fleet->sites[index];
    json_t *json =
        json_pack("{ss ss so sI sb so}", "site", site->name, "currency", fleet->currency, "time",
                  time_to_json(now), "step_s", (json_int_t)window.step_s, "synthetic",
                  site_is_synthetic(site), "series", steps_to_json(fleet, site, &window));
    put_carbon_kind(json, &site->carbon.provenance);
    return reply_json(request, MHD_HTTP_OK, json);
}
