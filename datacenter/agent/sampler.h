/* Samples all that the host can measure, and sums the samples into readings. */
#pragma once

#include "datacenter/agent/counters.h"
#include "datacenter/agent/guests.h"
#include "datacenter/agent/rapl.h"
#include "datacenter/agent/redfish.h"

typedef struct {
    CURLM *client;
    Redfish *redfish;
    Rapl *rapl;
    Cpus *cpus;
    Guests *guests;
    Counters *counters;
    double sampled_s; /* uptime at the last sample */
    Time sampled;     /* and the clock */
    HostReading *sum;
    struct {
        double package_j;
        double dram_j;
        double wall_j;
    } carried; /* the fractions that readings have left out */
} Sampler;

/* Takes the baselines. */
Sampler *sampler_new(const RedfishSettings *redfish, GError **error);
void sampler_free(Sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sampler, sampler_free)

/* True if the host's guests changed. */
bool sampler_sample(Sampler *sampler);

/* The samples since the last call, in whole joules; NULL if there are none. */
HostReading *sampler_take_reading(Sampler *sampler);

/* Adds what can be measured. */
void sampler_describe(const Sampler *sampler, HostReport *report);

Time clock_now(void);
