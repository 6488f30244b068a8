/* A signal over time, constant within each interval: carbon intensity in g/kWh, or a price per
 * MWh. It has a value at every time, because missing is never zero: gaps and the time outside
 * its data repeat the nearest day, and count as estimated. Immutable once made. */
#pragma once

#include "models/timestamp.h"

typedef struct {
    Time start;
    Time end;
    double value;
    bool estimated;
} SeriesPoint;

typedef struct Series Series;

/* `points` are sorted, do not overlap, and number at least one. */
Series *series_new(const SeriesPoint *points, size_t count);

/* The same `count` values, evenly spaced from midnight UTC, on every day. One value makes a
 * constant. `count` divides a day's seconds. */
Series *series_new_daily(const double *values, size_t count);

void series_free(Series *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, series_free)

/* The points with their gaps filled. */
const SeriesPoint *series_points(const Series *series, size_t *count);

/* The span that the data covers; all time for a daily series. */
Time series_start(const Series *series);
Time series_end(const Series *series);

/* The interval that holds `time`. */
SeriesPoint series_at(const Series *series, Time time);

/* The same, had the data ended with the interval that holds `known_at`. */
SeriesPoint series_at_as_known(const Series *series, Time time, Time known_at);

/* The sum over [from, to), in value-seconds. */
double series_integral(const Series *series, Time from, Time to);
