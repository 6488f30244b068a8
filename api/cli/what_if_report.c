#include "api/cli/what_if_report.h"

#include <math.h>
#include <stdio.h>

#include "api/cli/simulation_report.h"
#include "api/cli/table.h"
#include "controller/simulator/core_use.h"

/* A smaller saving is within what the assumptions could be wrong by. */
#define LEAST_GAIN_RATIO 0.005
#define FULL_RATIO 0.8

char **what_if_settings(const WhatIf *what_if, guint trial)
{
    double delay_s =
        g_array_index(what_if->delays_s, double, trial ? trial - 1 : what_if->delays_s->len - 1);
    g_autofree char *slack = g_strdup_printf("workload.jobs.slack_s=%.15g", delay_s);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, slack);
    if (trial == 0 && what_if->scenario->has_starts) {
        /* List scheduling starts a job as soon as it may, whatever the others have asked for. */
        g_strv_builder_add_many(builder, "policy.scheduler=graham", "workload.jobs.starts=logged",
                                NULL);
    } else if (trial == 0) {
        g_strv_builder_add(builder, "policy.scheduler=easy");
    }
    return g_strv_builder_end(builder);
}

static double fullness_ratio(const Trial *trial)
{
    g_autoptr(GArray) list = core_use_list();
    for (guint i = 0; i < trial->result->runs->len; i++) {
        const WorkloadRun *run = &g_array_index(trial->result->runs, WorkloadRun, i);
        core_use_add(list, run->start, run->end,
                     run->job->spec.tasks * run->job->spec.cores_per_task);
    }
    return core_use_of(list).typical_cores / trial->fleet->sites->cores;
}

/* How many jobs really ended after the deadlines that they have in `other`. */
static int late_by(const Trial *happened, const Trial *other)
{
    const WorkloadJob *own = (const WorkloadJob *)happened->workload->jobs->data;
    int late = 0;
    for (guint i = 0; i < happened->result->runs->len; i++) {
        const WorkloadRun *run = &g_array_index(happened->result->runs, WorkloadRun, i);
        late += run->end >
                g_array_index(other->workload->jobs, WorkloadJob, run->job - own).spec.deadline;
    }
    return late;
}

static json_t *trial_json(const WhatIf *what_if, guint index)
{
    json_t *json = simulation_report_trial(what_if->trials->pdata[index]);
    json_object_del(json, "sites");
    static const char *const priced[] = {"energy_cost", "cost_saved", "profit"};
    for (size_t i = 0; !what_if->inputs->price && i < G_N_ELEMENTS(priced); i++) {
        json_object_set_new(json, priced[i], json_null());
    }
    json_t *settings = json_array();
    g_auto(GStrv) overrides = what_if_settings(what_if, index);
    for (char **override = overrides; *override; override++) {
        json_array_append_new(settings, json_string(*override));
    }
    json_object_set_new(json, "settings", settings);
    return json;
}

static json_t *change_ratio(double before, double after)
{
    return number_to_json((after - before) / fabs(before));
}

static json_t *delay_json(const WhatIf *what_if, guint index)
{
    const Trial *happened = what_if->trials->pdata[0];
    const Trial *trial = what_if->trials->pdata[index];
    const Figures *before = &happened->result->totals;
    const Figures *after = &trial->result->totals;
    json_t *json =
        json_pack("{so so so si}", "delay_s",
                  number_to_json(g_array_index(what_if->delays_s, double, index - 1)),
                  "carbon_change_ratio", change_ratio(before->carbon_g, after->carbon_g),
                  "cost_change_ratio", change_ratio(before->energy_cost, after->energy_cost),
                  "late_as_happened", late_by(happened, trial));
    json_object_update_new(json, trial_json(what_if, index));
    return json;
}

/* NAN for null. */
static double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static double best_saving_ratio(const json_t *delays, const char *key)
{
    double best = 0;
    for (size_t i = 0; i < json_array_size(delays); i++) {
        best = fmax(best, -number_at(json_array_get(delays, i), key));
    }
    return best;
}

