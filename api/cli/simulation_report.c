#include "api/cli/simulation_report.h"

#include <math.h>
#include <stdio.h>

#include "api/cli/table.h"

static json_t *sites_to_json(const Trial *trial)
{
    json_t *sites = json_array();
    for (int site = 0; site < trial->fleet->site_count; site++) {
        json_t *row = json_pack("{ss}", "name", trial->fleet->sites[site].name);
        json_object_update_new(
            row, figures_to_json(&trial->result->sites[site], &trial->result->totals));
        json_array_append_new(sites, row);
    }
    return sites;
}

/* A ratio means nothing unless the bound is positive. */
static double gap_of(const Trial *trial)
{
    return trial->bound > 0 ? trial->result->objective / trial->bound - 1 : NAN;
}

json_t *simulation_report_trial(const Trial *trial)
{
    const Simulation *result = trial->result;
    const Figures *totals = &result->totals;
    json_t *json = json_pack("{ss}", "label", trial->label);
    json_object_update(json, result->status);
    json_object_update_new(
        json,
        json_pack("{so so si si si si sf sf}", "start", time_to_json(result->start), "end",
                  time_to_json(result->end), "jobs", result->runs->len, "refused",
                  result->refusals->len, "failed", result->failed, "late", result->late,
                  "late_core_hours", result->late_core_hours, "mean_wait_s", result->mean_wait_s));
    json_object_update_new(json, json_pack("{ss si si sf sf}", "balancer", trial->balancer, "vms",
                                           result->vm_count, "migrations", result->migrations,
                                           "overload_ratio", result->overload_ratio,
                                           "unserved_ratio", result->unserved_ratio));
    json_object_set_new(json, "suspensions", json_integer(result->suspensions));
    json_object_set_new(json, "job_moves", json_integer(result->job_moves));
    json_object_set_new(json, "cancelled", json_integer(result->cancelled));
    json_object_update_new(json, measures_to_json(result->measures));
    json_object_update_new(json, figures_to_json(totals, totals));
    json_object_update_new(json,
                           json_pack("{so ss sb sb so}", "pue",
                                     number_to_json((double)(totals->energy_j - totals->network_j) /
                                                    (double)totals->it_energy_j),
                                     "currency", trial->fleet->currency, "synthetic",
                                     fleet_is_synthetic(trial->fleet), "estimated",
                                     result->estimated, "sites", sites_to_json(trial)));
    json_object_set_new(json, "objective", json_real(result->objective));
    if (trial->wants_bound) {
        json_object_update_new(json, json_pack("{so so}", "bound", number_to_json(trial->bound),
                                               "gap", number_to_json(gap_of(trial))));
    }
    return json;
}

json_t *simulation_report_json(const GPtrArray *trials)
{
    if (trials->len == 1) {
        return simulation_report_trial(trials->pdata[0]);
    }
    json_t *list = json_array();
    for (guint i = 0; i < trials->len; i++) {
        json_array_append_new(list, simulation_report_trial(trials->pdata[i]));
    }
    return list;
}

static void add_figures(Table *table, const Figures *figures, const Figures *total)
{
    table_add_amount(table, (double)figures->energy_j / J_PER_KWH);
    table_add_amount(table, figures->carbon_g / G_PER_KG);
    table_add_amount(table, figures->energy_cost);
    table_add_amount(table, figures->revenue);
    table_add_amount(table, figures_profit(figures, total));
}

#define FIGURE_HEADINGS ">ENERGY kWh", ">CARBON kg", ">ENERGY COST", ">REVENUE", ">PROFIT"

static void print_sites(const Trial *trial)
{
    g_autoptr(Table) table = table_new((const char *[]){"SITE", FIGURE_HEADINGS, NULL});
    for (int site = 0; site < trial->fleet->site_count; site++) {
        table_add(table, "%s", trial->fleet->sites[site].name);
        add_figures(table, &trial->result->sites[site], &trial->result->totals);
    }
    putchar('\n');
    table_print(table);
}

