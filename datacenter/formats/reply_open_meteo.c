/* Weather from Open-Meteo's forecast and archive. */
#include "datacenter/formats/reply_parts.h"

#include <math.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/weather_samples.h"

typedef struct {
    const json_t *times;
    const json_t *temperatures;
    const json_t *moistures;
    bool dew_points; /* in place of relative humidity */
    Degrees degrees;
} Columns;

static const json_t *either(const json_t *object, const char *key, const char *other_key)
{
    const json_t *value = json_object_get(object, key);
    return value ? value : json_object_get(object, other_key);
}

static bool find_columns(const json_t *json, Columns *columns, GError **error)
{
    const json_t *block = either(json, "hourly", "minutely_15");
    const char *unit =
        reply_text_at(either(json, "hourly_units", "minutely_15_units"), "temperature_2m");
    const json_t *humidities = either(block, "relative_humidity_2m", "relativehumidity_2m");
    *columns = (Columns){
        .times = json_object_get(block, "time"),
        .temperatures = json_object_get(block, "temperature_2m"),
        .moistures = humidities ? humidities : either(block, "dew_point_2m", "dewpoint_2m"),
        .dew_points = !humidities,
        .degrees = degrees_in(unit ? unit : ""),
    };
    size_t count = json_array_size(columns->times);
    return (count > 0 && json_array_size(columns->temperatures) == count &&
            json_array_size(columns->moistures) == count) ||
           fail(error, ERROR_INPUT,
                "a reply of Open-Meteo needs temperature_2m and relative_humidity_2m for each "
                "hourly time");
}

static bool read_row(const Columns *columns, size_t row, GTimeZone *zone, Time *time, Air *air,
                     GError **error)
{
    double temperature;
    double moisture;
    if (!reply_time(json_array_get(columns->times, row), zone, time, error) ||
        !reply_number(json_array_get(columns->temperatures, row), &temperature, error) ||
        !reply_number(json_array_get(columns->moistures, row), &moisture, error)) {
        return false;
    }
    *air = (Air){degrees_to_celsius(columns->degrees, temperature), moisture};
    if (columns->dew_points) {
        air->humidity_percent = humidity_at_dew_point(
            air->temperature_c, degrees_to_celsius(columns->degrees, moisture));
    }
    return true;
}

bool reply_parse_weather(const char *text, const char *name, Weather *weather, GError **error)
{
    json_auto_t *json = reply_load_json(text, error);
    Columns columns;
    double offset_s;
    if (!json || !find_columns(json, &columns, error) ||
        !reply_number(json_object_get(json, "utc_offset_seconds"), &offset_s, error)) {
        g_prefix_error(error, "%s: ", name);
        return false;
    }
    /* Its local times keep one offset across clock changes, whatever zone it names. */
    g_autoptr(GTimeZone) zone =
        fabs(offset_s) < DAY_S ? g_time_zone_new_offset((int)offset_s) : NULL;
    g_auto(WeatherSamples) samples = weather_samples_new(name);
    for (size_t row = 0; row < json_array_size(columns.times); row++) {
        Sample when = {0};
        Air air;
        if (!read_row(&columns, row, zone, &when.point.start, &air, error)) {
            g_prefix_error(error, "%s: ", name);
            return false;
        }
        if (!weather_samples_add(&samples, when, air, error)) {
            return false;
        }
    }
    weather->provenance = (Provenance){.service = "Open-Meteo", .issued_at = TIME_NEVER};
    reply_number(json_object_get(json, "elevation"), &weather->elevation_m, NULL);
    return weather_samples_finish(&samples, SAMPLES_STARTS, weather, error);
}
