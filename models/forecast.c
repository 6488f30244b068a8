#include "models/forecast.h"

void forecast_means(const Series *series, const ForecastWindow *window, double *means)
{
    SeriesReader reader;
    series_reader_open(&reader, series, window->known_at);
    series_reader_means(&reader, window->start, window->step_s, window->count, means);
}
