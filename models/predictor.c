#include "models/predictor.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define HISTORY_DAYS 28
#define SPIKE_DEVIATIONS 3
#define SHAPE_WEIGHT_PER_DAY 0.9
#define LEVEL_WEIGHT_PER_DAY 0.8
#define WEEKDAY_DOUBT 10 /* in days that showed no effect, added to those seen */
#define LASTING_SHARE 0.7
#define LASTING_PER_HOUR 0.99
#define ECHO_SHARE 0.5
#define MOMENTUM_GAIN 2
#define MOMENTUM_PER_HOUR 0.5
#define PERSISTENCE_LAG 4
#define MOST_PERSISTENCE 0.99
#define NEGLIGIBLE 1e-12

/* Sums are kept by hour of the day, which lets the compiler use vector instructions. */
typedef double Day[HOURS_PER_DAY];

typedef struct {
    double values[HISTORY_DAYS * HOURS_PER_DAY]; /* the oldest first */
    int days;
} History;

static double *day_of(History *history, int day)
{
    return history->values + day * HOURS_PER_DAY;
}

static double day_mean(const Day day)
{
    double sum = 0;
    for (int hour = 0; hour < HOURS_PER_DAY; hour += 4) {
        sum += (day[hour] + day[hour + 1]) + (day[hour + 2] + day[hour + 3]);
    }
    return sum / HOURS_PER_DAY;
}

static void mean_day(History *history, double *restrict means)
{
    Day sums = {0};
    for (int day = 0; day < history->days; day++) {
        const double *values = day_of(history, day);
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            sums[hour] += values[hour];
        }
    }
    for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
        means[hour] = sums[hour] / history->days;
    }
}

/* A spike says little about tomorrow, so values are held near the mean for their hour. */
static void clip_spikes(History *history)
{
    Day means;
    mean_day(history, means);
    double mean = day_mean(means);
    Day deviations = {0};
    for (int day = 0; day < history->days; day++) {
        const double *values = day_of(history, day);
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            deviations[hour] += fabs(values[hour] - mean);
        }
    }
    double reach = SPIKE_DEVIATIONS * day_mean(deviations) / history->days;
    for (int day = 0; day < history->days; day++) {
        double *values = day_of(history, day);
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            double raised = MAX(values[hour], means[hour] - reach);
            values[hour] = MIN(raised, means[hour] + reach);
        }
    }
}

/* Recent days count for more, and the level follows them faster than the shape does. */
static void weigh_profile(History *history, double *restrict profile)
{
    Day shape = {0};
    Day level = {0};
    double shape_weight = 0;
    double level_weight = 0;
    for (int day = 0; day < history->days; day++) {
        const double *values = day_of(history, day);
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            shape[hour] = shape[hour] * SHAPE_WEIGHT_PER_DAY + values[hour];
            level[hour] = level[hour] * LEVEL_WEIGHT_PER_DAY + values[hour];
        }
        shape_weight = shape_weight * SHAPE_WEIGHT_PER_DAY + 1;
        level_weight = level_weight * LEVEL_WEIGHT_PER_DAY + 1;
    }
    double offset = day_mean(level) / level_weight - day_mean(shape) / shape_weight;
    for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
        profile[hour] = shape[hour] / shape_weight + offset;
    }
}

static void subtract_mean_day(History *history)
{
    Day means;
    mean_day(history, means);
    for (int day = 0; day < history->days; day++) {
        double *values = day_of(history, day);
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            values[hour] -= means[hour];
        }
    }
}

/* The profile with the effect of the same weekday in the weeks before `day`. */
static void usual_on(History *anomalies, const Day profile, int day, double *restrict usual)
{
    Day sums = {0};
    for (int earlier = day - DAYS_PER_WEEK; earlier >= 0; earlier -= DAYS_PER_WEEK) {
        const double *values = day_of(anomalies, earlier);
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            sums[hour] += values[hour];
        }
    }
    int weeks = day / DAYS_PER_WEEK;
    double weight = 1.0 / (weeks + WEEKDAY_DOUBT);
    for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
        usual[hour] = profile[hour] + sums[hour] * weight;
    }
}

