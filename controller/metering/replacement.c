#include "controller/metering/replacement.h"

#include <math.h>

/* With fewer whole joules, a row's own ratios are too coarse to scale up. */
#define PRICED_ROW_MINIMUM_J 1000

int64_t owner_hour_covered_j(const OwnerHour *row)
{
    int64_t modelled_j = row->figures.it_energy_j - row->reported_j;
    if (row->covered_s == 0) {
        return 0;
    }
    return row->covered_s == row->unreported_s
               ? modelled_j
               : llround((double)modelled_j * row->covered_s / row->unreported_s);
}

/* Without CPU times, the modelled energy says who used more. */
static Claim claim_of(const Pool *pool, const MeteredPeriod *period, const OwnerHour *row,
                      GHashTable *unclaimed)
{
    if (row->owner == OWNER_KIND_MIGRATION) {
        return (Claim){.migration_j = (double)owner_hour_covered_j(row)};
    }
    Claim claim = {.awake_j = pool_core_awake_w(pool) * row->cores * row->covered_s};
    if (!period->knows_usage) {
        claim.weight = fmax((double)owner_hour_covered_j(row) - claim.awake_j, 0);
    }
    for (char **uuid = row->domains; uuid && *uuid; uuid++) {
        const DomainEnergy *domain = g_hash_table_lookup(unclaimed, *uuid);
        if (domain) {
            claim.weight += (double)domain->busy_j;
            claim.awake_j +=
                row->owner == OWNER_KIND_VM ? pool_core_awake_w(pool) * domain->cpu_s : 0;
            g_hash_table_remove(unclaimed, *uuid);
        }
    }
    return claim;
}

/* What the wide-area network used stays as it is. */
static Figures at_own_rates(const Figures *own, double ratio)
{
    double facility_j = (double)(own->energy_j - own->network_j);
    double priced_ratio = facility_j > 0 ? ratio * facility_j / (double)own->energy_j : 0;
    return (Figures){
        .energy_j = llround(ratio * facility_j),
        .onsite_j = llround(priced_ratio * (double)own->onsite_j),
        .carbon_g = priced_ratio * own->carbon_g,
        .water_l = ratio * own->water_l,
        .energy_cost = priced_ratio * own->energy_cost,
        .carbon_tax = priced_ratio * own->carbon_tax,
    };
}

/* The site's load is not known any more, so its hosts count as drawing what this one did. */
static Figures at_site_rates(const Site *site, const Pool *pool, const MeteredPeriod *period,
                             int64_t it_j)
{
    Time end = MAX(period->end, period->start + 1);
    double seconds = (double)(end - period->start);
    double site_w = (double)period->total.energy_j / seconds * site->cores / pool->model->cores;
    CoolingState cooling = cooling_at(site->cooling, period->start, MAX(site_w, 1));
    Figures figures = {
        .energy_j = llround((double)it_j * cooling.marginal_pue),
        .water_l = (double)it_j * cooling.water_l_per_s / MAX(site_w, 1),
    };
    double kwh_per_s = (double)figures.energy_j / J_PER_KWH / seconds;
    figures.carbon_g = kwh_per_s * series_integral(site->carbon.series, period->start, end);
    figures.energy_cost =
        kwh_per_s * series_integral(site->price.series, period->start, end) / KWH_PER_MWH;
    figures.carbon_tax = site->carbon_tax_per_tonne * figures.carbon_g / G_PER_TONNE;
    return figures;
}

/* A job's baseline is scaled by what it really drew, and so its savings are. */
void replace_owner_energy(const Fleet *fleet, const Pool *pool, const MeteredPeriod *period,
                          Energy share, OwnerHour *row)
{
    const Figures *own = &row->figures;
    int64_t it_j = share.energy_j - owner_hour_covered_j(row);
    double ratio = own->it_energy_j > 0 ? (double)it_j / (double)own->it_energy_j : 0;
    Figures change = it_j <= 0 || own->it_energy_j >= PRICED_ROW_MINIMUM_J
                         ? at_own_rates(own, ratio)
                         : at_site_rates(&fleet->sites[pool->site], pool, period, it_j);
    change.it_energy_j = it_j;
    change.measured_j = share.measured_j;
    change.corporation_tax =
        -fleet->policy.corporation_tax_ratio * (change.energy_cost + change.carbon_tax);
    change.carbon_saved_g = ratio * own->carbon_saved_g;
    change.cost_saved = ratio * (own->cost_saved - row->operating_saved);
    row->change = change;
    row->reported_change_j = share.energy_j;
}

void replace_modelled_energy(const Fleet *fleet, int host, const MeteredPeriod *period,
                             OwnerHour *rows, int count)
{
    const Pool *pool = fleet_pool_of(fleet, host);
    g_autoptr(GHashTable) unclaimed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < period->domains->len; i++) {
        DomainEnergy *domain = &g_array_index(period->domains, DomainEnergy, i);
        g_hash_table_insert(unclaimed, domain->uuid.text, domain);
    }
    g_autofree Claim *claims = g_new0(Claim, count);
    double other_weight =
        period->knows_usage ? (double)(period->total.energy_j - period->idle_j) : 0;
    for (int i = 0; i < count; i++) {
        if (rows[i].owner != OWNER_KIND_IDLE) {
            claims[i] = claim_of(pool, period, &rows[i], unclaimed);
            other_weight -= claims[i].weight;
        }
    }
    Remainder remainder =
        share_energy(period->total, (double)period->idle_j, fmax(other_weight, 0), claims, count);
    claims[0].share.energy_j += remainder.idle.energy_j + remainder.unattributed.energy_j;
    claims[0].share.measured_j += remainder.idle.measured_j + remainder.unattributed.measured_j;
    for (int i = 0; i < count; i++) {
        replace_owner_energy(fleet, pool, period, claims[i].share, &rows[i]);
    }
}
