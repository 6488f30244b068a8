#include "controller/scheduler/budget.h"

#include <math.h>

/* Above this a tonne outweighs any price, and more tax changes nothing. */
#define HIGHEST_TAX_PER_TONNE 1e5
#define LOWEST_TAX_PER_TONNE 1.0
#define BISECTIONS 6
#define MARKET_ROUNDS 24

void budget_set_time(Budget *budget, const CarbonPolicy *policy, Time time)
{
    if (time >= budget->period_end) {
        budget->period_start = carbon_policy_period_start(policy, time);
        budget->period_end = budget->period_start + policy->carbon_budget_period_s;
        budget->used_g = 0;
    }
}

/* The first hours hold the work that is known, and the second day stands for the rest. */
static double project_g(const Budget *budget, const Market *market, Time now)
{
    const double *hourly_g = market_carbon_g(market);
    double sum_g = 0;
    int hour = 0;
    for (Time time = time_floor(now, HOUR_S); time < budget->period_end; time += HOUR_S, hour++) {
        sum_g += hourly_g[hour < HOURS_PER_DAY ? hour : HOURS_PER_DAY + hour % HOURS_PER_DAY];
    }
    return budget->used_g + sum_g;
}

static bool fits_at(Budget *budget, const CarbonPolicy *policy, Market *market, Outlook *outlook,
                    double tax_per_tonne)
{
    outlook_set_taxes(outlook, policy, tax_per_tonne);
    market_clear(market, outlook, MARKET_ROUNDS);
    budget->tax_per_tonne = tax_per_tonne;
    budget->projected_g = project_g(budget, market, outlook->start);
    return budget->projected_g <= budget->limit_g;
}

void budget_solve(Budget *budget, const CarbonPolicy *policy, Market *market, Outlook *outlook)
{
    double too_low = policy->virtual_carbon_tax_per_tonne;
    double enough = MAX(HIGHEST_TAX_PER_TONNE, too_low);
    budget->is_attainable = fits_at(budget, policy, market, outlook, too_low);
    if (budget->is_attainable) {
        return;
    }
    budget->is_attainable = fits_at(budget, policy, market, outlook, enough);
    too_low = MAX(too_low, LOWEST_TAX_PER_TONNE);
    double projected_g = budget->projected_g;
    for (int i = 0; budget->is_attainable && i < BISECTIONS; i++) {
        double middle = sqrt(too_low * enough);
        if (fits_at(budget, policy, market, outlook, middle)) {
            enough = middle;
            projected_g = budget->projected_g;
        } else {
            too_low = middle;
        }
    }
    if (budget->tax_per_tonne != enough) {
        fits_at(budget, policy, market, outlook, enough);
        budget->projected_g = projected_g;
    }
}

void budget_adopt(Budget *budget, const Budget *solved)
{
    budget->tax_per_tonne = solved->tax_per_tonne;
    budget->projected_g = solved->projected_g;
    budget->is_attainable = solved->is_attainable;
}

static const char *verdict(const Budget *budget)
{
    if (budget->used_g > budget->limit_g) {
        return "The budget is already spent. Jobs still run, as cleanly as their deadlines allow.";
    }
    if (isnan(budget->projected_g)) {
        return "It is not yet known whether the budget can be met; only cpa and cpa-greedy work "
               "that out.";
    }
    if (!budget->is_attainable) {
        return "No virtual carbon tax can meet the budget with the work that is expected. Jobs run "
               "as cleanly as their deadlines allow.";
    }
    return "The budget can be met at the virtual carbon tax in force.";
}

json_t *budget_to_json(const Budget *budget)
{
    if (isnan(budget->limit_g)) {
        return json_null();
    }
    bool is_spent = budget->used_g > budget->limit_g;
    json_t *attainable = isnan(budget->projected_g) && !is_spent
                             ? json_null()
                             : json_boolean(budget->is_attainable && !is_spent);
    return json_pack("{so so so so so so ss}", "period_start", time_to_json(budget->period_start),
                     "period_end", time_to_json(budget->period_end), "budget_kg",
                     number_to_json(budget->limit_g / G_PER_KG), "used_kg",
                     number_to_json(budget->used_g / G_PER_KG), "projected_kg",
                     number_to_json(budget->projected_g / G_PER_KG), "attainable", attainable,
                     "message", verdict(budget));
}
