#include "controller/scheduler/outlook.h"

#include <math.h>

#include "models/forecast.h"

/* Far below any real price. Where energy is free, it still makes less of it the better choice. */
#define TOKEN_PRICE_PER_J 1e-15

Outlook *outlook_new(const Fleet *fleet)
{
    Outlook *outlook = g_new(Outlook, 1);
    *outlook = (Outlook){
        .fleet = fleet,
        .start = -TIME_NEVER,
        .sites = g_new0(SiteOutlook, fleet->site_count),
        .pools = g_new0(PoolOutlook, fleet->pool_count),
    };
    for (int index = 0; index < fleet->pool_count; index++) {
        const Pool *pool = &fleet->pools[index];
        for (int i = 0; i < pool->model->frequencies_ghz.count; i++) {
            outlook->pools[index].core_power_w[i] =
                pool_core_power_w(pool, pool->model->frequencies_ghz.values[i]);
        }
    }
    return outlook;
}

Outlook *outlook_copy(const Outlook *outlook)
{
    Outlook *copy = g_memdup2(outlook, sizeof *outlook);
    copy->sites = g_memdup2(outlook->sites, outlook->fleet->site_count * sizeof(SiteOutlook));
    copy->pools = g_memdup2(outlook->pools, outlook->fleet->pool_count * sizeof(PoolOutlook));
    return copy;
}

void outlook_free(Outlook *outlook)
{
    if (outlook) {
        g_free(outlook->sites);
        g_free(outlook->pools);
        g_free(outlook);
    }
}

/* Slots past the source's window repeat its last day. `to` may be `from`. */
static void shift_curve(Curve *to, const Curve *from, Time shift_s)
{
    Curve source = *from;
    for (int slot = 0; slot < CURVE_SLOTS; slot++) {
        Time old = slot + shift_s / SLOT_S;
        if (old >= CURVE_SLOTS) {
            old = CURVE_SLOTS - SLOTS_PER_DAY + old % SLOTS_PER_DAY;
        }
        to->rate[slot] = source.rate[old];
    }
    curve_finish(to);
}

void outlook_adopt_scarcity(Outlook *outlook, const Outlook *source)
{
    for (int pool = 0; pool < outlook->fleet->pool_count; pool++) {
        shift_curve(&outlook->pools[pool].scarcity, &source->pools[pool].scarcity,
                    outlook->start - source->start);
    }
}

static void forecast_curve(Curve *curve, const Signal *signal, const ForecastWindow *window,
                           double factor)
{
    forecast_means(signal->series, window, curve->rate);
    for (int slot = 0; slot < CURVE_SLOTS; slot++) {
        curve->rate[slot] *= factor;
    }
    curve_finish(curve);
}

void outlook_forecast(Outlook *outlook, Time now)
{
    const Fleet *fleet = outlook->fleet;
    Outlook before = *outlook;
    outlook->start = time_floor(now, SLOT_S);
    outlook_adopt_scarcity(outlook, &before);
    ForecastWindow window = {fleet_signals_known_at(fleet, now), outlook->start, SLOT_S,
                             CURVE_SLOTS};
    for (int index = 0; index < fleet->site_count; index++) {
        const Site *site = &fleet->sites[index];
        double kwh_per_j = site->pue / J_PER_KWH;
        forecast_curve(&outlook->sites[index].carbon_g, &site->carbon, &window, kwh_per_j);
        forecast_curve(&outlook->sites[index].energy_cost, &site->price, &window,
                       kwh_per_j / KWH_PER_MWH);
    }
}

void outlook_set_taxes(Outlook *outlook, const CarbonPolicy *policy, double fleet_tax_per_tonne)
{
    const Fleet *fleet = outlook->fleet;
    double total = 0;
    for (int index = 0; index < fleet->site_count; index++) {
        SiteOutlook *site = &outlook->sites[index];
        double own_tax = policy->site_tax_per_tonne[index];
        site->virtual_tax_per_tonne = isnan(own_tax) ? fleet_tax_per_tonne : own_tax;
        double tax_per_g =
            (fleet->sites[index].carbon_tax_per_tonne + site->virtual_tax_per_tonne) / G_PER_TONNE;
        for (int slot = 0; slot < CURVE_SLOTS; slot++) {
            site->objective.rate[slot] = site->energy_cost.rate[slot] +
                                         tax_per_g * site->carbon_g.rate[slot] + TOKEN_PRICE_PER_J;
            total += fabs(site->objective.rate[slot]);
        }
        curve_finish(&site->objective);
    }
    outlook->typical_objective = total / (CURVE_SLOTS * fleet->site_count);
}
