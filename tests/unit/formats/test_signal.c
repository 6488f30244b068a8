#include "datacenter/formats/signal.h"

#include <string.h>

#include "datacenter/formats/yaml.h"
#include "tests/unit/formats/scratch.h"

#define BERLIN "timezone: Europe/Berlin"
#define BOTH_BASES                                                                                 \
    "Datetime (UTC),Zone id,Carbon intensity gCO₂eq/kWh (direct),"                               \
    "Carbon intensity gCO₂eq/kWh (Life cycle),Data estimated\n"                                  \
    "2030-01-01 00:00:00,X,10,15,false\n2030-01-01 01:00:00,X,20,25,TRUE\n"

/* In `text`, @ stands for the date 2030-01-01. */
typedef struct {
    const char *text;
    const char *settings;
    const char *expected; /* as describe_series has it, or the error */
    const char *warning;
} Case;

static Series *load(SignalKind kind, const Case *test, GError **error)
{
    g_autoptr(GString) text = g_string_new(test->text);
    g_string_replace(text, "@", "2030-01-01", 0);
    g_autofree char *yaml =
        g_strdup_printf("{file: '%s', %s}", scratch_write("s.csv", text->str), test->settings);
    json_auto_t *json = yaml_to_json(yaml, strlen(yaml), NULL);
    g_auto(SignalSettings) settings;
    return signal_settings_from_json(json, kind, "", &settings, error)
               ? signal_load(&settings, "USD", &(Provenance){0}, error)
               : NULL;
}

static void check(SignalKind kind, const Case *cases)
{
    for (const Case *test = cases; test->text; test++) {
        g_test_message("%s", test->text);
        if (test->warning) {
            g_test_expect_message(NULL, G_LOG_LEVEL_WARNING, test->warning);
        }
        GError *error = NULL;
        g_autoptr(Series) series = load(kind, test, &error);
        g_test_assert_expected_messages();
        if (test->expected[0] == '*') {
            assert_refused(&error, test->expected);
            continue;
        }
        g_assert_no_error(error);
        g_autofree char *description = describe_series(series);
        g_assert_cmpstr(description, ==, test->expected);
    }
}

static void test_intervals(void)
{
    static const Case cases[] = {
        {"time,value\n@ 01:00Z,2\n@ 00:00Z,1\n@ 01:00Z,2\n", "", "00:00=1 01:00=2 02:00", NULL},
        {"time,value\n@ 00:00Z,0\n@ 01:00Z,1\n@ 02:00Z,2\n@ 02:15Z,3\n", "stamp: end",
         "23:00=0 00:00=1 01:00=2 02:00=3 02:15", NULL},
        {"Date,Hour ending (UTC),value\n@,23:00,1\n@,24:00,2\n", "", "22:00=1 23:00=2 00:00", NULL},
        {"time,value\n@ 00:00Z,1\n@ 01:00Z,2\n@ 01:05Z,3\n@ 01:10Z,4\n@ 01:15Z,5\n@ 01:45Z,6\n@ "
         "02:15Z,7\n",
         "", "00:00=1 01:00=2 01:05=3 01:10=4 01:15=5 01:45=6 02:15=7 02:45", NULL},
        {"start,end,value\n@ 00:00Z,@ 00:05Z,1\n@ 00:05Z,@ 03:00Z,2\n", "", "00:00=1 00:05=2 03:00",
         NULL},
        {"start,end,value\n207 00:00,@ 01:00Z,1\n@ 01:00Z,@ 02:00Z,2\n", "", "*s.csv:2: start: *",
         NULL},
        {"start,end,value\n@ 00:00Z,207 01:00,1\n@ 01:00Z,@ 02:00Z,2\n", "", "*s.csv:2: end: *",
         NULL},
        {"start,end,value\n@ 00:00Z,@ 00:00Z,1\n", "", "*s.csv:2: the end is not after the start",
         NULL},
        {0},
    };
    check(SIGNAL_PRICE, cases);
}

