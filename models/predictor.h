/* The builtin forecast: hourly values continued from their last four weeks. It is a daily profile,
 * a weekday effect, and the latest departure from those two, which fades as fast as such
 * departures have lately faded. docs/forecasts.md has its accuracy. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HOURS_PER_DAY 24
#define DAYS_PER_WEEK 7
#define PREDICTOR_LEAST_HOURS (2 * HOURS_PER_DAY)

/* Days and hours count from the end of the history. */
typedef struct {
    double usual[DAYS_PER_WEEK][HOURS_PER_DAY];
    double echo[HOURS_PER_DAY]; /* of how the last day's shape departed from the usual */
    double lasting;             /* the part of the latest departure that fades over days */
    double passing;             /* and the part that fades over hours */
    double momentum;
    double persistence; /* of the passing part, per hour */
    double lowest;
    double highest;

    /* What is left of each part at the hour last asked for. */
    int64_t hour;
    double lasting_left;
    double passing_left;
    double momentum_left;
} Predictor;

/* `count` is at least PREDICTOR_LEAST_HOURS. */
void predictor_fit(Predictor *predictor, const double *hours, size_t count);

/* Hour 0 follows the history. `hour` never falls from one call to the next. */
double predictor_at(Predictor *predictor, int64_t hour);
