#include "datacenter/agent/sampler.h"

#include <linux/perf_event.h>
#include <math.h>

/* After a longer pause, such as a suspend, the BMC's latest figure says nothing about it. */
#define PAUSE_LIMIT_S 30

Time clock_now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

bool sampler_sample(Sampler *sampler)
{
    double now_s = uptime_s();
    g_autoptr(HostReading) sample = host_reading_new();
    sample->start = sampler->sampled;
    sample->end = sampler->sampled = clock_now();
    sample->duration_s = now_s - sampler->sampled_s;
    sampler->sampled_s = now_s;
    rapl_sample(sampler->rapl, now_s, sample);
    cpus_sample(sampler->cpus, sample);
    bool changed = guests_sample(sampler->guests, sampler->cpus, now_s, sample);
    if (sample->duration_s < PAUSE_LIMIT_S) {
        sample->wall_j = redfish_power_w(sampler->redfish) * sample->duration_s;
    }
    if (sampler->sum) {
        host_reading_add(sampler->sum, sample);
    }
    return changed;
}

Sampler *sampler_new(const RedfishSettings *redfish, GError **error)
{
    g_autoptr(Sampler) sampler = g_new0(Sampler, 1);
    sampler->client = curl_multi_init();
    sampler->rapl = rapl_new();
    sampler->cpus = cpus_new();
    sampler->guests = guests_new();
    sampler->counters = counters_new(&sampler->cpus->online, PERF_TYPE_HARDWARE);
    sampler->redfish = redfish_new(sampler->client, redfish, error);
    if (!sampler->redfish) {
        return NULL;
    }
    redfish_poll(sampler->redfish);
    sampler_sample(sampler);
    sampler->sum = host_reading_new();
    return g_steal_pointer(&sampler);
}

void sampler_free(Sampler *sampler)
{
    if (sampler) {
        redfish_free(sampler->redfish);
        curl_multi_cleanup(sampler->client);
        rapl_free(sampler->rapl);
        counters_free(sampler->counters);
        guests_free(sampler->guests);
        cpus_free(sampler->cpus);
        host_reading_free(sampler->sum);
        g_free(sampler);
    }
}

static void make_whole(double *joules, double *carried_j)
{
    if (!isnan(*joules)) {
        *carried_j = modf(*joules + *carried_j, joules);
    }
}

HostReading *sampler_take_reading(Sampler *sampler)
{
    HostReading *reading = sampler->sum;
    if (reading->duration_s == 0) {
        return NULL;
    }
    sampler->sum = host_reading_new();
    counters_sample(sampler->counters, reading);
    make_whole(&reading->package_j, &sampler->carried.package_j);
    make_whole(&reading->dram_j, &sampler->carried.dram_j);
    make_whole(&reading->wall_j, &sampler->carried.wall_j);
    if (fabs((double)(reading->end - reading->start) - reading->duration_s) > 1) {
        reading->start = reading->end - llround(reading->duration_s); /* the clock was set */
    }
    rapl_discover(sampler->rapl);
    return reading;
}

void sampler_describe(const Sampler *sampler, HostReport *report)
{
    rapl_describe(sampler->rapl, report);
    redfish_describe(sampler->redfish, report);
    counters_describe(sampler->counters, report);
}