static void test_flaws_warn_and_are_estimated(void)
{
    static const Case cases[] = {
        {"time,value\n@ 00:00Z,1\n@ 00:15Z,2\n@ 00:45Z,3\n@ 01:00Z,4\n", "",
         "00:00=1 00:15=2 00:30~2 00:45=3 01:00=4 01:15",
         "*a gap from 2030-01-01T00:30:00Z to *T00:45:00Z*"},
        {"time,value\n@ 00:00Z,1\n@ 01:00Z,N/A\n@ 02:00Z,3\n", "", "00:00=1 01:00~1 02:00=3 03:00",
         "*a gap*"},
        {"time,value\n@ 00:00Z,1\n@ 01:00Z,7\n@ 01:00Z,8\n@ 02:00Z,3\n", "",
         "00:00=1 01:00~1 02:00=3 03:00", "*two values*T01:00:00Z (lines 3 and 4)*"},
        {"start,end,value\n@ 00:00Z,@ 01:00Z,9\n@ 00:00Z,@ 00:30Z,1\n@ 00:30Z,@ 01:00Z,2\n", "",
         "00:00=1 00:30=2 01:00", "*overlap*line 2*"},
        {"time,value\n@ 00:00Z,1\n@ 01:00Z,2\n9030-01-01 02:00Z,3\n", "",
         "*s.csv:4: the gaps*limit*", NULL},
        {0},
    };
    check(SIGNAL_PRICE, cases);
}

static void test_clock_changes(void)
{
    static const Case cases[] = {
        {"time,value\n2030-10-27 01:00,1\n2030-10-27 02:00,2\n2030-10-27 02:00,3\n2030-10-27 "
         "03:00,4\n",
         BERLIN, "23:00=1 00:00=2 01:00=3 02:00=4 03:00", NULL},
        {"time,value\n2030-10-27 03:00,4\n2030-10-27 02:00,3\n2030-10-27 02:00,2\n2030-10-27 "
         "01:00,1\n",
         BERLIN, "23:00=1 00:00=2 01:00=3 02:00=4 03:00", NULL},
        {"time,value\n2030-10-27 01:00,1\n2030-10-27 02:00,2\n2030-10-27 03:00,4\n", BERLIN,
         "23:00=1 00:00=2 01:00~2 02:00=4 03:00", "*a gap*"},
        {"time,value\n2030-03-31 01:00,1\n2030-03-31 02:00,9\n2030-03-31 03:00,2\n", BERLIN,
         "00:00=1 01:00=2 02:00", "*does not exist, 2030-03-31 02:00 (line 3)*"},
        {"time,value\n2030-03-31 01:00,1\n2030-03-31 02:00,2\n2030-03-31 04:00,3\n",
         BERLIN ", stamp: end", "23:00=1 00:00=2 01:00=3 02:00", NULL},
        {0},
    };
    check(SIGNAL_PRICE, cases);
}

static void test_zones_and_date_order(void)
{
    static const Case cases[] = {
        {"time,value\n@ 00:00,1\n", "timezone: Etc/GMT+5", "05:00=1 06:00", NULL},
        {"time,value\n@ 06:00,1\n", "timezone: +05:30", "00:30=1 01:30", NULL},
        {"Time (UTC+1),value\n@ 06:00,1\n", "", "05:00=1 06:00", NULL},
        {"local,time_utc,value\n@ 07:00,@ 06:00,1\n", BERLIN, "06:00=1 07:00", NULL},
        {"time,value\n@ 00:00,1\n", "", "*s.csv:2: *no time zone; set timezone*", NULL},
        {"time,value\n@ 00:00,1\n", "timezone: UTC+8", "*timezone: must be*", NULL},
        {"time,value\n@ 00:00,1\n", "timezone: Etc/GMT+15", "*timezone: must be*", NULL},
        {"time,value\n01/07/2030 06:00,1\n", BERLIN, "*s.csv:2: *set date_order*", NULL},
        {"time,value\n01/07/2030 06:00,1\n", BERLIN ", date_order: day-first", "04:00=1 05:00",
         NULL},
        {"time,value\n01/07/2030 06:00,1\n", BERLIN ", date_order: month-first", "05:00=1 06:00",
         NULL},
        {"time,value\n12/07/2030 23:00,1\n13/07/2030 00:00,2\n", BERLIN, "21:00=1 22:00=2 23:00",
         NULL},
        {0},
    };
    check(SIGNAL_PRICE, cases);
}

