/* What the ledger and the planners pay for cooling and forecasts. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "models/cooling.h"

#define HOURS 8760
#define STEPS 384
#define RUNS 5
#define PEAK_W 1e6

typedef struct {
    Weather weather;
    Cooling *cooling;
    double sum;
} Bench;

static Series *make_year(double mean, double swing)
{
    g_autofree SeriesPoint *points = g_new(SeriesPoint, HOURS);
    for (Time hour = 0; hour < HOURS; hour++) {
        double wave =
            sin(hour * 2 * G_PI / HOURS) + sin(hour * G_PI / 12) / 2 + sin(hour / 19.0) / 3;
        points[hour] =
            (SeriesPoint){hour * HOUR_S, (hour + 1) * HOUR_S, mean + swing * wave, false};
    }
    return series_new(points, HOURS);
}

static void prepare(Bench *bench)
{
    json_auto_t *json = json_pack("{ss}", "plant", "water-economizer");
    cooling_free(bench->cooling);
    bench->cooling = cooling_from_json(json, "", PEAK_W, NULL);
    cooling_set_weather(bench->cooling, &bench->weather, 500);
}

static void look_up(Bench *bench)
{
    for (Time hour = 0; hour < HOURS; hour++) {
        bench->sum += cooling_at(bench->cooling, hour * HOUR_S, PEAK_W * hour / HOURS).facility_w;
    }
}

static void forecast(Bench *bench, bool of_cooling)
{
    double means[STEPS];
    double capacities[STEPS];
    for (Time now = 0; now < HOURS * HOUR_S; now += HOUR_S) {
        ForecastWindow window = {now, now, 15 * MINUTE_S, STEPS};
        if (of_cooling) {
            cooling_forecast(bench->cooling, &window, PEAK_W / 2, means, capacities);
        } else {
            forecast_means(bench->weather.temperature_c, &window, means);
        }
        bench->sum += means[STEPS - 1];
    }
}

static void forecast_signal(Bench *bench)
{
    forecast(bench, false);
}

static void forecast_cooling(Bench *bench)
{
    forecast(bench, true);
}

static double best_us(void (*work)(Bench *), Bench *bench)
{
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        clock_t start = clock();
        work(bench);
        best = fmin(best, (double)(clock() - start) * G_USEC_PER_SEC / CLOCKS_PER_SEC);
    }
    return best;
}

int main(void)
{
    Bench bench = {
        .weather = {.temperature_c = make_year(14, 12), .humidity_percent = make_year(60, -20)}};
    double prepare_us = best_us(prepare, &bench);
    double year_us = best_us(look_up, &bench);
    printf("%8.2f ms  a site-year of hourly PUE, with its wet bulbs and table\n",
           (prepare_us + year_us) / 1e3);
    printf("%8.3f us  facility power at one time and load\n", year_us / HOURS);
    printf("%8.2f us  a signal's forecast\n", best_us(forecast_signal, &bench) / HOURS);
    printf("%8.2f us  a plant's forecast\n", best_us(forecast_cooling, &bench) / HOURS);
    cooling_free(bench.cooling);
    weather_clear(&bench.weather);
    return !isfinite(bench.sum);
}