static Table *comparison_new(bool has_jobs, bool has_vms)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "RUN");
    if (has_jobs) {
        g_strv_builder_add_many(builder, ">JOBS", ">LATE", ">MEAN WAIT s", NULL);
    }
    if (has_vms) {
        g_strv_builder_add_many(builder, ">VMS", ">MOVES", ">OVERLOAD", ">UNSERVED", NULL);
    }
    g_strv_builder_add_many(builder, FIGURE_HEADINGS, NULL);
    g_auto(GStrv) headings = g_strv_builder_end(builder);
    return table_new((const char *const *)headings);
}

static void print_comparison(const GPtrArray *trials)
{
    const Trial *first = trials->pdata[0];
    bool has_jobs = first->workload->jobs->len > 0;
    g_autoptr(Table) table = comparison_new(has_jobs, first->vms != NULL);
    for (guint i = 0; i < trials->len; i++) {
        const Trial *trial = trials->pdata[i];
        const Simulation *result = trial->result;
        table_add(table, "%s", trial->label);
        if (has_jobs) {
            table_add(table, "%u", result->runs->len);
            table_add(table, "%d", result->late);
            table_add(table, "%.0f", result->mean_wait_s);
        }
        if (first->vms) {
            table_add(table, "%d", result->vm_count);
            table_add(table, "%d", result->migrations);
            table_add(table, "%.2f%%", result->overload_ratio * 100);
            table_add(table, "%.3f%%", result->unserved_ratio * 100);
        }
        add_figures(table, &result->totals, &result->totals);
    }
    table_print(table);
}

static void print_measures(const GPtrArray *trials)
{
    g_autoptr(Table) table =
        table_new((const char *[]){"RUN", ">MAKESPAN s", ">COMPLETION s", ">WEIGHTED s", ">FLOW s",
                                   ">MAX WAIT s", ">SLOWDOWN", ">TARDINESS s", ">IMBALANCE", NULL});
    for (guint i = 0; i < trials->len; i++) {
        const Trial *trial = trials->pdata[i];
        json_auto_t *measures = measures_to_json(trial->result->measures);
        table_add(table, "%s", trial->label);
        const char *name;
        const json_t *value;
        json_object_foreach (measures, name, value) {
            table_add(table, json_is_null(value) ? "unknown" : "%.*f",
                      g_str_has_suffix(name, "_s") ? 0 : 2, json_number_value(value));
        }
    }
    putchar('\n');
    table_print(table);
}

static void print_bounds(const GPtrArray *trials)
{
    g_autoptr(Table) table =
        table_new((const char *[]){"RUN", ">JOBS' COST WITH VCT", ">LOWER BOUND", ">GAP", NULL});
    for (guint i = 0; i < trials->len; i++) {
        const Trial *trial = trials->pdata[i];
        table_add(table, "%s", trial->label);
        table_add_amount(table, trial->result->objective);
        table_add_amount(table, trial->bound);
        table_add(table, isnan(gap_of(trial)) ? "unknown" : "%.1f%%", gap_of(trial) * 100);
    }
    putchar('\n');
    table_print(table);
}

static void print_budget(const Trial *trial)
{
    const json_t *status = trial->result->status;
    const char *message =
        json_string_value(json_object_get(json_object_get(status, "budget"), "message"));
    if (message) {
        printf("\nCarbon budget of %s: %s The virtual carbon tax ended at %.0f a tonne.\n",
               trial->label, message,
               json_number_value(json_object_get(status, "virtual_carbon_tax_per_tonne")));
    }
}

void simulation_report_print(const GPtrArray *trials)
{
    const Trial *first = trials->pdata[0];
    print_comparison(trials);
    if (first->workload->jobs->len > 0) {
        print_measures(trials);
    }
    if (first->wants_bound) {
        print_bounds(trials);
    }
    if (trials->len == 1 && first->fleet->site_count > 1) {
        print_sites(first);
    }
    for (guint i = 0; i < trials->len; i++) {
        print_budget(trials->pdata[i]);
    }
    printf("\nSimulated from %s%s. Money is in %s.\n", time_format(first->result->start).text,
           fleet_is_synthetic(first->fleet) ? ", with synthetic signals" : "",
           first->fleet->currency);
}
