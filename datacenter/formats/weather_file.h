/* A site's `weather` setting, and the weather that it stands for. */
#pragma once

#include "datacenter/formats/signal.h"
#include "models/weather.h"

typedef struct {
    Air constant; /* NAN if not given */
    json_t *feed;
    bool has_no_values; /* as in SignalSettings */
    char *file;
    bool synthetic;
    StampSettings stamps;
    StampEdge stamp;
    char *column; /* of the temperature */
    char *humidity_column;
    char *unit;
} WeatherSettings;

/* `path` is the object's place in its document. `settings` needs clearing whatever the result. */
bool weather_settings_from_json(const json_t *json, const char *path, WeatherSettings *settings,
                                GError **error);
void weather_settings_clear(WeatherSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeatherSettings, weather_settings_clear)

/* Reads Open-Meteo's JSON, EPW or CSV into all but `weather->source`. `weather` starts out zeroed,
 * and needs clearing whatever the result. */
bool weather_load(const WeatherSettings *settings, Weather *weather, GError **error);

/* The readers that weather_load chooses from. The second takes `text` over. */
bool weather_parse_epw(const char *text, const char *path, Weather *weather, GError **error);
bool weather_parse_csv(char *text, const WeatherSettings *settings, Weather *weather,
                       GError **error);
