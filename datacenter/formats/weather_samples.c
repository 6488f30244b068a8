#include "datacenter/formats/weather_samples.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/unit.h"

/* Sensors, and so weather files, overshoot in fog. */
#define HIGHEST_READ_HUMIDITY_PERCENT 110

Degrees degrees_in(const char *text)
{
    static const char *const spellings[][6] = {
        [DEGREES_CELSIUS] = {"c", "degc", "celsius"},
        [DEGREES_FAHRENHEIT] = {"f", "degf", "fahrenheit"},
        [DEGREES_KELVIN] = {"k", "kelvin"},
    };
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "°", " ", 0);
    g_string_replace(plain, "º", " ", 0);
    g_string_replace(plain, "℉", " f", 0);
    g_string_replace(plain, "℃", " c", 0);
    g_auto(GStrv) words = header_words(plain->str);
    Degrees found = DEGREES_UNSTATED;
    for (char **word = words; *word; word++) {
        for (Degrees degrees = 0; degrees < DEGREES_UNSTATED; degrees++) {
            found = g_strv_contains(spellings[degrees], *word) ? degrees : found;
        }
    }
    return found;
}

double degrees_to_celsius(Degrees degrees, double value)
{
    if (degrees == DEGREES_FAHRENHEIT) {
        return (value - 32) / 1.8;
    }
    return degrees == DEGREES_KELVIN ? value - ZERO_CELSIUS_K : value;
}

double humidity_at_dew_point(double temperature_c, double dew_point_c)
{
    return 100 * saturation_pressure_pa(dew_point_c) / saturation_pressure_pa(temperature_c);
}

WeatherSamples weather_samples_new(const char *name)
{
    return (WeatherSamples){name, g_array_new(FALSE, FALSE, sizeof(Sample)),
                            g_array_new(FALSE, FALSE, sizeof(Sample))};
}

void weather_samples_clear(WeatherSamples *samples)
{
    g_array_unref(samples->temperatures);
    g_array_unref(samples->humidities);
}

bool weather_samples_add(WeatherSamples *samples, Sample when, Air air, GError **error)
{
    if (air.temperature_c < LOWEST_TEMPERATURE_C || air.temperature_c > HIGHEST_TEMPERATURE_C) {
        return fail_at(error, samples->name, when.line,
                       "%g C at %s is no outdoor temperature; if the file is in F or K, set unit",
                       air.temperature_c, time_format(when.point.start).text);
    }
    if (air.humidity_percent < 0 || air.humidity_percent > HIGHEST_READ_HUMIDITY_PERCENT) {
        return fail_at(error, samples->name, when.line, "%g%% at %s is no relative humidity",
                       air.humidity_percent, time_format(when.point.start).text);
    }
    when.point.value = air.temperature_c;
    g_array_append_val(samples->temperatures, when);
    when.point.value = air.humidity_percent > 100 ? 100 : air.humidity_percent;
    g_array_append_val(samples->humidities, when);
    return true;
}

bool weather_samples_finish(WeatherSamples *samples, SampleTiming timing, Weather *weather,
                            GError **error)
{
    g_autofree char *temperature = g_strconcat(samples->name, " (temperature)", NULL);
    g_autofree char *humidity = g_strconcat(samples->name, " (humidity)", NULL);
    weather->temperature_c = samples_to_series(samples->temperatures, timing, temperature, error);
    if (!weather->temperature_c) {
        return false;
    }
    weather->humidity_percent = samples_to_series(samples->humidities, timing, humidity, error);
    return weather->humidity_percent &&
           (weather_start(weather) < weather_end(weather) ||
            fail_at(error, samples->name, 0, "no time has both a temperature and a humidity"));
}
