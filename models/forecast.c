#include "models/forecast.h"

void forecast_means(const Series *series, const ForecastWindow *window, double *means)
{
    SeriesPoint point = {.end = window->start};
    for (int step = 0; step < window->count; step++) {
        Time from = window->start + step * window->step_s;
        Time to = from + window->step_s;
        double sum = 0;
        while (from < to) {
            if (point.end <= from) {
                point = series_at_as_known(series, from, window->known_at);
            }
            Time until = MIN(point.end, to);
            sum += point.value * (double)(until - from);
            from = until;
        }
        means[step] = sum / (double)window->step_s;
    }
}
