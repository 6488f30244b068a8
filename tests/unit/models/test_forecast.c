#include "models/forecast.h"

#include <math.h>

#define START 1893456000 /* 2030-01-01 */
#define QUARTER_S 900
#define STEPS 384

/* In steps of a quarter of an hour. NAN leaves a gap. */
static Series *series_of(const double *values, int count)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(SeriesPoint));
    for (int i = 0; i < count; i++) {
        SeriesPoint point = {START + i * QUARTER_S, START + (i + 1) * QUARTER_S, values[i], false};
        g_array_append_vals(points, &point, !isnan(values[i]));
    }
    return series_new(&g_array_index(points, SeriesPoint, 0), points->len);
}

/* Hourly steps, with a narrow evening peak. */
static double daily_shape(int step)
{
    int hour = step / 4 % 24;
    return hour == 18 ? 900 : 100 + hour;
}

static double *shaped(int count)
{
    double *values = g_new(double, count);
    for (int i = 0; i < count; i++) {
        values[i] = daily_shape(i);
    }
    return values;
}

static void forecast(const double *values, int count, Time known_at, int from, double *means)
{
    g_autoptr(Series) series = series_of(values, count);
    forecast_means(series, &(ForecastWindow){known_at, START + from * QUARTER_S, QUARTER_S, STEPS},
                   means);
}

static void test_a_daily_pattern_continues_from_the_end_of_the_data(void)
{
    for (int count = 96; count < 40 * 96; count += 149) {
        g_autofree double *values = shaped(count);
        double means[STEPS];
        const int starts[] = {count - 10, count + 1000 * 96};
        for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
            forecast(values, count, TIME_NEVER, starts[i], means);
            for (int step = 0; step < STEPS; step++) {
                g_assert_cmpfloat_with_epsilon(means[step], daily_shape(starts[i] + step), 1e-6);
            }
        }
    }
}

static void test_the_future_changes_nothing(void)
{
    const int count = 35 * 96;
    for (int known = 0; known < count - 9; known += 53) {
        g_autofree double *values = shaped(count);
        for (int i = 0; i < count; i++) {
            values[i] += g_test_rand_double_range(-150, 150);
        }
        double before[STEPS];
        double after[STEPS];
        forecast(values, count, START + known * QUARTER_S + 1, known, before);
        for (int i = known + 1; i < count; i++) {
            values[i] = i % 7 == 0 ? NAN : -1e6;
        }
        forecast(values, count - 9, START + known * QUARTER_S + 1, known, after);
        g_assert_cmpmem(before, sizeof before, after, sizeof after);
        g_assert_cmpfloat(before[0], ==, values[known]);
    }
}

static void test_a_spike_is_not_repeated(void)
{
    const int count = 28 * 96;
    g_autofree double *values = shaped(count);
    for (int i = 0; i < count; i++) {
        values[i] = i >= count - 4 ? 5000 : -20 + 30 * sin(i * 2 * G_PI / 96);
    }
    double means[STEPS];
    forecast(values, count, TIME_NEVER, count, means);
    double mean = 0;
    for (int step = 0; step < STEPS; step++) {
        g_assert_cmpfloat(means[step], >=, -50);
        g_assert_cmpfloat(means[step], <, 300);
        mean += means[step] / STEPS;
    }
    g_assert_cmpfloat_with_epsilon(mean, -20, 15);
}

static void test_one_value_is_held(void)
{
    double means[STEPS];
    forecast(&(double){-7}, 1, TIME_NEVER, -100, means);
    for (int step = 0; step < STEPS; step++) {
        g_assert_cmpfloat(means[step], ==, -7);
    }
}

static void test_steps_average_over_intervals(void)
{
    g_autoptr(Series) series = series_of((double[]){1, 2, 3, 10}, 4);
    double mean;
    forecast_means(series, &(ForecastWindow){TIME_NEVER, START + QUARTER_S / 2, 3 * QUARTER_S, 1},
                   &mean);
    g_assert_cmpfloat_with_epsilon(mean, (0.5 + 2 + 3 + 5) / 3, 1e-12);
}

static double quarter_as_known(const Series *series, Time start, Time known_at)
{
    double mean;
    forecast_means(series, &(ForecastWindow){known_at, start, QUARTER_S, 1}, &mean);
    return mean;
}

static void test_gaps_are_filled_by_the_forecast(void)
{
    const int count = 10 * 96;
    const int gap = 9 * 96;
    g_autofree double *values = shaped(count);
    values[gap - 1] += 60;
    values[gap] = values[gap + 1] = NAN;
    g_autoptr(Series) series = series_of(values, count);
    Time time = START + gap * QUARTER_S;
    SeriesPoint filled = series_at(series, time);
    g_assert_true(filled.estimated);
    g_assert_cmpint(filled.end, ==, time + QUARTER_S);
    g_assert_cmpfloat(filled.value, ==, quarter_as_known(series, time, time - 1));
    g_assert_cmpfloat(filled.value, !=, daily_shape(gap));
    g_assert_cmpfloat_with_epsilon(filled.value, daily_shape(gap), 15);
}

static void test_a_typical_year_repeats(void)
{
    SeriesPoint days[365];
    for (int day = 0; day < 365; day++) {
        days[day] = (SeriesPoint){START + day * DAY_S, START + (day + 1) * DAY_S, day, false};
    }
    g_autoptr(Series) series = series_new(days, G_N_ELEMENTS(days));
    series_repeat_yearly(series);
    const char *const julys[] = {"1999-07-01T12:00Z", "2024-07-01T12:00Z", "2077-07-01T12:00Z"};
    for (size_t i = 0; i < G_N_ELEMENTS(julys); i++) {
        Time time;
        g_assert_true(time_parse(julys[i], NULL, &time, NULL));
        SeriesPoint point = series_at(series, time);
        g_assert_true(point.estimated && point.start <= time && time < point.end);
        g_assert_cmpfloat_with_epsilon(point.value, 181, 1.5);
        Time later = time + 30 * DAY_S;
        g_assert_cmpfloat(quarter_as_known(series, later, time), <=, point.value);
        g_assert_cmpfloat(quarter_as_known(series, later, TIME_NEVER), ==, point.value + 30);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/forecast/continues", test_a_daily_pattern_continues_from_the_end_of_the_data);
    g_test_add_func("/forecast/future", test_the_future_changes_nothing);
    g_test_add_func("/forecast/spike", test_a_spike_is_not_repeated);
    g_test_add_func("/forecast/one-value", test_one_value_is_held);
    g_test_add_func("/forecast/steps", test_steps_average_over_intervals);
    g_test_add_func("/forecast/gaps", test_gaps_are_filled_by_the_forecast);
    g_test_add_func("/forecast/typical-year", test_a_typical_year_repeats);
    return g_test_run();
}
