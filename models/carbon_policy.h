/* How much carbon weighs in the planners: the part of the policy that can change at run time. */
#pragma once

#include "models/fleet.h"

typedef struct {
    double virtual_carbon_tax_per_tonne;
    double carbon_budget_kg; /* NAN for none; with a budget, the core finds the fleet's tax */
    int carbon_budget_period_s;
    double *site_tax_per_tonne; /* one per site; NAN to follow the fleet's */
} CarbonPolicy;

/* As the fleet's file has it. */
CarbonPolicy *carbon_policy_new(const Fleet *fleet);
CarbonPolicy *carbon_policy_copy(const CarbonPolicy *policy, const Fleet *fleet);
void carbon_policy_free(CarbonPolicy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CarbonPolicy, carbon_policy_free)

/* Applies changes such as {"virtual_carbon_tax_per_tonne": 250, "carbon_budget_kg": 900,
 * "sites": {"north": {"virtual_carbon_tax_per_tonne": 0}}}. Null leaves a setting as it is. */
bool carbon_policy_apply(CarbonPolicy *policy, const Fleet *fleet, const json_t *changes,
                         GError **error);

/* In the form that carbon_policy_apply takes. */
json_t *carbon_policy_to_json(const CarbonPolicy *policy, const Fleet *fleet);

/* Budget periods are counted from Monday 1970-01-05 00:00 UTC, so weeks start on Mondays. */
Time carbon_policy_period_start(const CarbonPolicy *policy, Time time);
