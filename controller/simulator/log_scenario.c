#include "controller/simulator/log_scenario.h"

#include <math.h>
#include <string.h>

#include "controller/simulator/core_use.h"
#include "datacenter/formats/file.h"
#include "datacenter/formats/jobs.h"
#include "datacenter/formats/override.h"
#include "datacenter/formats/weather_file.h"

#define HOST_CORES 64
#define CORE_MEMORY_GIB 4
#define FREQUENCY_GHZ 2.5
#define PUE 1.4
#define PLANT "water-economizer"
#define FIRST_MONDAY (4 * (Time)DAY_S)
#define STATED_CORES_LIMIT 1e8

json_t *log_scenario_jobs(const json_t *document)
{
    return json_object_get(json_object_get(document, "workload"), "jobs");
}

static json_t *site_of(const json_t *document)
{
    return json_array_get(json_object_get(document, "sites"), 0);
}

bool log_scenario_override(json_t *document, char *const *overrides, GError **error)
{
    for (; overrides && *overrides; overrides++) {
        g_autoptr(GError) cause = NULL;
        g_autofree char *field = override_apply(document, *overrides, &cause);
        if (!field) {
            return fail(error, ERROR_INPUT, "--set %s: %s", *overrides, cause->message);
        }
    }
    return true;
}

static json_t *file_entry(const LogInputs *inputs, const char *path)
{
    g_autofree char *absolute = path ? g_canonicalize_filename(path, NULL) : NULL;
    return path ? json_pack("{ss ss*}", "file", absolute, "timezone", inputs->timezone) : NULL;
}

/* All that needs no look into the files. */
static json_t *draft(const LogInputs *inputs)
{
    json_t *jobs = file_entry(inputs, inputs->log);
    json_object_update_new(jobs,
                           json_pack("{sO* ss* so}", "columns", inputs->columns, "start",
                                     inputs->start, "slack_s", number_to_json(inputs->delay_s)));
    json_t *site = json_pack(
        "{ss so so so* so s[{ss ss}]}", "name", "cluster", "carbon",
        file_entry(inputs, inputs->carbon), "price",
        inputs->price ? file_entry(inputs, inputs->price) : json_pack("{si}", "constant", 0),
        "weather", file_entry(inputs, inputs->weather), "cooling",
        inputs->weather ? json_pack("{ss}", "plant", PLANT) : json_pack("{sf}", "pue", PUE),
        "hosts", "name", "node", "model", "node");
    return json_pack("{s{ss ss} s{s{}} s[o] s{so}}", "policy", "scheduler", "cpa", "forecast",
                     "builtin", "server_models", "node", "sites", site, "workload", "jobs", jobs);
}

static void narrow(Period *period, Time start, Time end)
{
    *period = (Period){MAX(period->start, start), MIN(period->end, end)};
}

/* Also lets the fleet count in the prices' own currency. */
static bool survey_signal(json_t *document, SignalKind kind, Period *covered, GError **error)
{
    const char *name = signal_kind_names[kind];
    g_auto(SignalSettings) settings;
    if (!signal_settings_from_json(json_object_get(site_of(document), name), kind, name, &settings,
                                   error)) {
        return false;
    }
    const char *currencies = NULL;
    settings.file_currencies = &currencies;
    Provenance provenance;
    g_autoptr(Series) series = signal_load(&settings, NULL, &provenance, error);
    if (!series) {
        return false;
    }
    narrow(covered, series_start(series), series_end(series));
    if (currencies && isnan(settings.exchange_rate)) {
        json_object_set_new(document, "currency",
                            json_stringn(currencies, strcspn(currencies, " ")));
    }
    return true;
}

static bool survey_weather(const json_t *json, Period *covered, GError **error)
{
    g_auto(WeatherSettings) settings;
    g_auto(Weather) weather = {0};
    if (!weather_settings_from_json(json, "weather", &settings, error) ||
        !weather_load(&settings, &weather, error)) {
        return false;
    }
    if (!series_repeats_yearly(weather.temperature_c)) {
        narrow(covered, weather_start(&weather), weather_end(&weather));
    }
    return true;
}

