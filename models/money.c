#include "models/money.h"

double money_taxable(const Figures *figures)
{
    return figures->revenue - figures->sales_tax - figures->energy_cost - figures->carbon_tax -
           figures->operating_cost;
}

void money_settle(const Fleet *fleet, const Pool *pool, const Work *work, Figures *figures)
{
    const Policy *policy = &fleet->policy;
    const Site *site = &fleet->sites[pool->site];
    figures->revenue = policy->revenue_per_core_ghz_hour * server_top_ghz(pool->model) *
                           work->billed_core_s / HOUR_S +
                       policy->revenue_per_vm_ghz_hour * work->vm_ghz_s / HOUR_S;
    figures->carbon_tax = site->carbon_tax_per_tonne * figures->carbon_g / G_PER_TONNE;
    figures->operating_cost =
        site->operating_cost_per_core_hour * work->held_core_s / HOUR_S + work->egress_cost;
    figures->sales_tax = policy->sales_tax_ratio * figures->revenue;
    figures->corporation_tax = policy->corporation_tax_ratio * money_taxable(figures);
}
