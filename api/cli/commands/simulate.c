#include <string.h>

#include "api/cli/cli.h"
#include "api/cli/html_report.h"
#include "api/cli/simulation_report.h"
#include "api/cli/study_console.h"
#include "controller/scheduler/scheduler.h"
#include "datacenter/formats/scenario.h"
#include "datacenter/formats/schedule_csv.h"
#include "datacenter/formats/vm_files.h"
#include "lbalancer/balancer.h"

#define TAX_KEY "policy.virtual_carbon_tax_per_tonne"
#define FRONTIER_TAXES "0,50,100,250,1000"

static struct {
    char **schedulers;
    char **balancers;
    char **settings;
    char *sweep;
    char *schedule;
    char *placements;
    char *html;
    gboolean bound;
} options;

static const GOptionEntry entries[] = {
    {"scheduler", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.schedulers,
     "Such as cpa, earliest, easy or sjf+mct+easy; name several to compare them", "NAME[,NAME]"},
    {"balancer", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.balancers,
     "mlgga, gga, ffd or none; name several to compare them", "NAME[,NAME]"},
    {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.settings,
     "Override a setting, such as policy.forecast=builtin", "KEY=VALUE"},
    {"sweep", 0, 0, G_OPTION_ARG_STRING, &options.sweep, "Run once for each value of a setting",
     "KEY=VALUE,VALUE"},
    {"bound", 0, 0, G_OPTION_ARG_NONE, &options.bound,
     "Also find a lower bound on the cost, and the gap to it", NULL},
    {"schedule", 0, 0, G_OPTION_ARG_FILENAME, &options.schedule, "Write each job's run to a file",
     "CSV"},
    {"placements", 0, 0, G_OPTION_ARG_FILENAME, &options.placements,
     "Write each VM's first host and its moves to a file", "CSV"},
    {"html", 0, 0, G_OPTION_ARG_FILENAME, &options.html, "Write a report with charts to a file",
     "FILE"},
    G_OPTION_ENTRY_NULL,
};

/* "KEY=A" and "KEY=B" for "A,B". With no values, one NULL: the scenario's own setting. */
static GPtrArray *settings_for(const char *key, const char *values)
{
    GPtrArray *settings = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) parts = g_strsplit(values ? values : "", ",", -1);
    for (char **value = parts; *value; value++) {
        g_ptr_array_add(settings, g_strconcat(key, "=", g_strstrip(*value), NULL));
    }
    if (settings->len == 0) {
        g_ptr_array_add(settings, NULL);
    }
    return settings;
}

/* Each is KEY=VALUE, or NULL for the scenario's own. */
typedef struct {
    const char *scheduler;
    const char *balancer;
    const char *swept;
} Variant;

/* Names the planners that have work to do, and the swept setting. */
static bool label_trial(Trial *trial, const char *swept_setting, GError **error)
{
    Scheduler scheduler;
    const Policy *policy = &trial->fleet->policy;
    const Balancer *balancer = scheduler_from_name(policy->scheduler, &scheduler, error)
                                   ? balancer_find(policy->balancer, error)
                                   : NULL;
    if (!balancer) {
        return false;
    }
    const char *last_key = swept_setting;
    for (const char *next = swept_setting; next && *next != '='; next++) {
        last_key = *next == '.' ? next + 1 : last_key;
    }
    bool has_jobs = trial->workload->jobs->len > 0;
    g_autofree char *planners =
        g_strjoin("+", has_jobs ? scheduler.name : balancer_name(balancer),
                  has_jobs && trial->vms ? balancer_name(balancer) : NULL, NULL);
    trial->label = g_strjoin(" ", planners, last_key, NULL);
    trial->balancer = balancer_name(balancer);
    return true;
}

static bool load_trial(Trial *trial, const char *path, const Variant *variant, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (options.settings) {
        g_strv_builder_addv(builder, (const char **)options.settings);
    }
    g_strv_builder_add_many(builder, variant->scheduler, NULL);
    g_strv_builder_add_many(builder, variant->balancer, NULL);
    g_strv_builder_add_many(builder, variant->swept, NULL);
    g_auto(GStrv) overrides = g_strv_builder_end(builder);
    trial->wants_bound = options.bound;
    trial->fleet =
        scenario_load_fleet(path, (const char *const *)overrides, FLEET_SIMULATED, error);
    trial->workload = trial->fleet ? scenario_load_workload(path, trial->fleet, error) : NULL;
    if (!trial->workload) {
        return false;
    }
    if (options.bound && trial->workload->jobs->len == 0) {
        return fail(error, ERROR_INPUT, "--bound is about jobs, and the scenario has none");
    }
    if (vm_files_named(trial->fleet)) {
        trial->vms = vm_files_load(path, trial->fleet, trial->fleet->network, error);
        if (!trial->vms) {
            return false;
        }
    }
    return label_trial(trial, variant->swept, error);
}