static bool survey_signals(json_t *document, Period *covered, GError **error)
{
    const json_t *weather = json_object_get(site_of(document), "weather");
    *covered = (Period){0, TIME_NEVER};
    if (!survey_signal(document, SIGNAL_CARBON, covered, error) ||
        !survey_signal(document, SIGNAL_PRICE, covered, error) ||
        (weather && !survey_weather(weather, covered, error))) {
        return false;
    }
    return covered->start < covered->end ||
           fail(error, ERROR_INPUT,
                "the files of carbon, prices and weather share no time: one ends at %s, and "
                "another begins at %s",
                time_format(covered->end).text, time_format(covered->start).text);
}

static bool read_swf_header(const char *path, LogScenario *scenario, GError **error)
{
    g_autofree char *text = file_read_text(path, DATA_FILE_LIMIT_MIB, error);
    if (!text) {
        return false;
    }
    double cores = jobs_swf_header(text, "MaxProcs");
    cores = cores > 0 ? cores : jobs_swf_header(text, "MaxNodes");
    scenario->stated_cores = cores > 0 && cores < STATED_CORES_LIMIT ? (int)cores : 0;
    json_t *jobs = log_scenario_jobs(scenario->document);
    if (!json_object_get(jobs, "start")) {
        double start = jobs_swf_header(text, "UnixStartTime");
        scenario->is_dated = start > 0 && start < JOBS_OFFSET_LIMIT_S;
        json_object_set_new(jobs, "start",
                            time_to_json(scenario->is_dated ? (Time)start : FIRST_MONDAY));
    }
    return true;
}

static Workload *read_log(const LogInputs *inputs, LogScenario *scenario, GError **error)
{
    if (jobs_is_swf(inputs->log) && !read_swf_header(inputs->log, scenario, error)) {
        return NULL;
    }
    g_auto(JobsSettings) settings;
    if (!jobs_settings_from_json(log_scenario_jobs(scenario->document), &settings, error)) {
        return NULL;
    }
    g_autoptr(Workload) workload = jobs_load(&settings, error);
    if (workload && workload->jobs->len == 0) {
        fail_at(error, inputs->log, 0, "the log has no jobs");
        return NULL;
    }
    return g_steal_pointer(&workload);
}

typedef struct {
    const WorkloadJob *first;
    const WorkloadJob *end;
} Jobs;

static Period logged_run(const WorkloadJob *job)
{
    Time start = job->actual_wait_s > 0 ? job->submit + (Time)job->actual_wait_s
                                        : job_spec_release(&job->spec, job->submit);
    return (Period){start, start + (Time)ceil(job->actual_runtime_s)};
}

static Time last_end(Jobs jobs, double delay_s)
{
    Time last = 0;
    for (const WorkloadJob *job = jobs.first; job < jobs.end; job++) {
        last = MAX(last, logged_run(job).end);
    }
    return last + (Time)ceil(delay_s);
}

/* Shifts the log onto the signals, and returns the jobs that they then cover. */
static Jobs lay_over(Jobs all, Period covered, double delay_s, LogScenario *scenario)
{
    LogDates dates = {
        {all.first->submit, all.end[-1].submit}, last_end(all, delay_s), scenario->is_dated};
    Time shift_s = scenario->shift_s = log_dates_shift_s(&dates, covered);
    json_t *settings = log_scenario_jobs(scenario->document);
    json_object_set_new(settings, "shift_s", json_integer(shift_s));
    Jobs kept = all;
    while (kept.first < kept.end && kept.first->submit + shift_s < covered.start) {
        kept.first++;
    }
    while (kept.first < kept.end && kept.end[-1].submit + shift_s >= covered.end) {
        kept.end--;
    }
    scenario->left_out = (int)((all.end - all.first) - (kept.end - kept.first));
    if (scenario->left_out > 0) {
        json_object_set_new(settings, "from", time_to_json(covered.start));
        json_object_set_new(settings, "to", time_to_json(covered.end));
    }
    json_object_set_new(settings, "idle_until", time_to_json(last_end(kept, delay_s) + shift_s));
    return kept;
}

