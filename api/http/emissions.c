/* The Carbon Aware SDK's routes for observed carbon intensity. */
#include "api/http/emissions.h"

#include "api/http/documents.h"
#include "api/http/handlers.h"

#define POINT_LIMIT 50000
#define BATCH_LIMIT 100
#define ESTIMATE_REACH_S (7 * DAY_S) /* further from its data, a site has no value to give */

static const Field rating_fields[] = {
    {LOCATIONS_FIELD},
    {EMISSIONS_FIELD("time", from, FIELD_TIME)},
    {EMISSIONS_FIELD("toTime", to, FIELD_TIME)},
    {0},
};

static const Field average_fields[] = {
    {LOCATION_FIELD},
    {EMISSIONS_FIELD("startTime", from, FIELD_TIME), .required = true},
    {EMISSIONS_FIELD("endTime", to, FIELD_TIME), .required = true},
    {0},
};

void emissions_query_clear(EmissionsQuery *query)
{
    g_strfreev(query->locations);
    g_free(query->location);
}

bool emissions_read_query(const Request *request, const Field *fields, EmissionsQuery *query,
                          GError **error)
{
    return request_query(request, fields, query, error) &&
           (query->locations || query->location ||
            fail_field(error, "", "location", "is required"));
}

const Site *emissions_find_site(const Fleet *fleet, const char *name, GError **error)
{
    int site = fleet_find_site(fleet, name);
    if (site == NO_INDEX) {
        fail_field(error, "", "location", "no site is named \"%s\"; /locations lists them", name);
        return NULL;
    }
    return &fleet->sites[site];
}

bool emissions_conclude(bool handled, GError **error)
{
    if (g_error_matches(*error, SUNWARD_ERROR, ERROR_FIELD)) {
        (*error)->code = ERROR_INPUT;
    }
    return handled;
}

bool emissions_reply_batch(Request *request, const Field *fields, EmissionsAnswer answer,
                           GError **error)
{
    json_auto_t *items = request_no_query(request, error) ? request_json(request, error) : NULL;
    if (!items) {
        return false;
    }
    if (!json_is_array(items) || json_array_size(items) > BATCH_LIMIT) {
        return fail(error, ERROR_INPUT, "the body must be a list of at most %d", BATCH_LIMIT);
    }
    json_auto_t *answers = json_array();
    for (size_t i = 0; i < json_array_size(items); i++) {
        g_auto(EmissionsQuery) query = EMISSIONS_QUERY_EMPTY;
        if (!codec_decode(fields, json_array_get(items, i), "", &query, error) ||
            json_array_append_new(answers, answer(request->fleet, query.location, &query, error))) {
            g_prefix_error(error, "[%zu].", i);
            return false;
        }
    }
    return reply_json(request, MHD_HTTP_OK, json_incref(answers));
}

static bool is_within_reach(const Series *series, Time time)
{
    return time + ESTIMATE_REACH_S >= series_start(series) &&
           time - ESTIMATE_REACH_S <= series_end(series);
}

/* A constant has no intervals of its own, so none is longer than an hour. */
static SeriesPoint rating_at(const Series *series, Time time)
{
    SeriesPoint point = series_at(series, time);
    if (point.end - point.start > HOUR_S) {
        point.start = MAX(point.start, time_floor(time, HOUR_S));
        point.end = MIN(point.end, time_floor(time, HOUR_S) + HOUR_S);
    }
    return point;
}

static json_t *rating_to_json(const Site *site, const SeriesPoint *point)
{
    int length_s = (int)(point->end - point->start);
    json_t *time_span = json_sprintf("%02d:%02d:%02d", length_s / (int)HOUR_S,
                                     length_s / (int)MINUTE_S % 60, length_s % 60);
    return json_pack("{ss so sf so sb sb}", "location", site->name, "time",
                     time_to_json(point->start), "rating", point->value, "duration", time_span,
                     "estimated", point->estimated, "synthetic", site->carbon.synthetic);
}

