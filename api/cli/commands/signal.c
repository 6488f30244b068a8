#include "datacenter/formats/signal.h"

#include <stdio.h>
#include <string.h>

#include "api/cli/cli.h"
#include "datacenter/formats/number.h"
#include "datacenter/formats/weather_file.h"
#include "models/backtest.h"

static struct {
    char *timezone;
    char *date_order;
    char *stamp;
    char *column;
    char *unit;
    char *basis;
    char *exchange_rate;
    char *humidity_column;
    gboolean about;
    gboolean backtest;
    char *against;
} given;

/* Each of those before --about stands for the setting of the same name. */
static const GOptionEntry options[] = {
    {"timezone", 0, 0, G_OPTION_ARG_STRING, &given.timezone,
     "The zone of times that state none, such as Europe/Berlin", "ZONE"},
    {"date-order", 0, 0, G_OPTION_ARG_STRING, &given.date_order, "How to read 01/02/2030",
     "day-first|month-first"},
    {"stamp", 0, 0, G_OPTION_ARG_STRING, &given.stamp, "Which edge of its interval a time marks",
     "start|end"},
    {"column", 0, 0, G_OPTION_ARG_STRING, &given.column, "The column of the values", "NAME"},
    {"unit", 0, 0, G_OPTION_ARG_STRING, &given.unit, "The unit of the values, such as ct/kWh",
     "UNIT"},
    {"basis", 0, 0, G_OPTION_ARG_STRING, &given.basis, "Which carbon intensity to read",
     "lifecycle|direct"},
    {"exchange-rate", 0, 0, G_OPTION_ARG_STRING, &given.exchange_rate, "What to multiply prices by",
     "RATE"},
    {"humidity-column", 0, 0, G_OPTION_ARG_STRING, &given.humidity_column,
     "The column of the humidity or the dew point", "NAME"},
    {"about", 0, 0, G_OPTION_ARG_NONE, &given.about,
     "Print its span, service, kind and time of issue instead", NULL},
    {"backtest", 0, 0, G_OPTION_ARG_NONE, &given.backtest,
     "Print the builtin forecast's day-ahead error instead", NULL},
    {"against", 0, 0, G_OPTION_ARG_STRING, &given.against,
     "Backtest, and score the forecasts in this column too", "NAME"},
    G_OPTION_ENTRY_NULL,
};

static json_t *options_to_json(const char *file)
{
    json_t *json = json_object();
    json_object_set_new(json, "file", json_string_nocheck(file));
    for (const GOptionEntry *option = options; option->arg_data != &given.about; option++) {
        const char *text = *(char **)option->arg_data;
        if (text) {
            g_autofree char *key = g_strdelimit(g_strdup(option->long_name), "-", '_');
            double rate;
            bool is_rate = text == given.exchange_rate && number_parse(text, '.', &rate);
            json_object_set_new(json, key, is_rate ? json_real(rate) : json_string(text));
        }
    }
    return json;
}

static void print_csv(const SeriesPoint *points, size_t count)
{
    puts("start,end,value");
    for (const SeriesPoint *point = points; point < points + count; point++) {
        printf("%s,%s,%.15g\n", time_format(point->start).text, time_format(point->end).text,
               point->value);
    }
}

static void print_json(const SeriesPoint *points, size_t count)
{
    json_auto_t *list = json_array();
    for (const SeriesPoint *point = points; point < points + count; point++) {
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:o, s:b}", "start", time_to_json(point->start), "end",
                            time_to_json(point->end), "value", number_to_json(point->value),
                            "estimated", point->estimated));
    }
    cli_print_json(list);
}

static void print_weather(const Weather *weather, bool as_json)
{
    json_auto_t *list = json_array();
    if (!as_json) {
        puts("start,end,temperature_c,humidity_percent");
    }
    for (Time time = weather_start(weather); time < weather_end(weather);) {
        WeatherPoint point = weather_at(weather, time);
        if (as_json) {
            json_array_append_new(list, json_pack("{so so so so sb}", "start", time_to_json(time),
                                                  "end", time_to_json(point.end), "temperature_c",
                                                  number_to_json(point.air.temperature_c),
                                                  "humidity_percent",
                                                  number_to_json(point.air.humidity_percent),
                                                  "estimated", point.estimated));
        } else {
            printf("%s,%s,%.12g,%.12g\n", time_format(time).text, time_format(point.end).text,
                   point.air.temperature_c, point.air.humidity_percent);
        }
        time = point.end;
    }
    if (as_json) {
        cli_print_json(list);
    }
}