/* The mean square of the change over `lag` hours. */
static double mean_square_change(History *anomalies, int lag)
{
    Day sums = {0};
    for (int day = 1; day < anomalies->days; day++) {
        const double *values = day_of(anomalies, day);
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            double change = values[hour] - (lag ? values[hour - lag] : 0);
            sums[hour] += change * change;
        }
    }
    return day_mean(sums) + NEGLIGIBLE;
}

/* Both correlations follow from how the mean square of a change grows with its lag. */
static void learn_dynamics(Predictor *predictor, History *anomalies, double last_change)
{
    double correlation =
        1 - mean_square_change(anomalies, PERSISTENCE_LAG) / mean_square_change(anomalies, 0) / 2;
    predictor->persistence =
        fmin(pow(fmax(correlation, 0), 1.0 / PERSISTENCE_LAG), MOST_PERSISTENCE);
    double change_correlation =
        mean_square_change(anomalies, 2) / mean_square_change(anomalies, 1) / 2 - 1;
    predictor->momentum = MOMENTUM_GAIN * CLAMP(change_correlation, -1, 1) * last_change;
}

static void find_range(Predictor *predictor, History *history)
{
    Day lows;
    Day highs;
    memcpy(lows, history->values, sizeof lows);
    memcpy(highs, history->values, sizeof highs);
    for (int day = 1; day < history->days; day++) {
        const double *values = day_of(history, day);
        for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
            lows[hour] = MIN(lows[hour], values[hour]);
            highs[hour] = MAX(highs[hour], values[hour]);
        }
    }
    predictor->lowest = INFINITY;
    predictor->highest = -INFINITY;
    for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
        predictor->lowest = MIN(predictor->lowest, lows[hour]);
        predictor->highest = MAX(predictor->highest, highs[hour]);
    }
}

void predictor_fit(Predictor *predictor, const double *hours, size_t count)
{
    History history;
    history.days = (int)MIN(count / HOURS_PER_DAY, HISTORY_DAYS);
    memcpy(history.values, hours + count - history.days * HOURS_PER_DAY,
           history.days * sizeof(Day));
    find_range(predictor, &history);
    clip_spikes(&history);
    Day profile;
    Day departures;
    weigh_profile(&history, profile);
    memcpy(departures, day_of(&history, history.days - 1), sizeof departures);

    subtract_mean_day(&history);
    for (int day = 0; day < DAYS_PER_WEEK; day++) {
        usual_on(&history, profile, history.days + day, predictor->usual[day]);
    }
    Day last_usual;
    usual_on(&history, profile, history.days - 1, last_usual);
    for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
        departures[hour] -= last_usual[hour];
    }
    double mean_departure = day_mean(departures);
    for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
        predictor->echo[hour] = ECHO_SHARE * (departures[hour] - mean_departure);
    }
    const double *latest = &departures[HOURS_PER_DAY - 1];
    predictor->lasting = LASTING_SHARE * mean_departure;
    predictor->passing = *latest - predictor->lasting;
    learn_dynamics(predictor, &history, latest[0] - latest[-1]);
    predictor->hour = -1;
    predictor->lasting_left = predictor->passing_left = predictor->momentum_left = 1;
}

/* Stops short of subnormal numbers, which are slow. */
static double fade(double left, double per_hour, int64_t hours)
{
    return left < NEGLIGIBLE ? 0 : left * (hours == 1 ? per_hour : pow(per_hour, (double)hours));
}

double predictor_at(Predictor *predictor, int64_t hour)
{
    int64_t hours = hour - predictor->hour;
    predictor->hour = hour;
    predictor->lasting_left = fade(predictor->lasting_left, LASTING_PER_HOUR, hours);
    predictor->passing_left = fade(predictor->passing_left, predictor->persistence, hours);
    predictor->momentum_left = fade(predictor->momentum_left, MOMENTUM_PER_HOUR, hours);
    double echo = predictor->echo[hour % HOURS_PER_DAY] * (1 - predictor->passing_left);
    double passing = predictor->passing + predictor->momentum * (1 - predictor->momentum_left);
    double value = predictor->usual[hour / HOURS_PER_DAY % DAYS_PER_WEEK][hour % HOURS_PER_DAY] +
                   (predictor->lasting + echo) * predictor->lasting_left +
                   passing * predictor->passing_left;
    return CLAMP(value, predictor->lowest, predictor->highest);
}
