#include "models/policy.h"

#include <math.h>

static const char *const forecast_names[] = {"builtin", "oracle", NULL};

static const Field policy_fields[] = {
    {FIELD(Policy, scheduler, FIELD_TEXT), .min = 1, .max = 100},
    {FIELD(Policy, forecast, FIELD_CHOICE), .choices = forecast_names},
    {FIELD(Policy, host_sleep, FIELD_BOOL)},
    {FIELD(Policy, default_slack_s, FIELD_INT), .max = YEAR_S},
    {FIELD(Policy, balancer, FIELD_TEXT), .min = 1, .max = 100},
    {FIELD(Policy, cpu_overcommit, FIELD_NUMBER), .min = 0.01, .max = 1e4},
    {FIELD(Policy, max_overload_ratio, FIELD_NUMBER), .max = 1},
    {FIELD(Policy, cross_site_migration, FIELD_BOOL)},
    {FIELD(Policy, virtual_carbon_tax_per_tonne, FIELD_NUMBER), .max = CARBON_TAX_LIMIT_PER_TONNE},
    {FIELD(Policy, carbon_budget_kg, FIELD_NUMBER), .max = CARBON_BUDGET_LIMIT_KG},
    {FIELD(Policy, carbon_budget_period_s, FIELD_INT), .min = HOUR_S,
     .max = CARBON_BUDGET_PERIOD_LIMIT_S},
    {FIELD(Policy, revenue_per_core_ghz_hour, FIELD_NUMBER), .max = 1e9},
    {FIELD(Policy, operating_cost_per_core_hour, FIELD_NUMBER), .max = 1e9},
    {FIELD(Policy, carbon_tax_per_tonne, FIELD_NUMBER), .max = CARBON_TAX_LIMIT_PER_TONNE},
    {FIELD(Policy, sales_tax_ratio, FIELD_NUMBER), .max = 1},
    {FIELD(Policy, corporation_tax_ratio, FIELD_NUMBER), .max = 1},
    {0},
};

bool policy_from_json(const json_t *json, Policy *policy, GError **error)
{
    *policy = (Policy){
        .cpu_overcommit = 4,
        .max_overload_ratio = 0.005,
        .virtual_carbon_tax_per_tonne = 100,
        .carbon_budget_kg = NAN,
        .carbon_budget_period_s = 7 * DAY_S,
    };
    return !json || codec_decode(policy_fields, json, "policy", policy, error);
}

void policy_clear(Policy *policy)
{
    codec_clear(policy_fields, policy);
}
