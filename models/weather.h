/* The air outside a site, over time. */
#pragma once

#include "models/provenance.h"
#include "models/psychrometrics.h"
#include "models/series.h"

#define LOWEST_TEMPERATURE_C (-90)
#define HIGHEST_TEMPERATURE_C 60
#define LOWEST_ALTITUDE_M (-500)
#define HIGHEST_ALTITUDE_M 6000

typedef struct {
    json_t *source;        /* as configured, or NULL; the file loader makes the other members */
    Series *temperature_c; /* dry bulb; NULL for a site without weather */
    Series *humidity_percent;
    double elevation_m; /* as the file states it, or NAN */
    Provenance provenance;
    bool synthetic;
} Weather;

typedef struct {
    Air air;
    Time start; /* of the interval in which it holds */
    Time end;
    bool estimated;
} WeatherPoint;

WeatherPoint weather_at(const Weather *weather, Time time);

/* The span that both series cover. */
Time weather_start(const Weather *weather);
Time weather_end(const Weather *weather);

void weather_clear(Weather *weather);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Weather, weather_clear)
