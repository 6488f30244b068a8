/* The operator's choices that hold for the whole fleet. */
#pragma once

#include "models/codec.h"

typedef enum {
    FORECAST_BUILTIN,
    FORECAST_ORACLE,
} ForecastKind;

typedef struct {
    char *scheduler; /* NULL for the default; the scheduler's table checks the name */
    ForecastKind forecast;
    bool host_sleep;
    int default_slack_s; /* how long a job without a deadline may be delayed or slowed */

    char *balancer; /* NULL for the default; the balancer's table checks the name */
    double cpu_overcommit;
    double max_overload_ratio;
    bool cross_site_migration;

    double virtual_carbon_tax_per_tonne;
    double carbon_budget_kg; /* per period; NAN for none */
    int carbon_budget_period_s;

    double revenue_per_core_ghz_hour;
    double operating_cost_per_core_hour;
    double carbon_tax_per_tonne;
    double sales_tax_ratio;
    double corporation_tax_ratio;
} Policy;

#define CARBON_TAX_LIMIT_PER_TONNE 1e9
#define CARBON_BUDGET_LIMIT_KG 1e15
#define CARBON_BUDGET_PERIOD_LIMIT_S (YEAR_S + DAY_S)

/* `json` may be NULL, for the defaults. */
bool policy_from_json(const json_t *json, Policy *policy, GError **error);
void policy_clear(Policy *policy);
