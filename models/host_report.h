/* The body of POST /v1/hosts/{name}/reports. An agent sends all of it, a meter only `readings`. */
#pragma once

#include "models/host_reading.h"

#define REPORT_READING_LIMIT 1000
#define HOST_LEASE_LIMIT 1024

typedef enum {
    ABILITY_RAPL,
    ABILITY_REDFISH,
    ABILITY_COUNTERS,
    ABILITY_CPUFREQ,
    ABILITY_POWER_LIMIT,
} AbilityKind;

typedef enum {
    ABILITY_WORKS,
    ABILITY_ABSENT,
    ABILITY_BROKEN, /* it is there, but cannot be read or set */
} AbilityState;

typedef enum {
    LEASE_WAITING, /* none of its domains runs */
    LEASE_SET,     /* written, and not yet seen to take effect under load */
    LEASE_HELD,    /* the busy cores run at the frequency */
    LEASE_REFUSED, /* it would slow another VM, or the host cannot set it; the job runs unslowed */
    LEASE_FAILED,  /* the setting did not take, and was undone */
} LeaseState;

extern const char *const ability_kind_names[];
extern const char *const ability_state_names[];

typedef struct {
    AbilityKind name;
    AbilityState state;
    char *detail; /* what was found, such as the zones or the driver */
    char *hint;   /* how to fix it; NULL if it works */
} Ability;

typedef struct {
    char *job;
    LeaseState state;
    char *cpus;           /* such as "4-7"; NULL unless it holds some */
    double frequency_ghz; /* as read back under load, or NAN */
    char *reason;         /* why it was refused or failed */
} LeaseStatus;

typedef struct {
    char *stream;           /* names the series of reading numbers; NULL from a meter */
    Time clock;             /* the sender's, when it sent this; TIME_NEVER if not given */
    double package_limit_w; /* the RAPL limit in force by order, as read back, or NAN */
    GArray *abilities;      /* Ability */
    GArray *leases;         /* LeaseStatus */
    GPtrArray *readings;    /* HostReading, oldest first */
} HostReport;

HostReport *host_report_new(void);
void host_report_free(HostReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostReport, host_report_free)

HostReport *host_report_from_json(const json_t *json, GError **error);
json_t *host_report_to_json(const HostReport *report);

/* Copies the texts. */
void host_report_add_ability(HostReport *report, AbilityKind name, AbilityState state,
                             const char *detail, const char *hint);

/* Whether the ability works. A setting that has failed makes it broken for a while. */
bool host_report_shows(const HostReport *report, AbilityKind name);

/* How far the sender's clock is ahead of `now`; 0 if it gave none. */
Time host_report_skew_s(const HostReport *report, Time now);