static void test_price_columns_and_currencies(void)
{
    static const Case cases[] = {
        {"t,Price (EUR/MWh)\n@ 00:00Z,10\n", "", "*s.csv:1: *EUR*USD; set exchange_rate*", NULL},
        {"t,Price (EUR/MWh)\n@ 00:00Z,10\n", "unit: ct/kWh", "*set exchange_rate*", NULL},
        {"t,Price (EUR/kWh)\n@ 00:00Z,-0.1\n", "exchange_rate: 1.5", "00:00=-150 01:00", NULL},
        {"t,value,unit\n@ 00:00Z,2,$/MWh\n@ 01:00Z,2,ct/kWh\n", "", "00:00=2 01:00=20 02:00", NULL},
        {"t,Price (USD/therm)\n@ 00:00Z,1\n", "", "*s.csv:1: *set unit*", NULL},
        {"t,Price (USD/therm)\n@ 00:00Z,1\n", "unit: USD/kWh", "00:00=1000 01:00", NULL},
        {"Prices in ct/kWh;\nt;price\n@ 00:00Z;2\n", "", "00:00=20 01:00", NULL},
        {"t,north,south\n@ 00:00Z,1,2\n", "", "*set column to one of*\"south\"", NULL},
        {"t,north,south\n@ 00:00Z,1,2\n", "column: South", "00:00=2 01:00", NULL},
        {"t,Price (ct/kWh)\n-,net\n@ 00:00Z,1\n", "", "*s.csv:2: *has no time*", NULL},
        {"@ 00:00Z,1\n@ 01:00Z,2\n", "", "*s.csv:1: the header is missing*", NULL},
        {0},
    };
    check(SIGNAL_PRICE, cases);
}

static void test_carbon_columns(void)
{
    static const Case cases[] = {
        {BOTH_BASES, "", "00:00=15 01:00~25 02:00", NULL},
        {BOTH_BASES, "basis: direct", "00:00=10 01:00~20 02:00", NULL},
        {BOTH_BASES, "exchange_rate: 2", "*exchange_rate: applies only to prices", NULL},
        {"t,g/kWh (direct)\n@ 00:00Z,1\n", "basis: lifecycle", "*no column has the basis*", NULL},
        {",UTC time,carbon_intensity,carbon_forecast\n0,@ 00:00,1,2\n", "", "00:00=1 01:00", NULL},
        {"t,value\n@ 00:00Z,-9999\n", "", "*s.csv:2: -9999 is out of range*", NULL},
        {0},
    };
    check(SIGNAL_CARBON, cases);
}

static void test_tiny_values_need_a_unit(void)
{
    static const Case carbon[] = {
        {"time,value\n@ 00:00Z,0.25\n@ 01:00Z,1.1\n", "", "*may be in kg/kWh; set unit*", NULL},
        {"time,value\n@ 00:00Z,0.25\n", "unit: kg/kWh", "00:00=250 01:00", NULL},
        {"time,value (g/kWh)\n@ 00:00Z,0.25\n", "", "00:00=0.25 01:00", NULL},
        {"time,value\n@ 00:00Z,0.25\n@ 01:00Z,30\n", "", "00:00=0.25 01:00=30 02:00", NULL},
        {"time,value\n@ 00:00Z,\n", "", "*every value is empty or missing", NULL},
        {0},
    };
    static const Case prices[] = {
        {"time,price (USD)\n@ 00:00Z,-0.02\n@ 01:00Z,0.12\n", "", "*set unit*", NULL},
        {"time,price\n@ 00:00Z,-0.02\n@ 01:00Z,0.12\n", "", "*may be per kWh; set unit*", NULL},
        {0},
    };
    check(SIGNAL_CARBON, carbon);
    check(SIGNAL_PRICE, prices);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/signal/intervals", test_intervals);
    g_test_add_func("/signal/flaws-warn-and-are-estimated", test_flaws_warn_and_are_estimated);
    g_test_add_func("/signal/clock-changes", test_clock_changes);
    g_test_add_func("/signal/zones-and-date-order", test_zones_and_date_order);
    g_test_add_func("/signal/price-columns-and-currencies", test_price_columns_and_currencies);
    g_test_add_func("/signal/carbon-columns", test_carbon_columns);
    g_test_add_func("/signal/tiny-values", test_tiny_values_need_a_unit);
    return scratch_run_tests();
}