static bool add_ratings(json_t *ratings, const Site *site, const EmissionsQuery *query,
                        GError **error)
{
    const Series *series = site->carbon.series;
    Time time = query->from == TIME_NEVER ? wall_clock() : query->from;
    Time end = query->to == TIME_NEVER ? time : query->to;
    if (end < time) {
        return fail_field(error, "", "toTime", "must not be before %s", time_format(time).text);
    }
    end = MAX(end, time + 1);
    if (query->from != TIME_NEVER || query->to != TIME_NEVER) {
        time = MAX(time, series_start(series) - ESTIMATE_REACH_S);
        end = MIN(end, series_end(series) + ESTIMATE_REACH_S);
    }
    while (time < end) {
        if (json_array_size(ratings) == POINT_LIMIT) {
            return fail_field(error, "", "toTime", "gives more than %d values", POINT_LIMIT);
        }
        SeriesPoint point = rating_at(series, time);
        json_array_append_new(ratings, rating_to_json(site, &point));
        time = point.end;
    }
    return true;
}

static json_t *lowest_of(const json_t *ratings)
{
    json_t *lowest = json_array();
    double least = INFINITY;
    size_t index;
    json_t *rating;
    json_array_foreach (ratings, index, rating) {
        double value = json_number_value(json_object_get(rating, "rating"));
        if (value < least) {
            least = value;
            json_array_clear(lowest);
        }
        if (value == least) {
            json_array_append(lowest, rating);
        }
    }
    return lowest;
}

static bool reply_ratings(Request *request, bool only_best, GError **error)
{
    g_auto(EmissionsQuery) query = EMISSIONS_QUERY_EMPTY;
    if (!emissions_read_query(request, rating_fields, &query, error)) {
        return false;
    }
    json_auto_t *ratings = json_array();
    for (char **name = query.locations; *name; name++) {
        const Site *site = emissions_find_site(request->fleet, *name, error);
        if (!site || !add_ratings(ratings, site, &query, error)) {
            return false;
        }
    }
    if (json_array_size(ratings) == 0) {
        return reply_bytes(request, MHD_HTTP_NO_CONTENT, "application/json", NULL, 0);
    }
    return reply_json(request, MHD_HTTP_OK, only_best ? lowest_of(ratings) : json_incref(ratings));
}

bool get_emissions(Request *request, GError **error)
{
    return emissions_conclude(reply_ratings(request, false, error), error);
}

bool get_best_emissions(Request *request, GError **error)
{
    return emissions_conclude(reply_ratings(request, true, error), error);
}

static json_t *average_of(const Fleet *fleet, const char *location, const EmissionsQuery *query,
                          GError **error)
{
    const Site *site = emissions_find_site(fleet, location, error);
    if (!site) {
        return NULL;
    }
    const Series *series = site->carbon.series;
    Time length_s = query->to - query->from;
    if (query->to == TIME_NEVER || length_s <= 0 || length_s > 10 * YEAR_S) {
        fail_field(error, "", "endTime", "must be after startTime, by ten years at most");
        return NULL;
    }
    if (!is_within_reach(series, query->from) || !is_within_reach(series, query->to)) {
        fail_field(error, "", "startTime", "the data of %s covers only %s to %s", location,
                   time_format(series_start(series)).text, time_format(series_end(series)).text);
        return NULL;
    }
    bool estimated = false;
    for (Time time = query->from; time < query->to && !estimated;) {
        SeriesPoint point = series_at(series, time);
        estimated = point.estimated;
        time = point.end;
    }
    return json_pack("{ss so so sf sb sb}", "location", location, "startTime",
                     time_to_json(query->from), "endTime", time_to_json(query->to),
                     "carbonIntensity",
                     series_integral(series, query->from, query->to) / (double)length_s,
                     "estimated", estimated, "synthetic", site->carbon.synthetic);
}

bool get_average_emissions(Request *request, GError **error)
{
    g_auto(EmissionsQuery) query = EMISSIONS_QUERY_EMPTY;
    json_t *average = emissions_read_query(request, average_fields, &query, error)
                          ? average_of(request->fleet, query.location, &query, error)
                          : NULL;
    return emissions_conclude(average && reply_json(request, MHD_HTTP_OK, average), error);
}

bool post_average_emissions(Request *request, GError **error)
{
    return emissions_conclude(emissions_reply_batch(request, average_fields, average_of, error),
                              error);
}

bool get_locations(Request *request, GError **error)
{
    const Fleet *fleet = request->fleet;
    json_auto_t *locations = json_object();
    for (const Site *site = fleet->sites; site < fleet->sites + fleet->site_count; site++) {
        put(locations, site->name,
            json_pack("{sn sn ss}", "latitude", "longitude", "name", site->name));
    }
    return request_no_query(request, error) &&
           reply_json(request, MHD_HTTP_OK, json_incref(locations));
}