static GPtrArray *settings_for_each(const char *key, char **lists)
{
    g_autofree char *values = lists ? g_strjoinv(",", lists) : NULL;
    return settings_for(key, values);
}

static bool load_trials(const char *path, GPtrArray *trials, GError **error)
{
    g_auto(GStrv) sweep = g_strsplit(options.sweep ? options.sweep : "=", "=", 2);
    if (g_strv_length(sweep) != 2 || (options.sweep && !*sweep[1])) {
        return fail(error, ERROR_INPUT, "--sweep takes KEY=VALUE,VALUE, not \"%s\"", options.sweep);
    }
    g_autoptr(GPtrArray) schedulers = settings_for_each("policy.scheduler", options.schedulers);
    g_autoptr(GPtrArray) balancers = settings_for_each("policy.balancer", options.balancers);
    g_autoptr(GPtrArray) swept = settings_for(sweep[0], sweep[1]);
    guint count = schedulers->len * balancers->len * swept->len;
    if ((options.schedule || options.placements) && count > 1) {
        return fail(error, ERROR_INPUT,
                    "%s writes one run; name one scheduler, one balancer, and no sweep",
                    options.schedule ? "--schedule" : "--placements");
    }
    for (guint i = 0; i < count; i++) {
        guint pair = i / swept->len;
        Variant variant = {schedulers->pdata[pair / balancers->len],
                           balancers->pdata[pair % balancers->len], swept->pdata[i % swept->len]};
        g_ptr_array_add(trials, g_new0(Trial, 1));
        if (!load_trial(trials->pdata[i], path, &variant, error)) {
            return false;
        }
    }
    return true;
}

static json_t *figures_of(const GPtrArray *trials)
{
    json_t *list = json_array();
    for (guint i = 0; i < trials->len; i++) {
        json_array_append_new(list, simulation_report_trial(trials->pdata[i]));
    }
    return list;
}

/* The runs of a sweep of the tax, or else those of cpa at several taxes. */
static json_t *find_frontier(const char *path, const GPtrArray *trials, GError **error)
{
    if (options.sweep && g_str_has_prefix(options.sweep, TAX_KEY "=")) {
        return figures_of(trials);
    }
    g_autoptr(GPtrArray) taxes = settings_for(TAX_KEY, FRONTIER_TAXES);
    g_autoptr(GPtrArray) balancers = settings_for_each("policy.balancer", options.balancers);
    g_autoptr(GPtrArray) frontier = g_ptr_array_new_with_free_func(trial_free);
    for (guint i = 0; i < taxes->len; i++) {
        Trial *trial = g_new0(Trial, 1);
        g_ptr_array_add(frontier, trial);
        Variant variant = {"policy.scheduler=cpa", balancers->pdata[0], taxes->pdata[i]};
        if (!load_trial(trial, path, &variant, error)) {
            return NULL;
        }
        trial->wants_bound = false;
    }
    return study_console_run(frontier, error) ? figures_of(frontier) : NULL;
}

static bool write_html(const char *path, const GPtrArray *trials, GError **error)
{
    json_t *frontier = find_frontier(path, trials, error);
    json_auto_t *notes = frontier ? json_pack("{so}", "frontier", frontier) : NULL;
    return notes && html_report_write(options.html, trials, figures_of(trials), notes, error);
}

static bool run(const CliCall *call, GError **error)
{
    study_console_warn_once();
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func(trial_free);
    if (!load_trials(call->arguments[0], trials, error) || !study_console_run(trials, error)) {
        return false;
    }
    const Trial *first = trials->pdata[0];
    if (options.schedule && !schedule_csv_write(options.schedule, first->fleet, first->result->runs,
                                                first->result->stretches, error)) {
        return false;
    }
    if (options.placements && !vm_files_write_placements(options.placements, first->fleet,
                                                         first->result->placements, error)) {
        return false;
    }
    if (options.html && !write_html(call->arguments[0], trials, error)) {
        return false;
    }
    if (call->json) {
        json_auto_t *report = simulation_report_json(trials);
        cli_print_json(report);
    } else {
        simulation_report_print(trials);
    }
    return true;
}

const CliCommand simulate_command = {
    .name = "simulate",
    .usage = "SCENARIO",
    .summary = "Replay a workload on simulated hosts",
    .example = "sunward simulate deploy/examples/three-sites.yaml --scheduler cpa,earliest",
    .options = entries,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
