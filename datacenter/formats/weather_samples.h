/* What the readers of weather share. */
#pragma once

#include "datacenter/formats/samples.h"
#include "models/weather.h"

typedef enum {
    DEGREES_CELSIUS,
    DEGREES_FAHRENHEIT,
    DEGREES_KELVIN,
    DEGREES_UNSTATED,
} Degrees;

/* The scale that a header or a unit names, such as "Temperature (°F)". */
Degrees degrees_in(const char *text);
double degrees_to_celsius(Degrees degrees, double value);

double humidity_at_dew_point(double temperature_c, double dew_point_c);

typedef struct {
    const char *name;
    GArray *temperatures; /* Sample */
    GArray *humidities;
} WeatherSamples;

WeatherSamples weather_samples_new(const char *name);
void weather_samples_clear(WeatherSamples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeatherSamples, weather_samples_clear)

/* `when` has the time and the line. Either value of `air` may be NAN. */
bool weather_samples_add(WeatherSamples *samples, Sample when, Air air, GError **error);

bool weather_samples_finish(WeatherSamples *samples, SampleTiming timing, Weather *weather,
                            GError **error);
