#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "api/cli/cli.h"
#include "api/cli/html_report.h"
#include "api/cli/study_console.h"
#include "api/cli/typed.h"
#include "api/cli/what_if_report.h"
#include "datacenter/formats/number.h"
#include "datacenter/formats/scenario.h"
#include "datacenter/formats/stamp.h"
#include "models/compare.h"

#define DEFAULT_DELAYS "2h,6h,24h"
#define DEFAULT_CORE_WATTS "3,9"
#define DELAY_COUNT_LIMIT 20
#define CORES_LIMIT 10000000

static struct {
    LogInputs inputs;
    char *delays;
    char *core_watts;
    char *cores;
    char *columns;
    char *scenario;
    char *html;
} options;

static const GOptionEntry entries[] = {
    {"carbon", 0, 0, G_OPTION_ARG_FILENAME, &options.inputs.carbon,
     "The grid's carbon intensity (required)", "FILE"},
    {"price", 0, 0, G_OPTION_ARG_FILENAME, &options.inputs.price, "Electricity prices", "FILE"},
    {"weather", 0, 0, G_OPTION_ARG_FILENAME, &options.inputs.weather, "Weather, for the cooling",
     "FILE"},
    {"timezone", 0, 0, G_OPTION_ARG_STRING, &options.inputs.timezone,
     "The zone of times that state none, as sacct's do", "ZONE"},
    {"delays", 0, 0, G_OPTION_ARG_STRING, &options.delays,
     "How long jobs may be delayed (" DEFAULT_DELAYS ")", "TIME[,TIME]"},
    {"cores", 0, 0, G_OPTION_ARG_STRING, &options.cores, "The cluster's size (from the log)", "N"},
    {"core-watts", 0, 0, G_OPTION_ARG_STRING, &options.core_watts,
     "A server's power for each core (" DEFAULT_CORE_WATTS ")", "IDLE,BUSY"},
    {"columns", 0, 0, G_OPTION_ARG_STRING, &options.columns,
     "The fields of an sacct export that has no header", "NAME,NAME"},
    {"start", 0, 0, G_OPTION_ARG_STRING, &options.inputs.start,
     "The time that a log's seconds count from", "TIME"},
    {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.inputs.overrides,
     "Override a setting, such as sites.0.cooling.pue=1.2", "KEY=VALUE"},
    {"scenario", 0, 0, G_OPTION_ARG_FILENAME, &options.scenario,
     "Write the scenario, with the longest delay, for simulate", "FILE"},
    {"html", 0, 0, G_OPTION_ARG_FILENAME, &options.html, "Write a report with charts to a file",
     "FILE"},
    G_OPTION_ENTRY_NULL,
};

