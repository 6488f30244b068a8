#include <math.h>
#include <stdio.h>

#include "api/cli/cli.h"
#include "controller/metering/calibration.h"
#include "datacenter/formats/power_csv.h"
#include "datacenter/formats/specpower.h"

#define PERCENT 100
#define UNMEASURED_LOAD 0.1

static char *specpower_system;

static const GOptionEntry options[] = {
    {"specpower", 0, 0, G_OPTION_ARG_STRING, &specpower_system,
     "FILE holds SPECpower results; print the model of this system", "NAME"},
    G_OPTION_ENTRY_NULL,
};

/* A JSON value is a YAML value too. */
static void print_key(const json_t *object, const char *key)
{
    g_autofree char *value = json_dumps(json_object_get(object, key), JSON_STYLE);
    printf("%s: %s\n", key, value);
}

static void print_fit(const PowerFit *fit, const json_t *json)
{
    print_key(json, "power_w");
    if (fit->fitted_exponent) {
        print_key(json, "dvfs_exponent");
    }
    if (!isnan(fit->top_ghz)) {
        printf("# This is the power at %g GHz, which should be the last of frequencies_ghz.\n",
               fit->top_ghz);
    }
    if (isnan(fit->curve_error)) {
        printf("# The curve joins the readings. Its error is unknown: that takes %d of them.\n",
               FIT_SAMPLE_MINIMUM);
        return;
    }
    printf("# Mean error on unseen readings: %.2f%%\n", PERCENT * fit->curve_error);
    if (fit->estimator_error < fit->curve_error) {
        g_autofree char *inputs = json_dumps(json_object_get(json, "estimator_inputs"), JSON_STYLE);
        printf("# Estimating from %s: %.2f%%\n", inputs, PERCENT * fit->estimator_error);
    }
}

static bool fit_file(const CliCall *call, GError **error)
{
    g_autoptr(GArray) samples = power_csv_read(call->arguments[0], error);
    if (!samples) {
        return false;
    }
    g_autoptr(Calibration) calibration = calibration_new();
    for (guint i = 0; i < samples->len; i++) {
        calibration_add(calibration, &g_array_index(samples, PowerSample, i));
    }
    PowerFit fit;
    if (!calibration_fit(calibration, NULL, &fit, error)) {
        g_prefix_error(error, "%s: ", call->arguments[0]);
        return false;
    }
    if (fit.lowest_load > UNMEASURED_LOAD || fit.highest_load < 1 - UNMEASURED_LOAD) {
        g_warning("the readings cover %.0f%% to %.0f%% load; the rest of the curve is extrapolated",
                  PERCENT * fit.lowest_load, PERCENT * fit.highest_load);
    }
    json_auto_t *json = power_fit_to_json(&fit);
    json_object_del(json, "configured_error");
    json_object_del(json, "better_than_configured");
    json_object_set_new(json, "top_ghz", number_to_json(fit.top_ghz));
    if (call->json) {
        cli_print_json(json);
    } else {
        print_fit(&fit, json);
    }
    return true;
}

static bool run(const CliCall *call, GError **error)
{
    if (!specpower_system) {
        return fit_file(call, error);
    }
    json_auto_t *model = specpower_read_model(call->arguments[0], specpower_system, error);
    if (model && call->json) {
        cli_print_json(model);
    } else if (model) {
        for (void *key = json_object_iter(model); key; key = json_object_iter_next(model, key)) {
            print_key(model, json_object_iter_key(key));
        }
    }
    return model != NULL;
}

const CliCommand fit_command = {
    .name = "fit",
    .usage = "FILE",
    .summary = "Fit a server model's power to readings of utilisation and power_w",
    .example = "sunward fit readings.csv",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
