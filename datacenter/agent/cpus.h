/* The host's CPUs: which share a frequency, how busy each is, and how fast it runs. */
#pragma once

#include "datacenter/agent/allocation.h"
#include "models/host_report.h"

/* A cpufreq policy. */
typedef struct {
    char *directory;
    cpu_set_t cpus;
    int frequency_file;
} CpuPolicy;

typedef struct {
    double busy_ticks;
    double all_ticks;
    double busy_s; /* this and the next two are of the last sample */
    double utilisation;
    double frequency_ghz; /* NAN if unknown, or not read because the CPU was idle */
    int policy;           /* -1 for none */
} Cpu;

typedef struct {
    cpu_set_t online;
    GArray *cpus;     /* Cpu, by number */
    GArray *policies; /* CpuPolicy */
    GArray *groups;   /* CpuGroup */
    char *driver;     /* NULL without cpufreq */
    int stat_file;
} Cpus;

Cpus *cpus_new(void);
void cpus_free(Cpus *cpus);

/* Sets the CPU time, utilisation and frequency since the last call. */
void cpus_sample(Cpus *cpus, HostReading *sample);

/* The mean over the last sample's CPU time, on those CPUs of the set that were at least this
 * busy. NAN if there were none. */
double cpus_frequency_ghz(const Cpus *cpus, const cpu_set_t *set, double min_utilisation);

/* The lowest frequency that the policy offers at or above `wanted_khz`. */
int64_t policy_step_khz(const CpuPolicy *policy, int64_t wanted_khz);

/* `failure` is NULL, or why a recent setting did not take. */
void cpus_describe(const Cpus *cpus, const char *failure, HostReport *report);