static int compare_delays(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static bool read_delays(GArray *delays_s, GError **error)
{
    g_auto(GStrv) texts = g_strsplit(options.delays ? options.delays : DEFAULT_DELAYS, ",", -1);
    if (!*texts || g_strv_length(texts) > DELAY_COUNT_LIMIT) {
        return fail(error, ERROR_INPUT, "--delays takes 1 to %d durations, such as " DEFAULT_DELAYS,
                    DELAY_COUNT_LIMIT);
    }
    for (char **text = texts; *text; text++) {
        json_auto_t *delay = typed_duration(g_strstrip(*text), error);
        if (!delay) {
            g_prefix_error(error, "--delays: ");
            return false;
        }
        double delay_s = json_number_value(delay);
        g_array_append_val(delays_s, delay_s);
    }
    g_array_sort(delays_s, compare_delays);
    options.inputs.delay_s = g_array_index(delays_s, double, delays_s->len - 1);
    return options.inputs.delay_s <= YEAR_S ||
           fail(error, ERROR_INPUT, "--delays: a delay is at most a year");
}

static bool read_hardware(LogInputs *inputs, GError **error)
{
    const char *watts = options.core_watts ? options.core_watts : DEFAULT_CORE_WATTS;
    const char *next = number_scan(watts, &inputs->idle_core_w);
    next =
        next && *next == ',' ? number_scan(next + strspn(next, ", "), &inputs->busy_core_w) : NULL;
    if (!next || *next || inputs->idle_core_w < 0 || inputs->busy_core_w <= inputs->idle_core_w) {
        return fail(error, ERROR_INPUT,
                    "--core-watts takes the idle and then the higher busy power, such as "
                    "%s, not \"%s\"",
                    DEFAULT_CORE_WATTS, watts);
    }
    gint64 cores = 0;
    if (options.cores &&
        !g_ascii_string_to_signed(options.cores, 10, 1, CORES_LIMIT, &cores, NULL)) {
        return fail(error, ERROR_INPUT, "--cores takes a whole number from 1 to %d, not \"%s\"",
                    CORES_LIMIT, options.cores);
    }
    inputs->cores = (int)cores;
    return true;
}

static bool read_options(GArray *delays_s, GError **error)
{
    LogInputs *inputs = &options.inputs;
    if (!inputs->carbon) {
        return fail(error, ERROR_INPUT, "--carbon is required: a file of the grid's intensity");
    }
    return stamp_settings_check(&(StampSettings){.timezone = (char *)inputs->timezone}, "",
                                error) &&
           read_delays(delays_s, error) && read_hardware(inputs, error) &&
           (!options.columns || (inputs->columns = typed_list(options.columns, error)));
}

static bool load_trial(const WhatIf *what_if, guint index, Trial *trial, GError **error)
{
    json_auto_t *document = json_deep_copy(what_if->scenario->document);
    g_auto(GStrv) settings = what_if_settings(what_if, index);
    trial->balancer = "none";
    trial->label =
        index ? g_strdup_printf("cpa, delay %.3g h",
                                g_array_index(what_if->delays_s, double, index - 1) / HOUR_S)
              : g_strdup(what_if->scenario->has_starts ? "what happened" : "easy");
    if (!log_scenario_override(document, settings, error)) {
        return false;
    }
    trial->fleet = scenario_build_fleet(document, FLEET_SIMULATED, error);
    if (!trial->fleet) {
        return false;
    }
    const Policy *policy = &trial->fleet->policy;
    if (policy->forecast != FORECAST_BUILTIN ||
        (index && g_strcmp0(policy->scheduler, "cpa") != 0)) {
        return fail(error, ERROR_INPUT,
                    "what-if runs cpa on builtin forecasts; for anything else, write the "
                    "--scenario and simulate it");
    }
    trial->workload = scenario_load_workload(".", trial->fleet, error);
    return trial->workload != NULL;
}

/* Idle hosts emit too, so runs compare only if all are accounted for over the same time. One that
 * ends sooner than another is repeated to that end. */
static bool even_out(GPtrArray *trials, json_t *document, GError **error)
{
    Time end = 0;
    for (guint i = 0; i < trials->len; i++) {
        end = MAX(end, ((Trial *)trials->pdata[i])->result->end);
    }
    json_object_set_new(log_scenario_jobs(document), "idle_until", time_to_json(end));
    g_autoptr(GPtrArray) shorter = g_ptr_array_new();
    for (guint i = 0; i < trials->len; i++) {
        Trial *trial = trials->pdata[i];
        if (trial->result->end < end) {
            g_clear_pointer(&trial->result, simulation_free);
            trial->workload->idle_until = end;
            g_ptr_array_add(shorter, trial);
        }
    }
    return study_console_run(shorter, error);
}

static bool run_trials(const WhatIf *what_if, GPtrArray *trials, GError **error)
{
    for (guint i = 0; i <= what_if->delays_s->len; i++) {
        g_ptr_array_add(trials, g_new0(Trial, 1));
        if (!load_trial(what_if, i, trials->pdata[i], error)) {
            return false;
        }
    }
    if (!study_console_run(trials, error)) {
        return false;
    }
    const Simulation *happened = ((const Trial *)trials->pdata[0])->result;
    return happened->runs->len > 0 ? even_out(trials, what_if->scenario->document, error)
                                   : fail(error, ERROR_INPUT, "no job of the log fits the cluster");
}

/* A file that is there may be the user's own scenario, or this one with their changes. */
static bool check_scenario_is_new(GError **error)
{
    struct stat status;
    return !options.scenario || stat(options.scenario, &status) != 0 || status.st_size == 0 ||
           fail(error, ERROR_INPUT, "--scenario writes a new file, and %s exists",
                options.scenario);
}

static bool write_scenario(const json_t *document, GError **error)
{
    return json_dump_file(document, options.scenario, JSON_STYLE | JSON_INDENT(2)) == 0 ||
           fail(error, ERROR_INPUT, "cannot write %s: %s", options.scenario, g_strerror(errno));
}

static bool write_html(const GPtrArray *trials, const json_t *report, GError **error)
{
    json_t *runs = json_pack("[O]", json_object_get(report, "happened"));
    json_array_extend(runs, json_object_get(report, "delays"));
    return html_report_write(options.html, trials, runs, report, error);
}

static bool run(const CliCall *call, GError **error)
{
    study_console_warn_once();
    options.inputs.log = call->arguments[0];
    g_autoptr(GArray) delays_s = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func(trial_free);
    g_auto(LogScenario) scenario = {0};
    WhatIf what_if = {&options.inputs, &scenario, delays_s, trials};
    if (!read_options(delays_s, error) || !check_scenario_is_new(error) ||
        !log_scenario_build(&options.inputs, &scenario, error) ||
        !run_trials(&what_if, trials, error) ||
        (options.scenario && !write_scenario(scenario.document, error))) {
        return false;
    }
    json_auto_t *report = what_if_report_json(&what_if);
    if (options.html && !write_html(trials, report, error)) {
        return false;
    }
    if (call->json) {
        cli_print_json(report);
    } else {
        what_if_report_print(report);
    }
    return true;
}

const CliCommand what_if_command = {
    .name = "what-if",
    .usage = "LOG",
    .summary = "Show what cpa would have saved on a log from sacct, in SWF or as CSV",
    .example = "sunward what-if sacct.txt --carbon carbon.csv --timezone Europe/Berlin",
    .options = entries,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
