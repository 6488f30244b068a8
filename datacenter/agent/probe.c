#include <math.h>
#include <stdio.h>

#include "datacenter/agent/agent.h"
#include "datacenter/agent/power_limit.h"
#include "datacenter/agent/sampler.h"
#include "models/power_sample.h"

#define POLL_S 5

static void wait_until(Sampler *sampler, double until_s)
{
    while (uptime_s() < until_s) {
        http_wait(sampler->client, until_s, -1);
    }
}

static HostReading *measure(Sampler *sampler, double seconds)
{
    if (redfish_is_busy(sampler->redfish)) {
        while (redfish_is_busy(sampler->redfish)) {
            http_wait(sampler->client, uptime_s() + 1, -1);
        }
        sampler_sample(sampler);
        host_reading_free(sampler_take_reading(sampler));
    }
    double start_s = sampler->sampled_s;
    int samples = (int)ceil(seconds);
    for (int sample = 1; sample <= samples; sample++) {
        wait_until(sampler, start_s + seconds * sample / samples);
        sampler_sample(sampler);
        if (sample % POLL_S == 0) {
            redfish_poll(sampler->redfish);
        }
    }
    /* Whole joules would be too coarse for a short probe. */
    HostReading *reading = host_reading_new();
    host_reading_add(reading, sampler->sum);
    return reading;
}

static json_t *tenths(double number)
{
    return number_to_json(round(number * 10) / 10);
}

static json_t *findings_to_json(const HostReading *reading, const HostReport *report)
{
    PowerSample mean = power_sample_of(reading);
    double rapl_w = mean.package_w + fmax(mean.dram_w, 0);
    const char *source = !isnan(mean.power_w) ? "redfish" : !isnan(rapl_w) ? "rapl" : NULL;
    json_auto_t *described = host_report_to_json(report);
    return json_pack("{s:o, s:s?, s:o, s:o, s:o, s:o, s:o, s:O}", "power_w",
                     tenths(isnan(mean.power_w) ? rapl_w : mean.power_w), "source", source,
                     "wall_w", tenths(mean.power_w), "package_w", tenths(mean.package_w), "dram_w",
                     tenths(mean.dram_w), "utilisation", number_to_json(mean.utilisation),
                     "frequency_ghz", number_to_json(mean.frequency_ghz), "abilities",
                     json_object_get(described, "abilities"));
}

static void print_findings(const json_t *findings, const HostReport *report)
{
    const json_t *power_w = json_object_get(findings, "power_w");
    if (json_is_null(power_w)) {
        printf("%-12s unknown\n", "power");
    } else {
        printf("%-12s %.1f W, %s\n", "power", json_number_value(power_w),
               json_is_null(json_object_get(findings, "wall_w"))
                   ? "of the CPUs and memory alone (RAPL)"
                   : "of the whole server (Redfish)");
    }
    for (guint i = 0; i < report->abilities->len; i++) {
        const Ability *ability = &g_array_index(report->abilities, Ability, i);
        printf("%-12s %s%s%s%s%s\n", ability_kind_names[ability->name],
               ability_state_names[ability->state], ability->detail ? ": " : "",
               ability->detail ? ability->detail : "", ability->hint ? ": " : "",
               ability->hint ? ability->hint : "");
    }
}

bool agent_probe(const AgentSettings *settings, double seconds, bool json, GError **error)
{
    g_autoptr(Sampler) sampler = sampler_new(&settings->redfish, error);
    if (!sampler) {
        return false;
    }
    g_autoptr(HostReading) reading = measure(sampler, seconds);
    g_autoptr(HostReport) report = host_report_new();
    sampler_describe(sampler, report);
    cpus_describe(sampler->cpus, NULL, report);
    power_limit_describe(&(PowerLimit){.rapl = sampler->rapl, .allowed = true}, report);
    json_auto_t *findings = findings_to_json(reading, report);
    if (json) {
        json_dumpf(findings, stdout, JSON_STYLE | JSON_INDENT(2));
        putchar('\n');
    } else {
        print_findings(findings, report);
    }
    return fflush(stdout) == 0 || fail(error, ERROR_FAILED, "cannot write the output");
}
