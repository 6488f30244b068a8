/* Read from the fleet that was simulated, so that they stay true under --set. */
#include "api/cli/what_if_report.h"

static json_t *size_sentence(const WhatIf *what_if, const Fleet *fleet)
{
    const LogScenario *scenario = what_if->scenario;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "The cluster has %d cores on %d hosts. ", fleet->sites->cores,
                    fleet->host_count);
    if (scenario->stated_cores > 0) {
        g_string_append_printf(text, "The log's header says %d. ", scenario->stated_cores);
    }
    g_string_append_printf(text,
                           scenario->has_starts ? "The log's jobs held up to %d at once."
                                                : "Its jobs would hold up to %d if none waited.",
                           scenario->peak_cores);
    return json_sprintf("%s (--cores)", text->str);
}

static json_t *power_sentence(const Fleet *fleet)
{
    const ServerModel *model = fleet->pools->model;
    return json_sprintf("A core draws %.3g W idle and %.3g W busy. Jobs %s be slowed, and empty "
                        "hosts %s. (--core-watts)",
                        server_idle_w(model) / model->cores,
                        server_power_w(model, 1) / model->cores,
                        model->frequencies_ghz.count > 1 ? "may" : "cannot",
                        fleet->policy.host_sleep ? "sleep" : "stay on");
}

static json_t *cooling_sentence(const Site *site)
{
    return cooling_plant(site->cooling)
               ? json_string("Cooling is a plant that is sized for the cluster and follows the "
                             "weather. (--set sites.0.cooling.plant)")
               : json_sprintf("The PUE is %g. (--weather, or --set sites.0.cooling.pue)",
                              cooling_bound(site->cooling).pue);
}

static json_t *dates_sentence(const LogScenario *scenario, const Simulation *happened)
{
    TimeText start = time_format(happened->start);
    Time days = ABS(scenario->shift_s) / DAY_S;
    if (!scenario->is_dated) {
        return json_sprintf("The log has no dates, so it begins at %s. (--start)", start.text);
    }
    if (days == 0) {
        return json_sprintf("The log keeps its dates, and begins at %s.", start.text);
    }
    return json_sprintf("The signals are for other dates, so the log is moved %s by %d %s, and "
                        "begins at %s.",
                        scenario->shift_s > 0 ? "on" : "back", (int)(days % 7 ? days : days / 7),
                        days % 7 ? "days" : "weeks", start.text);
}

static json_t *aim_sentence(const LogInputs *inputs, const Fleet *fleet)
{
    return inputs->price
               ? json_sprintf("cpa weighs a tonne of carbon as %g %s against the price of "
                              "electricity. (--set policy.virtual_carbon_tax_per_tonne)",
                              fleet->policy.virtual_carbon_tax_per_tonne, fleet->currency)
               : json_string("Prices are unknown, so cpa weighs carbon alone. (--price)");
}

json_t *what_if_assumptions(const WhatIf *what_if)
{
    const Trial *happened = what_if->trials->pdata[0];
    const Fleet *fleet = happened->fleet;
    const LogScenario *scenario = what_if->scenario;
    const char *zone = what_if->inputs->timezone;
    json_t *sentences[] = {
        size_sentence(what_if, fleet),
        scenario->has_starts ? NULL
                             : json_string("The log has no start times, so EASY backfilling "
                                           "stands in for what happened."),
        json_string("Partitions, GPUs and users' limits are ignored, so under cpa jobs may wait "
                    "less than they could have."),
        power_sentence(fleet),
        cooling_sentence(fleet->sites),
        dates_sentence(scenario, happened->result),
        scenario->left_out > 0
            ? json_sprintf("%d jobs lie outside the signals and are left out.", scenario->left_out)
            : NULL,
        zone ? json_sprintf("Times without a zone, in any of the files, are in %s.", zone) : NULL,
        json_string("A job with no deadline of its own may end later by the allowed delay than if "
                    "it had started at once and "
                    "run as long as it asked to. After that it is late. (--delays)"),
        aim_sentence(what_if->inputs, fleet),
        json_string("cpa knows no job before its submission, and forecasts from the past alone."),
    };
    json_t *list = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++) {
        if (sentences[i]) {
            json_array_append_new(list, sentences[i]);
        }
    }
    return list;
}
