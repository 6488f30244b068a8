#include "models/series.h"

#include <math.h>

#include "models/issued.h"
#include "models/tariff.h"

#define MEAN_YEAR_S 31556952
#define ISSUED_HALF_LIFE_S (12 * HOUR_S)

struct Series {
    GArray *points;  /* SeriesPoint, with no gaps */
    GArray *hours;   /* double: the mean of each whole hour from the first point's start */
    double open_sum; /* over the hour that is not yet whole, in value-hours */
    Tariff *tariff;
    Issued *issued;
    Series *lender; /* owns `tariff` and `issued`, unless it is NULL */
    bool stands_in;
    bool daily;
    bool yearly;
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
    size_t guess = time < first->end ? 0 : (time - first->start) / (first->end - first->start);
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

/* The whole days by which `time` lies from the same date in the data's own year. */
static Time year_shift_s(const Series *series, Time time)
{
    if (!series->yearly || (series_start(series) <= time && time < series_end(series))) {
        return 0;
    }
    return time_floor(time_floor(time - series_start(series), MEAN_YEAR_S) + DAY_S / 2, DAY_S);
}

static SeriesPoint shifted(SeriesPoint point, Time shift_s)
{
    return (SeriesPoint){point.start + shift_s, point.end + shift_s, point.value,
                         point.estimated || shift_s != 0};
}

SeriesPoint series_data_at(const Series *series, Time time)
{
    Time shift_s = year_shift_s(series, time);
    SeriesPoint point = shifted(extend(series, series->points->len - 1, time - shift_s), shift_s);
    point.estimated |= series->stands_in;
    return point;
}

SeriesPoint series_at(const Series *series, Time time)
{
    const Tariff *tariff = series->tariff;
    SeriesPoint point = series_data_at(series, time);
    return tariff ? tariff_charge(tariff, point, tariff_rate_at(tariff, time)) : point;
}

void series_reader_open(SeriesReader *reader, const Series *series, Time known_at)
{
    reader->series = series;
    reader->known_at = known_at;
    reader->sees_all = series->daily || (series->yearly && known_at == TIME_NEVER);
    reader->shift_s = reader->sees_all ? 0 : year_shift_s(series, known_at);
    reader->last = find(series, known_at - reader->shift_s);
    reader->fitted = false;
    reader->departure = 0;
    reader->departed = -TIME_NEVER;
    reader->rate = (SeriesPoint){.end = -TIME_NEVER};
}

/* `time` is in the data's own year. */
static SeriesPoint known_or_predicted(SeriesReader *reader, Time time)
{
    const Series *series = reader->series;
    Time first = point_at(series, 0)->start;
    Time end = point_at(series, reader->last)->end;
    Time known_hours = (end - first) / HOUR_S;
    if (time < end || known_hours < PREDICTOR_LEAST_HOURS) {
        return extend(series, reader->last, time);
    }
    if (!reader->fitted) {
        predictor_fit(&reader->predictor, &g_array_index(series->hours, double, 0), known_hours);
        reader->fitted = true;
    }
    Time hour = (time - first) / HOUR_S;
    Time start = first + hour * HOUR_S;
    return (SeriesPoint){MAX(start, end), start + HOUR_S,
                         predictor_at(&reader->predictor, hour - known_hours), true};
}

static double faded(double departure, Time elapsed_s)
{
    return departure * exp2((double)-elapsed_s / ISSUED_HALF_LIFE_S);
}

/* An issued forecast is joined to the last known value, and the builtin one to its end, since a
 * step at either seam would draw jobs to one side of it. */
static SeriesPoint known_or_issued(SeriesReader *reader, Time time)
{
    SeriesPoint point = known_or_predicted(reader, time);
    const Issued *forecasts = reader->series->issued;
    const SeriesPoint *last = point_at(reader->series, reader->last);
    if (!forecasts || time < last->end) {
        return point;
    }
    double least = MIN(0, MIN(point.value, last->value));
    const SeriesPoint *issued = issued_find(forecasts, time, reader->known_at);
    if (!issued) {
        point.value = MAX(least, point.value + faded(reader->departure, time - reader->departed));
        return point;
    }
    const SeriesPoint *expected = issued_find(forecasts, last->start, reader->known_at);
    double error = expected ? faded(last->value - expected->value, issued->start - last->start) : 0;
    double value = MAX(MIN(least, issued->value), issued->value + error);
    reader->departure = value - point.value;
    reader->departed = time;
    return (SeriesPoint){MAX(issued->start, last->end), issued->end, value, true};
}

/* A tariff is a contract, so its future is known. */
static SeriesPoint reader_at(SeriesReader *reader, Time time)
{
    const Tariff *tariff = reader->series->tariff;
    SeriesPoint point = reader->sees_all ? series_data_at(reader->series, time)
                                         : shifted(known_or_issued(reader, time - reader->shift_s),
                                                   reader->shift_s);
    if (tariff && reader->rate.end <= time) {
        reader->rate = tariff_rate_at(tariff, time);
    }
    return tariff ? tariff_charge(tariff, point, reader->rate) : point;
}

void series_reader_means(SeriesReader *reader, Time start, Time step_s, int count, double *means)
{
    SeriesPoint point = {.end = start};
    for (int step = 0; step < count; step++) {
        Time from = start + step * step_s;
        Time to = from + step_s;
        if (point.end <= from) {
            point = reader_at(reader, from);
        }
        means[step] = point.value;
        while (point.end < to) {
            double before = point.value;
            double share = (double)(to - point.end) / (double)step_s;
            point = reader_at(reader, point.end);
            means[step] += (point.value - before) * share;
        }
    }
}

static void append(Series *series, const SeriesPoint *point)
{
    g_array_append_vals(series->points, point, 1);
    Time hour_end = point_at(series, 0)->start + ((Time)series->hours->len + 1) * HOUR_S;
    Time time = point->start;
    for (; hour_end <= point->end; time = hour_end, hour_end += HOUR_S) {
        double mean = series->open_sum + point->value * ((double)(hour_end - time) / HOUR_S);
        g_array_append_val(series->hours, mean);
        series->open_sum = 0;
    }
    series->open_sum += point->value * ((double)(point->end - time) / HOUR_S);
}

/* In intervals as long as the last one. */
static void fill_gap(Series *series, Time until)
{
    SeriesReader reader;
    series_reader_open(&reader, series, TIME_NEVER);
    SeriesPoint filler = *point_at(series, reader.last);
    Time step_s = filler.end - filler.start;
    while (filler.end < until) {
        filler = (SeriesPoint){filler.end, MIN(filler.end + step_s, until), 0, true};
        series_reader_means(&reader, filler.start, filler.end - filler.start, 1, &filler.value);
        append(series, &filler);
    }
}

Series *series_new(const SeriesPoint *points, size_t count)
{
    Series *series = g_atomic_rc_box_new0(Series);
    series->points = g_array_sized_new(FALSE, FALSE, sizeof(SeriesPoint), count);
    series->hours = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && points[i - 1].end < points[i].start) {
            fill_gap(series, points[i].start);
        }
        append(series, &points[i]);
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

void series_repeat_yearly(Series *series)
{
    series->yearly = true;
}

bool series_repeats_yearly(const Series *series)
{
    return series->yearly;
}

void series_set_tariff(Series *series, Tariff *tariff)
{
    series->tariff = tariff;
}

void series_set_issued(Series *series, Issued *issued)
{
    series->issued = issued;
}

void series_borrow_tariff(Series *series, Series *lender)
{
    series->tariff = lender->tariff;
    series->issued = lender->issued;
    series->lender = series_share(lender);
}

void series_let_stand_in(Series *series)
{
    series->stands_in = true;
}

bool series_stands_in(const Series *series)
{
    return series->stands_in;
}

Series *series_share(Series *series)
{
    return g_atomic_rc_box_acquire(series);
}

static void series_clear(void *data)
{
    Series *series = data;
    g_array_unref(series->points);
    g_array_unref(series->hours);
    tariff_free(series->lender ? NULL : series->tariff);
    series_free(series->lender);
    issued_free(series->lender ? NULL : series->issued);
}

void series_free(Series *series)
{
    if (series) {
        g_atomic_rc_box_release_full(series, series_clear);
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
    if (series->points->len == 1 && !series->tariff) {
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
