/* The operator's choices that hold for the whole fleet. */
#pragma once

#include "models/codec.h"

typedef enum {
    FORECAST_BUILTIN,
    FORECAST_ORACLE,
} ForecastKind;

typedef enum {
    MODE_OBSERVE, /* plans are only recommended */
    MODE_APPROVE,
    MODE_AUTO,
} BalancerMode;

extern const char *const balancer_mode_names[];

typedef struct {
    char *scheduler; /* NULL for the default; the scheduler's table checks the name */
    ForecastKind forecast;
    bool host_sleep;
    int sleep_after_idle_s;
    int awake_spare_hosts;    /* empty hosts that each site keeps on */
    int default_slack_s;      /* how long a job without a deadline may be delayed or slowed */
    double save_mib_per_s;    /* at which a host saves or restores the memory of a suspended job */
    bool speed_up_rigid_jobs; /* for another job's deadline, in a replay; a served fleet always may
                               */

    char *balancer; /* NULL for the default; the balancer's table checks the name */
    BalancerMode balancer_mode;
    int plan_expiry_s;
    int inventory_interval_s; /* how often drivers list domains and sample their usage */
    double cpu_overcommit;
    double max_overload_ratio;
    bool cross_site_migration;

    double virtual_carbon_tax_per_tonne;
    double carbon_budget_kg; /* per period; NAN for none */
    int carbon_budget_period_s;

    double revenue_per_core_ghz_hour;
    double revenue_per_vm_ghz_hour;
    double operating_cost_per_core_hour;
    double carbon_tax_per_tonne;
    double sales_tax_ratio;
    double corporation_tax_ratio;
} Policy;

/* The configuration's `migration`. */
typedef struct {
    bool tls;             /* for the guest's memory and disks on their way */
    double max_mib_per_s; /* for each move, below its share of the network; INFINITY for none */
    int max_downtime_ms;
    bool throttle;            /* slow a guest's CPUs until its copy converges */
    int timeout_s;            /* a move's deadline is this, and for each GiB to copy: */
    double timeout_s_per_gib; /* or more where the bandwidth cap needs it */
    int stall_timeout_s;      /* a move that sends nothing for so long is aborted */
    int failures_before_pause;
} MigrationSettings;

#define CARBON_TAX_LIMIT_PER_TONNE 1e9
#define CARBON_BUDGET_LIMIT_KG 1e15
#define CARBON_BUDGET_PERIOD_LIMIT_S (YEAR_S + DAY_S)

/* `json` may be NULL, for the defaults. */
bool policy_from_json(const json_t *json, Policy *policy, GError **error);
void policy_clear(Policy *policy);

/* `json` may be NULL, for the defaults. */
bool migration_settings_from_json(const json_t *json, MigrationSettings *settings, GError **error);
