/* What a report costs the controller before its database, and what a fit costs. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "controller/metering/attribution.h"
#include "controller/metering/calibration.h"
#include "controller/metering/intake.h"

#define REPORTS 10000
#define PERIOD_S 10
#define DOMAINS 10
#define SAMPLES 1000000

static const ServerModel model = {
    .frequencies_ghz = {(double[]){1.5, 3}, 2},
    .power_w = {(double[]){100, 300}, 2},
    .dvfs_exponent = 3,
};

static double cpu_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static char *report_text(char **uuids)
{
    g_autoptr(HostReport) report = host_report_new();
    report->stream = g_uuid_string_random();
    for (AbilityKind kind = 0; ability_kind_names[kind]; kind++) {
        host_report_add_ability(report, kind, ABILITY_WORKS, "package-0, dram", NULL);
    }
    HostReading *reading = host_reading_new();
    *reading = (HostReading){
        1,    YEAR_S, YEAR_S + PERIOD_S, PERIOD_S, 1500, 200, 2500, 80.25, 0.5, 2.75, 1e11,
        2e11, 1e8,    reading->domains};
    for (char **uuid = uuids; *uuid; uuid++) {
        host_reading_add_domain(reading, *uuid, 7.25, 2.75);
    }
    g_ptr_array_add(report->readings, reading);
    json_auto_t *json = host_report_to_json(report);
    return json_dumps(json, JSON_STYLE | JSON_COMPACT);
}

static void time_reports(void)
{
    g_auto(GStrv) uuids = g_new0(char *, DOMAINS + 1);
    const char *own[DOMAINS][2] = {0};
    Claim claims[DOMAINS] = {0};
    for (int i = 0; i < DOMAINS; i++) {
        own[i][0] = uuids[i] = g_uuid_string_random();
        claims[i].domains = own[i];
    }
    g_autofree char *text = report_text(uuids);
    double start_s = cpu_s();
    for (int i = 0; i < REPORTS; i++) {
        json_auto_t *json = json_loads(text, 0, NULL);
        g_autoptr(HostReport) report = host_report_from_json(json, NULL);
        g_auto(Intake) intake = {0};
        g_autoptr(GPtrArray) fresh = intake_take(&intake, report, YEAR_S + PERIOD_S);
        const HostReading *reading = fresh->pdata[0];
        attribute_energy(reading, reading_energy(reading, NULL, &model), &model, claims, DOMAINS);
    }
    printf("%d hosts of %d VMs every %d s, parsed and attributed: %.1f%% of a core\n", REPORTS,
           DOMAINS, PERIOD_S, 100 * (cpu_s() - start_s) / PERIOD_S);
}

static void time_fit(void)
{
    g_autoptr(Calibration) calibration = calibration_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < SAMPLES; i++) {
        PowerSample sample = power_sample_unknown;
        sample.utilisation = g_rand_double(random);
        sample.frequency_ghz = g_rand_double_range(random, 0.4, 4);
        sample.package_w = 20 + 50 * sqrt(sample.utilisation) * sample.frequency_ghz;
        sample.power_w = 40 + 1.2 * sample.package_w + g_rand_double(random);
        calibration_add(calibration, &sample);
    }
    double start_s = cpu_s();
    PowerFit fit;
    calibration_fit(calibration, &model, &fit, NULL);
    printf("a fit to the %d samples kept of %d: %.0f ms\n", fit.samples, SAMPLES,
           1e3 * (cpu_s() - start_s));
}

int main(void)
{
    time_reports();
    time_fit();
    return 0;
}
