#include "controller/scheduler/outlook.h"

#include <math.h>

#include "models/generation.h"

/* Far below any real price. Where energy is free, it still makes less of it the better choice. */
#define TOKEN_PRICE_PER_J 1e-15

#define DISCOUNT_FADE_S HOUR_S
#define LEAST_CORE_POWER_W 1e-3

Outlook *outlook_new(const Fleet *fleet, int slots)
{
    Outlook *outlook = g_new(Outlook, 1);
    *outlook = (Outlook){
        .fleet = fleet,
        .start = -TIME_NEVER,
        .expected_cores = INFINITY,
        .headroom = curve_new(slots),
        .sites = g_new0(SiteOutlook, fleet->site_count),
        .pools = g_new0(PoolOutlook, fleet->pool_count),
    };
    for (int site = 0; site < fleet->site_count; site++) {
        outlook->sites[site] = (SiteOutlook){curve_new(slots), curve_new(slots), curve_new(slots),
                                             curve_new(slots), 0};
    }
    for (int index = 0; index < fleet->pool_count; index++) {
        const Pool *pool = &fleet->pools[index];
        outlook->pools[index].lowest_frequency = pool_lowest_frequency(pool);
        outlook->pools[index].clearing = curve_new(slots);
        outlook->pools[index].scarcity = curve_new(slots);
        for (int i = 0; i < pool->model->frequencies_ghz.count; i++) {
            outlook->pools[index].core_power_w[i] =
                pool_core_power_w(pool, pool->model->frequencies_ghz.values[i]);
        }
    }
    return outlook;
}

static void each_curve(Outlook *outlook, void (*visit)(Curve *curve))
{
    visit(&outlook->headroom);
    for (int site = 0; site < outlook->fleet->site_count; site++) {
        visit(&outlook->sites[site].pue);
        visit(&outlook->sites[site].carbon_g);
        visit(&outlook->sites[site].energy_cost);
        visit(&outlook->sites[site].objective);
    }
    for (int pool = 0; pool < outlook->fleet->pool_count; pool++) {
        visit(&outlook->pools[pool].clearing);
        visit(&outlook->pools[pool].scarcity);
    }
}

static void take_own_copy(Curve *curve)
{
    *curve = curve_copy(curve);
}

Outlook *outlook_copy(const Outlook *outlook)
{
    Outlook *copy = g_memdup2(outlook, sizeof *outlook);
    copy->sites = g_memdup2(outlook->sites, outlook->fleet->site_count * sizeof(SiteOutlook));
    copy->pools = g_memdup2(outlook->pools, outlook->fleet->pool_count * sizeof(PoolOutlook));
    each_curve(copy, take_own_copy);
    return copy;
}

void outlook_free(Outlook *outlook)
{
    if (outlook) {
        each_curve(outlook, curve_clear);
        g_free(outlook->sites);
        g_free(outlook->pools);
        g_free(outlook);
    }
}

/* Slots past the source's window repeat its last day. `to` may be `from`. */
static void shift_curve(Curve *to, const Curve *from, Time shift_s)
{
    Curve source = curve_copy(from);
    for (int slot = 0; slot < to->slots; slot++) {
        Time old = slot + shift_s / SLOT_S;
        if (old >= source.slots) {
            old = source.slots - SLOTS_PER_DAY + (old - source.slots) % SLOTS_PER_DAY;
        }
        to->rate[slot] = source.rate[old];
    }
    curve_clear(&source);
    curve_finish(to);
}

void outlook_adopt_scarcity(Outlook *outlook, const Outlook *source)
{
    for (int pool = 0; pool < outlook->fleet->pool_count; pool++) {
        shift_curve(&outlook->pools[pool].clearing, &source->pools[pool].clearing,
                    outlook->start - source->start);
    }
    shift_curve(&outlook->headroom, &source->headroom, outlook->start - source->start);
    outlook_charge_scarcity(outlook, LEFTOVER_SHARE_NOW, LEFTOVER_SHARE_LATER);
}

void outlook_charge_scarcity(Outlook *outlook, double share_now, double later_share)
{
    for (int index = 0; index < outlook->fleet->pool_count; index++) {
        PoolOutlook *pool = &outlook->pools[index];
        double discount = later_share - share_now;
        for (int slot = 0; slot < pool->scarcity.slots; slot++) {
            pool->scarcity.rate[slot] =
                (later_share - discount) * pool->clearing.rate[slot] + outlook->headroom.rate[slot];
            discount *= 1 - (double)SLOT_S / DISCOUNT_FADE_S;
        }
        curve_finish(&pool->scarcity);
    }
}

