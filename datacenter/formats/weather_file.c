#include "datacenter/formats/weather_file.h"

#include <math.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/reply.h"
#include "datacenter/formats/weather_samples.h"

typedef struct {
    WeatherSettings settings;
    json_t *constant;
} WeatherEntry;

static const Air typical_air = {.temperature_c = 15, .humidity_percent = 70};

static const Field weather_fields[] = {
    {FIELD(WeatherEntry, constant, FIELD_OBJECT)},
    {FIELD(WeatherSettings, synthetic, FIELD_BOOL)},
    {FIELD(WeatherSettings, feed, FIELD_OBJECT)},
    {FIELD(WeatherSettings, file, FIELD_TEXT), .min = 1},
    /* The rest go with a file. */
    STAMP_FIELDS(WeatherSettings),
    {FIELD(WeatherSettings, stamp, FIELD_CHOICE), .choices = stamp_edge_names},
    {FIELD(WeatherSettings, column, FIELD_TEXT), .min = 1},
    {FIELD(WeatherSettings, humidity_column, FIELD_TEXT), .min = 1},
    {FIELD(WeatherSettings, unit, FIELD_TEXT), .min = 1, .max = 100},
    {0},
};

static const Field air_fields[] = {
    {FIELD(Air, temperature_c, FIELD_NUMBER), .required = true, .min = LOWEST_TEMPERATURE_C,
     .max = HIGHEST_TEMPERATURE_C},
    {FIELD(Air, humidity_percent, FIELD_NUMBER), .required = true, .max = 100},
    {0},
};

bool weather_settings_from_json(const json_t *json, const char *path, WeatherSettings *settings,
                                GError **error)
{
    WeatherEntry entry = {.settings.constant = {NAN, NAN}};
    bool decoded = codec_decode(weather_fields, json, path, &entry, error);
    json_auto_t *constant = entry.constant;
    *settings = entry.settings;
    if (!decoded) {
        return false;
    }
    settings->has_no_values = settings->feed && !constant && !settings->file;
    if (settings->has_no_values) {
        settings->constant = typical_air;
        return settings_check_no_file(weather_fields, json, path, error);
    }
    if (!constant == !settings->file) {
        return fail_field(error, path, "", "needs exactly one of constant and file, or a feed");
    }
    if (constant) {
        g_autofree char *constant_path = g_strconcat(path, ".constant", NULL);
        return settings_check_no_file(weather_fields, json, path, error) &&
               codec_decode(air_fields, constant, constant_path, &settings->constant, error);
    }
    if (settings->unit && degrees_in(settings->unit) == DEGREES_UNSTATED) {
        return fail_field(error, path, "unit", "must be C, F or K, not \"%s\"", settings->unit);
    }
    return stamp_settings_check(&settings->stamps, path, error);
}

void weather_settings_clear(WeatherSettings *settings)
{
    WeatherEntry entry = {.settings = *settings};
    codec_clear(weather_fields, &entry);
}

static bool read_file(const WeatherSettings *settings, Weather *weather, GError **error)
{
    g_autofree char *text = file_read_text(settings->file, DATA_FILE_LIMIT_MIB, error);
    if (!text) {
        return false;
    }
    if (reply_is_likely(settings->file, text)) {
        return reply_parse_weather(text, settings->file, weather, error);
    }
    if (g_regex_match_simple("^\"?DATA PERIODS\\b", text, G_REGEX_CASELESS | G_REGEX_MULTILINE,
                             0)) {
        return weather_parse_epw(text, settings->file, weather, error);
    }
    return weather_parse_csv(g_steal_pointer(&text), settings, weather, error);
}

bool weather_load(const WeatherSettings *settings, Weather *weather, GError **error)
{
    weather->synthetic = settings->synthetic;
    weather->elevation_m = NAN;
    weather->provenance.issued_at = TIME_NEVER;
    if (!settings->file) {
        weather->temperature_c = series_new_daily(&settings->constant.temperature_c, 1);
        weather->humidity_percent = series_new_daily(&settings->constant.humidity_percent, 1);
        return true;
    }
    if (!read_file(settings, weather, error)) {
        return false;
    }
    return !(weather->elevation_m < LOWEST_ALTITUDE_M ||
             weather->elevation_m > HIGHEST_ALTITUDE_M) ||
           fail_at(error, settings->file, 0, "its elevation, %g m, is not from %d to %d",
                   weather->elevation_m, LOWEST_ALTITUDE_M, HIGHEST_ALTITUDE_M);
}
