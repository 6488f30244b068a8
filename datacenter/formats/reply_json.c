/* The services that send carbon intensity or prices as JSON. */
#include "datacenter/formats/reply_parts.h"

#include <math.h>
#include <string.h>

#define WATTTIME_PERIOD_S 300
#define G_PER_KWH "g/kWh"

/* An actual value where there is one, and else the forecast. */
static SeriesPoint *add_best(Reply *reply, const json_t *time, const json_t *actual,
                             const json_t *forecast, GError **error)
{
    bool known = actual && !json_is_null(actual);
    return reply_add(reply, time, known ? actual : forecast, !known, error);
}

static bool add_electricity_maps(Reply *reply, const json_t *item, bool forecast, GError **error)
{
    const char *factors = reply_text_at(item, "emissionFactorType");
    if (factors) {
        reply->provenance.basis = strcmp(factors, "direct") == 0 ? BASIS_DIRECT : BASIS_LIFECYCLE;
    }
    reply_note_issue(reply, item, "updatedAt");
    return reply_add(reply, json_object_get(item, "datetime"),
                     json_object_get(item, "carbonIntensity"),
                     forecast || json_is_true(json_object_get(item, "isEstimated")), error);
}

/* `items` is NULL in the reply that holds only the latest value. */
static bool parse_electricity_maps(const json_t *json, const json_t *items, Reply *reply,
                                   GError **error)
{
    reply_describe(reply, "Electricity Maps", SIGNAL_CARBON, G_PER_KWH,
                   reply_text_at(json, "zone"));
    reply->timing = SAMPLES_STARTS;
    reply_note_issue(reply, json, "updatedAt");
    bool forecast = json_object_get(json, "forecast");
    for (size_t i = 0; i < json_array_size(items); i++) {
        if (!add_electricity_maps(reply, json_array_get(items, i), forecast, error)) {
            return false;
        }
    }
    return items || add_electricity_maps(reply, json, false, error);
}

/* Adds the points from before `until`. */
static bool add_watttime(Reply *reply, const json_t *items, const json_t *meta, bool forecast,
                         Time until, GError **error)
{
    double period_s = json_number_value(json_object_get(meta, "data_point_period_seconds"));
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        reply_note_issue(reply, item, "last_updated");
        SeriesPoint *point =
            reply_add(reply, json_object_get(item, "point_time"), json_object_get(item, "value"),
                      forecast || json_is_true(json_object_get(item, "imputed_data_used")), error);
        if (!point) {
            return false;
        }
        point->end = point->start +
                     (period_s >= 1 && period_s <= DAY_S ? (Time)period_s : WATTTIME_PERIOD_S);
        g_array_set_size(reply->samples, reply->samples->len - (point->start >= until));
    }
    return true;
}

/* Forecasts come in the order of issue, and each holds until the next one begins. */
static bool add_watttime_issues(Reply *reply, const json_t *issues, const json_t *meta,
                                GError **error)
{
    for (size_t i = 0; i < json_array_size(issues); i++) {
        const json_t *issue = json_array_get(issues, i);
        const json_t *next = json_object_get(json_array_get(issues, i + 1), "forecast");
        Time until = TIME_NEVER;
        reply_time(json_object_get(json_array_get(next, 0), "point_time"), NULL, &until, NULL);
        reply_note_issue(reply, issue, "generated_at");
        if (!add_watttime(reply, json_object_get(issue, "forecast"), meta, true, until, error)) {
            return false;
        }
    }
    return true;
}

