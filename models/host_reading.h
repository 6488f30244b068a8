/* What a host used over an interval, as its agent or a meter saw it. NAN stands for unknown. */
#pragma once

#include "models/codec.h"

#define READING_DOMAIN_LIMIT 4096

typedef struct {
    char *uuid;
    double cpu_s;
    double frequency_ghz;
} DomainUsage;

typedef struct {
    double number; /* rises within the report's stream; a meter may leave it out */
    Time start;
    Time end;
    double duration_s; /* unrounded, and right even if the clock was set meanwhile */
    double package_j;  /* RAPL. Joules are whole once decoded */
    double dram_j;
    double wall_j; /* the whole server, from its BMC or a meter */
    double cpu_s;  /* of all that ran on the host */
    double utilisation;
    double frequency_ghz; /* a mean over CPU time */
    double instructions;
    double cycles;
    double cache_misses;
    GArray *domains; /* DomainUsage */
} HostReading;

/* Of no duration, with everything unknown. */
HostReading *host_reading_new(void);
void host_reading_free(HostReading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostReading, host_reading_free)

/* A meter may give `power_w` in place of `wall_j`, and one of `start` and `duration_s`. */
HostReading *host_reading_from_json(const json_t *json, const char *path, GError **error);
json_t *host_reading_to_json(const HostReading *reading);

/* Adds to the domain's CPU time, and to the mean of its frequency. */
void host_reading_add_domain(HostReading *reading, const char *uuid, double cpu_s,
                             double frequency_ghz);

/* Extends `sum` by the reading that follows it. What either does not know becomes unknown. */
void host_reading_add(HostReading *sum, const HostReading *next);

/* Makes it a reading of another duration at the same rates. */
void host_reading_stretch(HostReading *reading, double duration_s);
