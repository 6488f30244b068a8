/* How well the builtin forecast would have done on a series, a day ahead from each midnight UTC. */
#pragma once

#include "models/series.h"

/* The days that come before the first forecast. */
#define BACKTEST_WARM_UP_DAYS 7

/* Mean absolute errors of the hourly means. */
typedef struct {
    int days;
    double builtin_error;
    double yesterday_error; /* of "the same hour yesterday" */
    double rival_error;     /* NAN without a rival */
} Backtest;

/* `rival` is NULL, or someone else's day-ahead forecasts of `actual`. */
Backtest backtest_run(const Series *actual, const Series *rival);
