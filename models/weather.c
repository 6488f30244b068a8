#include "models/weather.h"

WeatherPoint weather_at(const Weather *weather, Time time)
{
    SeriesPoint temperature = series_at(weather->temperature_c, time);
    SeriesPoint humidity = series_at(weather->humidity_percent, time);
    return (WeatherPoint){
        .air = {temperature.value, humidity.value},
        .start = MAX(temperature.start, humidity.start),
        .end = MIN(temperature.end, humidity.end),
        .estimated = temperature.estimated || humidity.estimated,
    };
}

Time weather_start(const Weather *weather)
{
    return MAX(series_start(weather->temperature_c), series_start(weather->humidity_percent));
}

Time weather_end(const Weather *weather)
{
    return MIN(series_end(weather->temperature_c), series_end(weather->humidity_percent));
}

void weather_clear(Weather *weather)
{
    json_decref(weather->source);
    series_free(weather->temperature_c);
    series_free(weather->humidity_percent);
}
