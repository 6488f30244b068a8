#include "models/carbon_policy.h"

#include <math.h>

#define FIRST_MONDAY (4 * DAY_S)
#define TAX_KEY "virtual_carbon_tax_per_tonne"

typedef struct {
    CarbonPolicy policy;
    json_t *sites;
} Changes;

static const Field change_fields[] = {
    {FIELD(CarbonPolicy, virtual_carbon_tax_per_tonne, FIELD_NUMBER),
     .max = CARBON_TAX_LIMIT_PER_TONNE},
    {FIELD(CarbonPolicy, carbon_budget_kg, FIELD_NUMBER), .max = CARBON_BUDGET_LIMIT_KG},
    {FIELD(CarbonPolicy, carbon_budget_period_s, FIELD_INT), .min = HOUR_S,
     .max = CARBON_BUDGET_PERIOD_LIMIT_S},
    {FIELD(Changes, sites, FIELD_OBJECT)},
    {0},
};

static const Field site_fields[] = {
    {TAX_KEY, 0, FIELD_NUMBER, .max = CARBON_TAX_LIMIT_PER_TONNE},
    {0},
};

CarbonPolicy *carbon_policy_new(const Fleet *fleet)
{
    CarbonPolicy *policy = g_new(CarbonPolicy, 1);
    *policy = (CarbonPolicy){
        .virtual_carbon_tax_per_tonne = fleet->policy.virtual_carbon_tax_per_tonne,
        .carbon_budget_kg = fleet->policy.carbon_budget_kg,
        .carbon_budget_period_s = fleet->policy.carbon_budget_period_s,
        .site_tax_per_tonne = g_new(double, fleet->site_count),
    };
    for (int site = 0; site < fleet->site_count; site++) {
        policy->site_tax_per_tonne[site] = fleet->sites[site].virtual_carbon_tax_per_tonne;
    }
    return policy;
}

CarbonPolicy *carbon_policy_copy(const CarbonPolicy *policy, const Fleet *fleet)
{
    CarbonPolicy *copy = g_memdup2(policy, sizeof *policy);
    copy->site_tax_per_tonne =
        g_memdup2(policy->site_tax_per_tonne, fleet->site_count * sizeof(double));
    return copy;
}

void carbon_policy_free(CarbonPolicy *policy)
{
    if (policy) {
        g_free(policy->site_tax_per_tonne);
        g_free(policy);
    }
}

bool carbon_policy_apply(CarbonPolicy *policy, const Fleet *fleet, const json_t *changes,
                         GError **error)
{
    Changes decoded = {.policy = *policy};
    bool valid = codec_decode(change_fields, changes, "", &decoded, error);
    json_auto_t *sites = decoded.sites;
    if (!valid) {
        return false;
    }
    *policy = decoded.policy;
    const char *name;
    json_t *json;
    json_object_foreach (sites, name, json) {
        int site = fleet_find_site(fleet, name);
        if (site == NO_INDEX) {
            return fail_field(error, "sites", name, "no site has this name");
        }
        g_autofree char *path = g_strconcat("sites.", name, NULL);
        if (!json_is_null(json) &&
            !codec_decode(site_fields, json, path, &policy->site_tax_per_tonne[site], error)) {
            return false;
        }
    }
    return true;
}

json_t *carbon_policy_to_json(const CarbonPolicy *policy, const Fleet *fleet)
{
    json_auto_t *sites = json_object();
    for (int site = 0; site < fleet->site_count; site++) {
        json_object_set_new(sites, fleet->sites[site].name,
                            codec_encode(site_fields, &policy->site_tax_per_tonne[site]));
    }
    return codec_encode(change_fields, &(Changes){*policy, sites});
}

Time carbon_policy_period_start(const CarbonPolicy *policy, Time time)
{
    return FIRST_MONDAY + time_floor(time - FIRST_MONDAY, policy->carbon_budget_period_s);
}
