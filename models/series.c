#include "models/series.h"

struct Series {
    GArray *points; /* SeriesPoint, with no gaps */
    bool daily;
};

static const SeriesPoint *point_at(const Series *series, size_t index)
{
    return &g_array_index(series->points, SeriesPoint, index);
}

/* The last point that starts at or before `time`, or the first. */
static size_t find(const Series *series, Time time)
{
    size_t low = 0;
    size_t high = series->points->len;
    /* Most series are evenly spaced, and then the first guess is right. */
    const SeriesPoint *first = point_at(series, 0);
    size_t guess = MAX(time - first->start, 0) / (first->end - first->start);
    if (guess < high && point_at(series, guess)->start <= time &&
        time < point_at(series, guess)->end) {
        return guess;
    }
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (point_at(series, middle)->start <= time) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The interval that holds `time`, from the points up to `last` only. */
static SeriesPoint extend(const Series *series, size_t last, Time time)
{
    Time start = point_at(series, 0)->start;
    Time end = point_at(series, last)->end;
    if (start <= time && time < end) {
        return *point_at(series, find(series, time));
    }
    bool after = time >= end;
    Time shift = after ? time_ceil(time - end + 1, DAY_S) : time_floor(time - start, DAY_S);
    Time day_start = shift + (after ? end - DAY_S : start);
    SeriesPoint point = {day_start, day_start + DAY_S, 0, !series->daily};
    Time same_hour = time - shift;
    if (start <= same_hour && same_hour < end) {
        const SeriesPoint *seen = point_at(series, find(series, same_hour));
        point.start = MAX(point.start, seen->start + shift);
        point.end = MIN(point.end, seen->end + shift);
        point.value = seen->value;
    } else if (after) { /* Less than a day is known, and not this hour: hold the nearest value. */
        point.end = start + shift;
        point.value = point_at(series, last)->value;
    } else {
        point.start = end + shift;
        point.value = point_at(series, 0)->value;
    }
    return point;
}

SeriesPoint series_at(const Series *series, Time time)
{
    return extend(series, series->points->len - 1, time);
}

SeriesPoint series_at_as_known(const Series *series, Time time, Time known_at)
{
    return extend(series, series->daily ? series->points->len - 1 : find(series, known_at), time);
}

Series *series_new(const SeriesPoint *points, size_t count)
{
    Series *series = g_new0(Series, 1);
    series->points = g_array_sized_new(FALSE, FALSE, sizeof(SeriesPoint), count);
    for (size_t i = 0; i < count; i++) {
        while (i > 0 && series_end(series) < points[i].start) {
            SeriesPoint filler = series_at(series, series_end(series));
            filler.end = MIN(filler.end, points[i].start);
            g_array_append_val(series->points, filler);
        }
        g_array_append_vals(series->points, &points[i], 1);
    }
    return series;
}

Series *series_new_daily(const double *values, size_t count)
{
    g_autofree SeriesPoint *points = g_new(SeriesPoint, count);
    Time step_s = DAY_S / (Time)count;
    for (size_t i = 0; i < count; i++) {
        points[i] = (SeriesPoint){(Time)i * step_s, (Time)(i + 1) * step_s, values[i], false};
    }
    Series *series = series_new(points, count);
    series->daily = true;
    return series;
}

void series_free(Series *series)
{
    if (series) {
        g_array_unref(series->points);
        g_free(series);
    }
}

const SeriesPoint *series_points(const Series *series, size_t *count)
{
    *count = series->points->len;
    return point_at(series, 0);
}

Time series_start(const Series *series)
{
    return series->daily ? 0 : point_at(series, 0)->start;
}

Time series_end(const Series *series)
{
    return series->daily ? TIME_NEVER : point_at(series, series->points->len - 1)->end;
}

double series_integral(const Series *series, Time from, Time to)
{
    if (series->points->len == 1) {
        return point_at(series, 0)->value * (double)(to - from);
    }
    double sum = 0;
    while (from < to) {
        SeriesPoint point = series_at(series, from);
        Time until = MIN(point.end, to);
        sum += point.value * (double)(until - from);
        from = until;
    }
    return sum;
}