static void conclude(json_t *report, double fullness)
{
    const json_t *delays = json_object_get(report, "delays");
    double carbon = best_saving_ratio(delays, "carbon_change_ratio");
    double cost = best_saving_ratio(delays, "cost_change_ratio");
    bool gains = MAX(carbon, cost) >= LEAST_GAIN_RATIO;
    g_autoptr(GString) text =
        g_string_new(gains ? "At best, cpa saves" : "There is nothing to gain");
    if (gains && carbon >= LEAST_GAIN_RATIO) {
        g_string_append_printf(text, " %.1f%% of the carbon%s", 100 * carbon,
                               cost >= LEAST_GAIN_RATIO ? " and" : "");
    }
    if (cost >= LEAST_GAIN_RATIO) {
        g_string_append_printf(text, " %.1f%% of the cost", 100 * cost);
    }
    g_string_append_printf(text, ". The cluster was %.0f%% full while it worked", 100 * fullness);
    if (fullness >= FULL_RATIO) {
        g_string_append(text, ", and a full cluster has no better hours free to move work into.");
    } else {
        g_string_append(
            text,
            gains ? "." : ", so it has room, but cpa finds no better hours within these delays.");
    }
    json_object_update_new(report, json_pack("{sf sb ss}", "fullness_ratio", fullness,
                                             "nothing_to_gain", !gains, "conclusion", text->str));
}

json_t *what_if_report_json(const WhatIf *what_if)
{
    const Trial *happened = what_if->trials->pdata[0];
    json_t *delays = json_array();
    for (guint i = 1; i < what_if->trials->len; i++) {
        json_array_append_new(delays, delay_json(what_if, i));
    }
    json_t *report =
        json_pack("{so si ss so so}", "assumptions", what_if_assumptions(what_if), "cores",
                  happened->fleet->sites->cores, "currency", happened->fleet->currency, "happened",
                  trial_json(what_if, 0), "delays", delays);
    conclude(report, fullness_ratio(happened));
    return report;
}

static void add_change(Table *table, double ratio)
{
    table_add(table, isnan(ratio) ? "-" : "%+.1f%%", 100 * ratio);
}

static void add_row(Table *table, const json_t *row)
{
    table_add(table, "%s", json_string_value(json_object_get(row, "label")));
    table_add_amount(table, number_at(row, "carbon_kg"));
    add_change(table, number_at(row, "carbon_change_ratio"));
    table_add_amount(table, number_at(row, "energy_cost"));
    add_change(table, number_at(row, "cost_change_ratio"));
    table_add(table, "%.2f", number_at(row, "mean_wait_s") / HOUR_S);
    table_add(table, "%.1f", number_at(row, "max_wait_s") / HOUR_S);
    bool has_delay = json_object_get(row, "delay_s") != NULL;
    table_add(table, has_delay ? "%.0f" : "-", number_at(row, "late"));
    table_add(table, has_delay ? "%.0f" : "-", number_at(row, "late_as_happened"));
}

void what_if_report_print(const json_t *report)
{
    const json_t *happened = json_object_get(report, "happened");
    size_t index;
    const json_t *item;
    puts("Assumed:");
    json_array_foreach (json_object_get(report, "assumptions"), index, item) {
        printf("- %s\n", json_string_value(item));
    }
    g_autofree char *jobs = g_strdup_printf("%.0f JOBS", number_at(happened, "jobs"));
    g_autofree char *cost =
        g_strconcat(">COST ",
                    isnan(number_at(happened, "energy_cost"))
                        ? NULL
                        : json_string_value(json_object_get(report, "currency")),
                    NULL);
    g_autoptr(Table) table = table_new(
        (const char *[]){jobs, ">CARBON kg", ">CHANGE", g_strchomp(cost), ">CHANGE", ">MEAN WAIT h",
                         ">MAX WAIT h", ">LATE", ">LATE AS IT WAS", NULL});
    add_row(table, happened);
    json_array_foreach (json_object_get(report, "delays"), index, item) {
        add_row(table, item);
    }
    putchar('\n');
    table_print(table);
    printf("\n%s\n", json_string_value(json_object_get(report, "conclusion")));
}
