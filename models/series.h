/* A signal over time, constant within each interval, such as carbon intensity in g/kWh or a price
 * per MWh. It has a value at every time, because missing is never zero: gaps are forecast from what
 * came before, the time outside its data repeats the nearest day, and both count as estimated.
 * Immutable once it is in use. */
#pragma once

#include "models/predictor.h"
#include "models/timestamp.h"

typedef struct {
    Time start;
    Time end;
    double value;
    bool estimated;
} SeriesPoint;

typedef struct Series Series;
typedef struct Tariff Tariff;
typedef struct Issued Issued;

#define SERIES_SPAN_LIMIT_YEARS 100

/* `points` are sorted, do not overlap, number at least one, and span no more than the limit. */
Series *series_new(const SeriesPoint *points, size_t count);

/* The same `count` values, evenly spaced from midnight UTC, on every day. One value makes a
 * constant. `count` divides a day's seconds. */
Series *series_new_daily(const double *values, size_t count);

/* Makes a year of data stand, as an estimate, for every other year too. */
void series_repeat_yearly(Series *series);
bool series_repeats_yearly(const Series *series);

/* Takes `tariff` over, and charges it on top of every value but those of series_points. */
void series_set_tariff(Series *series, Tariff *tariff);

/* Takes `issued` over. Readers prefer those forecasts to the builtin one. */
void series_set_issued(Series *series, Issued *issued);

/* Charges the tariff of `lender`, if it has one, and keeps that series for the purpose. */
void series_borrow_tariff(Series *series, Series *lender);

/* Makes every value an estimate, which only stands in until real ones come. */
void series_let_stand_in(Series *series);
bool series_stands_in(const Series *series);

/* Another owner of the same series. */
Series *series_share(Series *series);

void series_free(Series *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, series_free)

/* The points with their gaps filled. */
const SeriesPoint *series_points(const Series *series, size_t *count);

/* The span that the data covers; all time for a daily series. */
Time series_start(const Series *series);
Time series_end(const Series *series);

/* The interval that holds `time`. */
SeriesPoint series_at(const Series *series, Time time);

/* The same before any tariff. */
SeriesPoint series_data_at(const Series *series, Time time);

/* Reads a series as if its data had ended with the interval that holds `known_at`, and been
 * forecast from there. The times that are read never go back. Its members are private. */
typedef struct {
    const Series *series;
    Time known_at;
    Time shift_s; /* from the data's year to the one being read */
    size_t last;  /* the last point that is known */
    bool sees_all;
    bool fitted;
    Predictor predictor;
    SeriesPoint rate;
    double departure; /* of the last issued value that was read, from the builtin one */
    Time departed;
} SeriesReader;

void series_reader_open(SeriesReader *reader, const Series *series, Time known_at);

/* Writes the mean over each of `count` steps from `start`. */
void series_reader_means(SeriesReader *reader, Time start, Time step_s, int count, double *means);

/* The sum over [from, to), in value-seconds. */
double series_integral(const Series *series, Time from, Time to);
