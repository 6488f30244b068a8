#include "api/cli/html_report.h"

#include "api/dashboard/files.h"
#include "datacenter/formats/inputs.h"
#include "models/forecast.h"

#define STEP_COUNT_LIMIT 400

/* The same steps for all trials, in whole hours. */
static ForecastWindow window_of(const GPtrArray *trials)
{
    Time start = TIME_NEVER;
    Time end = 0;
    for (guint i = 0; i < trials->len; i++) {
        const Simulation *result = ((const Trial *)trials->pdata[i])->result;
        start = MIN(start, time_floor(result->start, HOUR_S));
        end = MAX(end, result->end + 1);
    }
    Time step_s = time_ceil((end - start) / STEP_COUNT_LIMIT + 1, HOUR_S);
    return (ForecastWindow){TIME_NEVER, start, step_s, (int)((end - start - 1) / step_s + 1)};
}

/* `cores` is by site and then by step. */
static void add_runs(double *cores, const ForecastWindow *window, const GArray *runs)
{
    for (guint i = 0; i < runs->len; i++) {
        const WorkloadRun *run = &g_array_index(runs, WorkloadRun, i);
        for (Time time = run->start; time < run->end;) {
            Time step = (time - window->start) / window->step_s;
            Time until = MIN(window->start + (step + 1) * window->step_s, run->end);
            cores[(Time)run->site * window->count + step] +=
                run->cores * (double)(until - time) / (double)window->step_s;
            time = until;
        }
    }
}

static json_t *load_to_json(const Trial *trial, const ForecastWindow *window)
{
    const Fleet *fleet = trial->fleet;
    g_autofree double *cores = g_new0(double, (size_t)fleet->site_count * window->count);
    add_runs(cores, window, trial->result->runs);
    add_runs(cores, window, trial->result->stretches);
    json_t *sites = json_array();
    for (int site = 0; site < fleet->site_count; site++) {
        json_t *busy = json_array();
        json_t *carbon = json_array();
        for (int step = 0; step < window->count; step++) {
            Time start = window->start + step * window->step_s;
            double sum =
                series_integral(fleet->sites[site].carbon.series, start, start + window->step_s);
            json_array_append_new(carbon, json_real(sum / (double)window->step_s));
            json_array_append_new(busy, json_real(cores[site * window->count + step]));
        }
        json_array_append_new(sites, json_pack("{ss si so so}", "name", fleet->sites[site].name,
                                               "cores", fleet->sites[site].cores, "busy_cores",
                                               busy, "carbon_g_per_kwh", carbon));
    }
    return sites;
}

bool html_report_write(const char *path, const GPtrArray *trials, json_t *runs, const json_t *notes,
                       GError **error)
{
    ForecastWindow window = window_of(trials);
    json_t *loads = json_array();
    for (guint i = 0; i < trials->len; i++) {
        json_array_append_new(loads, load_to_json(trials->pdata[i], &window));
    }
    json_auto_t *report = json_pack(
        "{so sI so so sO* sO* sO*}", "start", time_to_json(window.start), "step_s",
        (json_int_t)window.step_s, "runs", runs, "loads", loads, "conclusion",
        json_object_get(notes, "conclusion"), "assumptions", json_object_get(notes, "assumptions"),
        "frontier", json_object_get(notes, "frontier"));
    return inputs_spare(path, error) && dashboard_write_report(path, report, error);
}
