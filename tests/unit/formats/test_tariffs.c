#include "datacenter/formats/signal.h"

#include <string.h>

#include "datacenter/formats/yaml.h"
#include "models/forecast.h"
#include "tests/unit/formats/scratch.h"

static Series *load(const char *yaml, GError **error)
{
    json_auto_t *json = yaml_to_json(yaml, strlen(yaml), NULL);
    g_auto(SignalSettings) settings;
    return signal_settings_from_json(json, SIGNAL_PRICE, "price", &settings, error)
               ? signal_load(&settings, "USD", &(Provenance){0}, error)
               : NULL;
}

static Series *load_period(const char *zone, const char *period, GError **error)
{
    g_autofree char *yaml = g_strdup_printf(
        "tariff: {timezone: '%s', per_mwh: 0, periods: [{%s, per_mwh: 1}]}", zone, period);
    return load(yaml, error);
}

static Time at(const char *text)
{
    Time time;
    g_assert_true(time_parse(text, NULL, &time, NULL));
    return time;
}

static void test_windows_follow_local_clocks(void)
{
    const char *const zones[] = {"Europe/Berlin", "Australia/Sydney", "Australia/Lord_Howe",
                                 "America/Santiago"};
    const char *const years[] = {"2030-01-01T00:00Z", "2061-01-01T00:00Z"};
    for (size_t i = 0; i < G_N_ELEMENTS(zones) * G_N_ELEMENTS(years); i++) {
        g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zones[i / 2]);
        g_autoptr(Series) series = load_period(zones[i / 2], "from: '22:00', to: '2:15'", NULL);
        for (Time time = at(years[i % 2]), end = time + YEAR_S; time < end;) {
            SeriesPoint point = series_at(series, time);
            g_assert_cmpint(point.start, <=, time);
            for (; time < point.end; time += 15 * MINUTE_S) {
                g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time);
                g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
                int clock = g_date_time_get_hour(local) * 100 + g_date_time_get_minute(local);
                g_assert_cmpfloat(point.value, ==, clock >= 2200 || clock < 215);
            }
            g_assert_cmpint(time, ==, point.end);
        }
    }
}

static void test_days_of_clock_changes_have_23_and_25_hours(void)
{
    static const struct {
        const char *zone;
        const char *sunday;
        int hours;
    } cases[] = {
        {"Europe/Berlin", "2030-03-31T00:00Z", 23},
        {"Europe/Berlin", "2030-10-27T00:00Z", 25},
        {"Australia/Sydney", "2030-04-07T00:00Z", 25},
        {"Australia/Sydney", "2030-10-06T00:00Z", 23},
        {"Europe/Berlin", "2060-03-28T00:00Z", 23},
        {"Australia/Sydney", "2060-04-04T00:00Z", 25},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Series) series = load_period(cases[i].zone, "days: [Sunday]", NULL);
        Time sunday = at(cases[i].sunday);
        g_assert_cmpfloat(series_integral(series, sunday - DAY_S, sunday + 2 * DAY_S), ==,
                          cases[i].hours * HOUR_S);
    }
}

static void test_the_first_period_wins(void)
{
    g_autoptr(Series) series =
        load("tariff: {timezone: UTC, per_mwh: 10, periods: ["
             "{months: [nov-feb], days: [mon-fri], from: 17:00, to: 19:00, per_mwh: 30},"
             "{days: [mon-fri], per_mwh: 20}]}",
             NULL);
    g_assert_cmpfloat(series_at(series, at("2030-01-04T17:00Z")).value, ==, 30);
    g_assert_cmpfloat(series_at(series, at("2030-01-04T19:00Z")).value, ==, 20);
    g_assert_cmpfloat(series_at(series, at("2030-03-01T17:00Z")).value, ==, 20);
    g_assert_cmpfloat(series_at(series, at("2030-01-05T17:00Z")).value, ==, 10);
}

static void test_charges_add_to_spot_prices_and_their_forecast(void)
{
    g_autofree char *yaml = g_strdup_printf(
        "{file: '%s', exchange_rate: 2, surcharge_per_mwh: 5, surcharge_ratio: 0.5,"
        " tariff: {timezone: UTC, per_mwh: 0, periods: [{days: [sat], per_mwh: 100}]}}",
        scratch_write("spot.csv", "time,EUR/MWh\n2030-01-01T00:00Z,-10\n"));
    g_autoptr(Series) series = load(yaml, NULL);
    Time tuesday = at("2030-01-01T00:00Z");
    g_assert_cmpfloat(series_at(series, tuesday).value, ==, -22.5);
    double means[5];
    forecast_means(series, &(ForecastWindow){tuesday, tuesday, DAY_S, 5}, means);
    g_assert_cmpfloat(means[3], ==, -22.5);
    g_assert_cmpfloat(means[4], ==, 127.5);

    g_autoptr(Series) fixed = load("{constant: 80, surcharge_per_mwh: 20}", NULL);
    g_assert_cmpfloat(series_integral(fixed, tuesday, tuesday + 10), ==, 1000);
}

static void test_bad_tariffs_name_the_key(void)
{
    static const char *const cases[][3] = {
        {"CET+1", "days: [mon]", "price.tariff.timezone: must be an IANA zone*"},
        {"UTC", "days: [weekdays]", "price.tariff.periods[0].days: must be*"},
        {"UTC", "months: [ju]", "price.tariff.periods[0].months: must be*"},
        {"UTC", "from: 8am", "price.tariff.periods[0].from: must be*"},
        {"UTC", "to: '24:30'", "price.tariff.periods[0].to: must be*"},
        {"UTC", "from: '8:00', to: '08:00'", "*to: is the same as from*"},
    };
    GError *error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_null(load_period(cases[i][0], cases[i][1], &error));
        assert_refused(&error, cases[i][2]);
    }
    g_assert_null(load("tariff: {per_mwh: 1, periods: [{per_mwh: 2}]}", &error));
    assert_refused(&error, "price.tariff.timezone: is required*");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tariffs/local-clocks", test_windows_follow_local_clocks);
    g_test_add_func("/tariffs/clock-changes", test_days_of_clock_changes_have_23_and_25_hours);
    g_test_add_func("/tariffs/first-period", test_the_first_period_wins);
    g_test_add_func("/tariffs/spot", test_charges_add_to_spot_prices_and_their_forecast);
    g_test_add_func("/tariffs/refusals", test_bad_tariffs_name_the_key);
    return scratch_run_tests();
}