static bool parse_watttime(const json_t *data, const json_t *meta, Reply *reply, GError **error)
{
    const char *units = reply_text_at(meta, "units");
    reply_describe(reply, "WattTime", SIGNAL_CARBON, units, reply_text_at(meta, "region"));
    if (g_strcmp0(units, "percentile") == 0) {
        return fail(error, ERROR_INPUT,
                    "this is the signal index, a percentile and not an intensity; use a reply of "
                    "/v3/historical or /v3/forecast");
    }
    const char *type = reply_text_at(meta, "signal_type");
    bool marginal = g_strcmp0(type, "co2_moer") == 0;
    if (!units || (!marginal && g_strcmp0(type, "co2_aoer") != 0)) {
        return fail(error, ERROR_INPUT,
                    "meta must have units, and co2_moer or co2_aoer as its type");
    }
    reply->provenance.accounting = marginal ? ACCOUNTING_MARGINAL : ACCOUNTING_AVERAGE;
    reply->provenance.basis = BASIS_DIRECT;
    reply_note_issue(reply, meta, "generated_at");
    if (json_object_get(json_array_get(data, 0), "forecast")) {
        return add_watttime_issues(reply, data, meta, error);
    }
    return add_watttime(reply, data, meta, reply_text_at(meta, "generated_at"), TIME_NEVER, error);
}

static bool parse_neso(const json_t *items, const char *region, Reply *reply, GError **error)
{
    reply_describe(reply, "NESO", SIGNAL_CARBON, G_PER_KWH, region ? region : "GB");
    reply->provenance.basis = BASIS_DIRECT;
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const json_t *intensity = json_object_get(item, "intensity");
        SeriesPoint *point =
            add_best(reply, json_object_get(item, "from"), json_object_get(intensity, "actual"),
                     json_object_get(intensity, "forecast"), error);
        if (!point || !reply_time(json_object_get(item, "to"), NULL, &point->end, error)) {
            return false;
        }
        if (point->end <= point->start) {
            return fail(error, ERROR_INPUT, "the period from %s does not end after it starts",
                        time_format(point->start).text);
        }
    }
    return true;
}

/* Its prices are in EUR/MWh, whatever its wording of the unit. */
static bool parse_energy_charts(const json_t *json, const json_t *times, Reply *reply,
                                GError **error)
{
    const json_t *prices = json_object_get(json, "price");
    const json_t *actuals = prices ? prices : json_object_get(json, "co2eq");
    const json_t *forecasts = json_object_get(json, "co2eq_forecast");
    reply_describe(reply, "Energy-Charts", prices ? SIGNAL_PRICE : SIGNAL_CARBON,
                   prices ? "EUR/MWh" : G_PER_KWH, NULL);
    reply->timing = SAMPLES_STARTS;
    if (MAX(json_array_size(actuals), json_array_size(forecasts)) != json_array_size(times)) {
        return fail(error, ERROR_INPUT, "price or co2eq must have a value for each unix_seconds");
    }
    for (size_t i = 0; i < json_array_size(times); i++) {
        if (!add_best(reply, json_array_get(times, i), json_array_get(actuals, i),
                      json_array_get(forecasts, i), error)) {
            return false;
        }
    }
    return true;
}

bool reply_parse_services(const json_t *json, Reply *reply, GError **error)
{
    const json_t *data = json_object_get(json, "data");
    const json_t *items = data ? data : json_object_get(json, "history");
    items = items ? items : json_object_get(json, "forecast");
    const json_t *first = json_is_array(items) ? json_array_get(items, 0) : items;
    if (json_object_get(json, "unix_seconds")) {
        return parse_energy_charts(json, json_object_get(json, "unix_seconds"), reply, error);
    }
    if (json_object_get(json_object_get(json, "meta"), "signal_type")) {
        return parse_watttime(data, json_object_get(json, "meta"), reply, error);
    }
    if (json_object_get(items ? first : json, "carbonIntensity")) {
        return parse_electricity_maps(json, items, reply, error);
    }
    if (json_object_get(first, "intensity")) {
        return parse_neso(items, NULL, reply, error);
    }
    if (json_object_get(first, "regionid") && json_array_size(items) <= 1) {
        return parse_neso(json_object_get(first, "data"), reply_text_at(first, "shortname"), reply,
                          error);
    }
    if (json_object_get(first, "regions")) {
        return fail(error, ERROR_INPUT, "NESO: the reply holds every region; ask for one");
    }
    if (items && json_object_size(first) == 0) {
        return fail(error, ERROR_INPUT, "the reply holds no values");
    }
    return fail(error, ERROR_INPUT,
                "this is no carbon or price reply of Electricity Maps, WattTime, NESO or "
                "Energy-Charts; other data goes in a CSV file");
}
