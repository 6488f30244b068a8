#include "controller/core/sums.h"

#include <math.h>

#include "controller/core/core_private.h"

/* Budgets, shares and peaks follow the ledger, and a baseline's PUE and generation are taken once
 * an entry. */
static bool needs_hours(const Fleet *fleet)
{
    bool needs = !isnan(fleet->policy.carbon_budget_kg) || fleet->sharing_source;
    for (int site = 0; site < fleet->site_count; site++) {
        needs |= cooling_plant(fleet->sites[site].cooling) != NULL ||
                 fleet->sites[site].demand_charge.source || fleet->sites[site].generation.source;
    }
    return needs;
}

void core_want_only_sums(Core *core)
{
    ledger_coarsen(core->ledger, needs_hours(core->fleet) ? HOUR_S : DAY_S);
}