static void forecast_curve(Curve *curve, const Signal *signal, const ForecastWindow *window,
                           const double *pues, double per_kwh)
{
    forecast_means(signal->series, window, curve->rate);
    for (int slot = 0; slot < curve->slots; slot++) {
        curve->rate[slot] *= pues[slot] * per_kwh / J_PER_KWH;
    }
    curve_finish(curve);
}

/* The grid's joules for each joule of IT. */
static double *grid_overheads(const Fleet *fleet, const Site *site, const ForecastWindow *window,
                              const double *pues)
{
    double *overheads = g_new(double, window->count);
    generation_forecast_grid_share(fleet, site, window, overheads);
    for (int slot = 0; slot < window->count; slot++) {
        overheads[slot] *= pues[slot];
    }
    return overheads;
}

void outlook_forecast(Outlook *outlook, Time now, Time signals_known_at)
{
    const Fleet *fleet = outlook->fleet;
    Outlook before = *outlook;
    outlook->start = time_floor(now, SLOT_S);
    outlook_adopt_scarcity(outlook, &before);
    ForecastWindow window = {signals_known_at, outlook->start, SLOT_S,
                             outlook->sites->objective.slots};
    for (int index = 0; index < fleet->site_count; index++) {
        const Site *site = &fleet->sites[index];
        double *pues = outlook->sites[index].pue.rate;
        cooling_forecast(site->cooling, &window, site_it_power_w(fleet, site, 0.5), pues, NULL);
        curve_finish(&outlook->sites[index].pue);
        g_autofree double *from_grid =
            site->generation.series ? grid_overheads(fleet, site, &window, pues) : NULL;
        pues = from_grid ? from_grid : pues;
        forecast_curve(&outlook->sites[index].carbon_g, &site->carbon, &window, pues, 1);
        forecast_curve(&outlook->sites[index].energy_cost, &site->price, &window, pues,
                       1 / KWH_PER_MWH);
    }
}

void outlook_set_taxes(Outlook *outlook, const CarbonPolicy *policy, double fleet_tax_per_tonne)
{
    const Fleet *fleet = outlook->fleet;
    for (int index = 0; index < fleet->site_count; index++) {
        SiteOutlook *site = &outlook->sites[index];
        double own_tax = policy->site_tax_per_tonne[index];
        site->virtual_tax_per_tonne = isnan(own_tax) ? fleet_tax_per_tonne : own_tax;
        double tax_per_g =
            (fleet->sites[index].carbon_tax_per_tonne + site->virtual_tax_per_tonne) / G_PER_TONNE;
        for (int slot = 0; slot < site->objective.slots; slot++) {
            site->objective.rate[slot] =
                site->energy_cost.rate[slot] + tax_per_g * site->carbon_g.rate[slot];
        }
    }
    outlook_finish_objective(outlook);
}

void outlook_finish_objective(Outlook *outlook)
{
    const Fleet *fleet = outlook->fleet;
    double total = 0;
    outlook->has_negative_cost = false;
    for (SiteOutlook *site = outlook->sites; site < outlook->sites + fleet->site_count; site++) {
        for (int slot = 0; slot < site->objective.slots; slot++) {
            site->objective.rate[slot] += TOKEN_PRICE_PER_J;
            outlook->has_negative_cost |= site->objective.rate[slot] < 0;
            total += fabs(site->objective.rate[slot]);
        }
        curve_finish(&site->objective);
    }
    outlook->typical_objective =
        total / ((double)outlook->sites->objective.slots * fleet->site_count);
}

bool outlook_has_scarcity(const Outlook *outlook)
{
    for (int pool = 0; pool < outlook->fleet->pool_count; pool++) {
        const Curve *scarcity = &outlook->pools[pool].scarcity;
        if (scarcity->sum[scarcity->slots] > 0) {
            return true;
        }
    }
    return false;
}

double outlook_core_cost_per_s(const Outlook *outlook)
{
    const Fleet *fleet = outlook->fleet;
    double sum = 0;
    for (int index = 0; index < fleet->pool_count; index++) {
        const Pool *pool = &fleet->pools[index];
        double top_w = outlook->pools[index].core_power_w[pool->model->frequencies_ghz.count - 1];
        sum += outlook->typical_objective * MAX(top_w, LEAST_CORE_POWER_W) +
               fleet->sites[pool->site].operating_cost_per_core_hour / HOUR_S;
    }
    return sum / fleet->pool_count;
}