static void print_about(const Series *series, const Provenance *provenance, bool as_json)
{
    json_auto_t *json =
        json_pack("{so so ss? ss? ss? so}", "start", time_to_json(series_start(series)), "end",
                  time_to_json(series_end(series)), "service", provenance->service, "accounting",
                  provenance->accounting ? carbon_accounting_names[provenance->accounting] : NULL,
                  "basis", provenance->basis ? carbon_basis_names[provenance->basis] : NULL,
                  "issued_at", time_to_json(provenance->issued_at));
    if (as_json) {
        cli_print_json(json);
        return;
    }
    const char *key;
    json_t *value;
    json_object_foreach (json, key, value) {
        printf("%-11s %s\n", key, json_is_null(value) ? "unstated" : json_string_value(value));
    }
}

static bool print_backtest(const Series *series, const Series *rival, bool as_json, GError **error)
{
    Backtest result = backtest_run(series, rival);
    if (result.days == 0) {
        return fail(error, ERROR_INPUT, "a backtest needs more than %d whole days",
                    BACKTEST_WARM_UP_DAYS);
    }
    if (as_json) {
        json_auto_t *json = json_pack("{si so so so}", "days", result.days, "builtin_error",
                                      number_to_json(result.builtin_error), "yesterday_error",
                                      number_to_json(result.yesterday_error), "against_error",
                                      number_to_json(result.rival_error));
        cli_print_json(json);
        return true;
    }
    printf("Mean absolute error a day ahead, over %d days:\n%10.2f  same hour yesterday\n"
           "%10.2f  builtin\n",
           result.days, result.yesterday_error, result.builtin_error);
    if (rival) {
        printf("%10.2f  %s\n", result.rival_error, given.against);
    }
    return true;
}

static bool show_weather(const json_t *json, bool as_json, GError **error)
{
    if (given.against) {
        return fail(error, ERROR_INPUT, "--against applies only to carbon and prices");
    }
    g_auto(WeatherSettings) settings;
    g_auto(Weather) weather = {0};
    if (!weather_settings_from_json(json, "", &settings, error) ||
        !weather_load(&settings, &weather, error)) {
        return false;
    }
    if (given.backtest) {
        return print_backtest(weather.temperature_c, NULL, as_json, error);
    }
    if (given.about) {
        print_about(weather.temperature_c, &weather.provenance, as_json);
    } else {
        print_weather(&weather, as_json);
    }
    return true;
}

static Series *load(const json_t *json, SignalKind kind, Provenance *provenance, GError **error)
{
    g_auto(SignalSettings) settings;
    return signal_settings_from_json(json, kind, "", &settings, error)
               ? signal_load(&settings, NULL, provenance, error)
               : NULL;
}

static bool show_signal(json_t *json, SignalKind kind, bool as_json, GError **error)
{
    Provenance provenance;
    g_autoptr(Series) series = load(json, kind, &provenance, error);
    if (!series) {
        return false;
    }
    if (given.against) {
        json_object_set_new(json, "column", json_string(given.against));
        g_autoptr(Series) rival = load(json, kind, &provenance, error);
        return rival && print_backtest(series, rival, as_json, error);
    }
    if (given.backtest) {
        return print_backtest(series, NULL, as_json, error);
    }
    if (given.about) {
        print_about(series, &provenance, as_json);
        return true;
    }
    size_t count;
    const SeriesPoint *points = series_points(series, &count);
    (as_json ? print_json : print_csv)(points, count);
    return true;
}

static bool run(const CliCall *call, GError **error)
{
    const char *name = call->arguments[0];
    json_auto_t *json = options_to_json(call->arguments[1]);
    if (strcmp(name, "weather") == 0) {
        return show_weather(json, call->json, error);
    }
    for (SignalKind kind = 0; signal_kind_names[kind]; kind++) {
        if (strcmp(signal_kind_names[kind], name) == 0) {
            return show_signal(json, kind, call->json, error);
        }
    }
    return fail(error, ERROR_INPUT, "the signal must be carbon, price or weather, not \"%s\"",
                name);
}

const CliCommand signal_command = {
    .name = "signal",
    .usage = "carbon|price|weather FILE",
    .summary = "Print a carbon, price or weather file as Sunward reads it",
    .example = "sunward signal price prices.csv --timezone Europe/Berlin",
    .options = options,
    .min_arguments = 2,
    .max_arguments = 2,
    .run = run,
};
