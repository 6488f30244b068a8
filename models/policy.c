#include "models/policy.h"

#include <math.h>

const char *const balancer_mode_names[] = {"observe", "approve", "auto", NULL};
static const char *const forecast_names[] = {"builtin", "oracle", NULL};

static const Field policy_fields[] = {
    {FIELD(Policy, scheduler, FIELD_TEXT), .min = 1, .max = 100},
    {FIELD(Policy, forecast, FIELD_CHOICE), .choices = forecast_names},
    {FIELD(Policy, host_sleep, FIELD_BOOL)},
    {FIELD(Policy, sleep_after_idle_s, FIELD_INT), .max = YEAR_S},
    {FIELD(Policy, awake_spare_hosts, FIELD_INT), .max = 1e6},
    {FIELD(Policy, default_slack_s, FIELD_INT), .max = YEAR_S},
    {FIELD(Policy, save_mib_per_s, FIELD_NUMBER), .min = 1, .max = 1e6},
    {FIELD(Policy, speed_up_rigid_jobs, FIELD_BOOL)},
    {FIELD(Policy, balancer, FIELD_TEXT), .min = 1, .max = 100},
    {FIELD(Policy, balancer_mode, FIELD_CHOICE), .choices = balancer_mode_names},
    {FIELD(Policy, plan_expiry_s, FIELD_INT), .min = 1, .max = 7 * DAY_S},
    {FIELD(Policy, inventory_interval_s, FIELD_INT), .min = 1, .max = HOUR_S},
    {FIELD(Policy, cpu_overcommit, FIELD_NUMBER), .min = 0.01, .max = 1e4},
    {FIELD(Policy, max_overload_ratio, FIELD_NUMBER), .max = 1},
    {FIELD(Policy, cross_site_migration, FIELD_BOOL)},
    {FIELD(Policy, virtual_carbon_tax_per_tonne, FIELD_NUMBER), .max = CARBON_TAX_LIMIT_PER_TONNE},
    {FIELD(Policy, carbon_budget_kg, FIELD_NUMBER), .max = CARBON_BUDGET_LIMIT_KG},
    {FIELD(Policy, carbon_budget_period_s, FIELD_INT), .min = HOUR_S,
     .max = CARBON_BUDGET_PERIOD_LIMIT_S},
    {FIELD(Policy, revenue_per_core_ghz_hour, FIELD_NUMBER), .max = 1e9},
    {FIELD(Policy, revenue_per_vm_ghz_hour, FIELD_NUMBER), .max = 1e9},
    {FIELD(Policy, operating_cost_per_core_hour, FIELD_NUMBER), .max = 1e9},
    {FIELD(Policy, carbon_tax_per_tonne, FIELD_NUMBER), .max = CARBON_TAX_LIMIT_PER_TONNE},
    {FIELD(Policy, sales_tax_ratio, FIELD_NUMBER), .max = 1},
    {FIELD(Policy, corporation_tax_ratio, FIELD_NUMBER), .max = 1},
    {0},
};

bool policy_from_json(const json_t *json, Policy *policy, GError **error)
{
    *policy = (Policy){
        .sleep_after_idle_s = 10 * MINUTE_S,
        .save_mib_per_s = 200,
        .plan_expiry_s = 30 * MINUTE_S,
        .inventory_interval_s = MINUTE_S,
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

static const Field migration_fields[] = {
    {FIELD(MigrationSettings, tls, FIELD_BOOL)},
    {FIELD(MigrationSettings, max_mib_per_s, FIELD_NUMBER), .min = 1, .max = 1e6},
    {FIELD(MigrationSettings, max_downtime_ms, FIELD_INT), .min = 1, .max = 1e6},
    {FIELD(MigrationSettings, throttle, FIELD_BOOL)},
    {FIELD(MigrationSettings, timeout_s, FIELD_INT), .min = 1, .max = 7 * DAY_S},
    {FIELD(MigrationSettings, timeout_s_per_gib, FIELD_NUMBER), .max = DAY_S},
    {FIELD(MigrationSettings, stall_timeout_s, FIELD_INT), .min = 1, .max = DAY_S},
    {FIELD(MigrationSettings, failures_before_pause, FIELD_INT), .min = 1, .max = 1e6},
    {0},
};

bool migration_settings_from_json(const json_t *json, MigrationSettings *settings, GError **error)
{
    *settings = (MigrationSettings){
        .tls = true,
        .max_mib_per_s = INFINITY,
        .max_downtime_ms = 300,
        .timeout_s = 2 * MINUTE_S,
        .timeout_s_per_gib = MINUTE_S,
        .stall_timeout_s = MINUTE_S,
        .failures_before_pause = 3,
    };
    return !json || codec_decode(migration_fields, json, "migration", settings, error);
}
