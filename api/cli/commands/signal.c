#include "datacenter/formats/signal.h"

#include <stdio.h>
#include <string.h>

#include "api/cli/cli.h"
#include "datacenter/formats/number.h"

static struct {
    char *timezone;
    char *date_order;
    char *stamp;
    char *column;
    char *unit;
    char *basis;
    char *exchange_rate;
} given;

/* Each stands for the setting of the same name. */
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
    G_OPTION_ENTRY_NULL,
};

static json_t *options_to_json(const char *file)
{
    json_t *json = json_object();
    json_object_set_new(json, "file", json_string_nocheck(file));
    for (const GOptionEntry *option = options; option->long_name; option++) {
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

static bool run(const CliCall *call, GError **error)
{
    SignalKind kind = 0;
    while (signal_kind_names[kind] && strcmp(signal_kind_names[kind], call->arguments[0]) != 0) {
        kind++;
    }
    if (!signal_kind_names[kind]) {
        return fail(error, ERROR_INPUT, "the signal must be carbon or price, not \"%s\"",
                    call->arguments[0]);
    }
    json_auto_t *json = options_to_json(call->arguments[1]);
    g_auto(SignalSettings) settings;
    if (!signal_settings_from_json(json, kind, "", &settings, error)) {
        return false;
    }
    g_autoptr(Series) series = signal_load(&settings, NULL, error);
    if (!series) {
        return false;
    }
    size_t count;
    const SeriesPoint *points = series_points(series, &count);
    (call->json ? print_json : print_csv)(points, count);
    return true;
}

const CliCommand signal_command = {
    .name = "signal",
    .usage = "carbon|price FILE",
    .summary = "Print a carbon or price file as Sunward reads it, in g/kWh or per MWh",
    .example = "sunward signal price prices.csv --timezone Europe/Berlin",
    .options = options,
    .min_arguments = 2,
    .max_arguments = 2,
    .run = run,
};
