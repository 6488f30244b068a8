#include "models/backtest.h"

#include <math.h>

#include "models/forecast.h"

static double hour_mean(const Series *series, Time start)
{
    return series_integral(series, start, start + HOUR_S) / HOUR_S;
}

Backtest backtest_run(const Series *actual, const Series *rival)
{
    Backtest result = {0};
    Time first = time_ceil(series_start(actual), DAY_S) + BACKTEST_WARM_UP_DAYS * DAY_S;
    for (Time day = first; day + DAY_S <= series_end(actual); day += DAY_S, result.days++) {
        double forecast[HOURS_PER_DAY];
        forecast_means(actual, &(ForecastWindow){day - 1, day, HOUR_S, HOURS_PER_DAY}, forecast);
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            Time start = day + hour * HOUR_S;
            double value = hour_mean(actual, start);
            result.builtin_error += fabs(forecast[hour] - value);
            result.yesterday_error += fabs(hour_mean(actual, start - DAY_S) - value);
            result.rival_error += rival ? fabs(hour_mean(rival, start) - value) : NAN;
        }
    }
    result.builtin_error /= result.days * HOURS_PER_DAY;
    result.yesterday_error /= result.days * HOURS_PER_DAY;
    result.rival_error /= result.days * HOURS_PER_DAY;
    return result;
}