static int cores_needed(const LogInputs *inputs, Jobs jobs, LogScenario *scenario)
{
    g_autoptr(GArray) runs = core_use_list();
    int with_starts = 0;
    int widest = 0;
    for (const WorkloadJob *job = jobs.first; job < jobs.end; job++) {
        Period run = logged_run(job);
        int cores =
            (int)MIN((double)job->spec.tasks * job->spec.cores_per_task, STATED_CORES_LIMIT);
        core_use_add(runs, run.start, run.end, cores);
        with_starts += !isnan(job->actual_wait_s);
        widest = MAX(widest, cores);
    }
    scenario->has_starts = with_starts > (jobs.end - jobs.first) / 2;
    scenario->peak_cores = core_use_of(runs).peak_cores;
    if (inputs->cores > 0) {
        return inputs->cores;
    }
    bool peak_was_real = scenario->has_starts || scenario->stated_cores == 0;
    return MAX(scenario->stated_cores, peak_was_real ? scenario->peak_cores : widest);
}

static int divide_up(int total, int part)
{
    return (total + part - 1) / MAX(part, 1);
}

/* Hosts are sized to waste few cores on rounding, and so that every task fits. */
static void size_fleet(const LogInputs *inputs, Jobs jobs, LogScenario *scenario)
{
    int cores = cores_needed(inputs, jobs, scenario);
    int host_cores = divide_up(cores, divide_up(cores, HOST_CORES));
    double core_memory_gib = CORE_MEMORY_GIB;
    for (const WorkloadJob *job = jobs.first; job < jobs.end; job++) {
        host_cores = MAX(host_cores, MIN(job->spec.cores_per_task, cores));
        core_memory_gib = MAX(core_memory_gib, job->spec.memory_gib / job->spec.cores_per_task);
    }
    int hosts = divide_up(cores, host_cores);
    for (const WorkloadJob *job = jobs.first; inputs->cores == 0 && job < jobs.end; job++) {
        hosts =
            MAX(hosts, divide_up(job->spec.tasks, MAX(host_cores / job->spec.cores_per_task, 1)));
    }
    json_object_update_new(
        json_object_get(json_object_get(scenario->document, "server_models"), "node"),
        json_pack("{si so s[f] s[oo]}", "cores", host_cores, "memory_gib",
                  number_to_json(ceil(host_cores * core_memory_gib)), "frequencies_ghz",
                  FREQUENCY_GHZ, "power_w", number_to_json(host_cores * inputs->idle_core_w),
                  number_to_json(host_cores * inputs->busy_core_w)));
    json_object_set_new(json_array_get(json_object_get(site_of(scenario->document), "hosts"), 0),
                        "count", json_integer(hosts));
}

bool log_scenario_build(const LogInputs *inputs, LogScenario *scenario, GError **error)
{
    *scenario = (LogScenario){draft(inputs), .is_dated = true};
    if (!scenario->document) {
        return fail(error, ERROR_INPUT, "the files' names must be UTF-8 text");
    }
    Period covered;
    if (!log_scenario_override(scenario->document, inputs->overrides, error) ||
        !survey_signals(scenario->document, &covered, error)) {
        return false;
    }
    g_autoptr(Workload) workload = read_log(inputs, scenario, error);
    if (!workload) {
        return false;
    }
    const WorkloadJob *first = (const WorkloadJob *)workload->jobs->data;
    Jobs kept =
        lay_over((Jobs){first, first + workload->jobs->len}, covered, inputs->delay_s, scenario);
    if (kept.first == kept.end) {
        return fail_at(error, inputs->log, 0,
                       "no job was submitted from %s to %s, as the signals are",
                       time_format(covered.start).text, time_format(covered.end).text);
    }
    size_fleet(inputs, kept, scenario);
    return log_scenario_override(scenario->document, inputs->overrides, error);
}

void log_scenario_clear(LogScenario *scenario)
{
    json_decref(scenario->document);
}
