/* Finds the virtual carbon tax that keeps a period's emissions within a budget. */
#pragma once

#include "controller/scheduler/market.h"

typedef struct {
    double limit_g; /* NAN without a budget */
    Time period_start;
    Time period_end;
    double used_g;
    /* The last finding: */
    double tax_per_tonne;
    double projected_g; /* NAN before the first */
    bool is_attainable;
} Budget;

/* Starts a new period if `time` lies past the present one. */
void budget_set_time(Budget *budget, const CarbonPolicy *policy, Time time);

/* Finds the least tax, from the policy's own upwards, at which what is used and what the market
 * projects fit the budget. Leaves the outlook and the market cleared at that tax. */
void budget_solve(Budget *budget, const CarbonPolicy *policy, Market *market, Outlook *outlook);

/* Takes over what was found for a copy. */
void budget_adopt(Budget *budget, const Budget *solved);

/* Null without a budget. */
json_t *budget_to_json(const Budget *budget);
