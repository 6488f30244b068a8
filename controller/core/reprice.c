#include "controller/core/reprice.h"

#include <math.h>

#include "controller/core/baseline.h"
#include "models/generation.h"
#include "models/money.h"

/* Below this an amount is rounding, and tells no rate. */
#define LEAST_AMOUNT 1e-12

#define WEATHER_BITS (1U << QUANTITY_TEMPERATURE | 1U << QUANTITY_HUMIDITY)
#define ENERGY_BITS (WEATHER_BITS | 1U << QUANTITY_GENERATION)

static double rate_of(double tax, double amount, double present_rate)
{
    return fabs(amount) > LEAST_AMOUNT ? tax / amount : present_rate;
}

static double mean_of(const Series *series, Period period)
{
    return series_integral(series, period.from, period.to) / (double)(period.to - period.from);
}

/* The row takes its share, by IT energy, of what the site draws at its mean load. That rests on
 * nothing that a correction changes, so it can be done again. */
static void revise_energy(const Site *site, const Repricing *repricing, Figures *figures)
{
    Period period = repricing->period;
    double it_w = repricing->site_it_w[repricing->site];
    double site_j = 0;
    double onsite_j = 0;
    double water_l = 0;
    for (Time time = period.from, until; time < period.to; time = until) {
        CoolingState cooling = cooling_at(site->cooling, time, it_w);
        SeriesPoint from_grid = generation_grid_share(site, time, cooling.facility_w);
        until = MIN(MIN(cooling.until, from_grid.end), period.to);
        site_j += cooling.facility_w * (double)(until - time);
        onsite_j += cooling.facility_w * (1 - from_grid.value) * (double)(until - time);
        water_l += cooling.water_l_per_s * (double)(until - time);
    }
    if (repricing->stale & WEATHER_BITS && it_w > 0) {
        double share = (double)figures->it_energy_j / it_w / (double)(period.to - period.from);
        figures->energy_j = llround(share * site_j) + figures->network_j;
        figures->water_l = share * water_l;
    }
    double facility_j = (double)(figures->energy_j - figures->network_j);
    figures->onsite_j = site_j > 0 ? llround(facility_j * onsite_j / site_j) : 0;
}

static void reprice_energy(const Fleet *fleet, const Repricing *repricing, Figures *figures)
{
    const Site *site = &fleet->sites[repricing->site];
    const Figures old = *figures;
    if (repricing->stale & ENERGY_BITS) {
        revise_energy(site, repricing, figures);
    }
    double grid_kwh = (double)MAX(figures->energy_j - figures->onsite_j, 0) / J_PER_KWH;
    if (repricing->stale & (1U << QUANTITY_CARBON | ENERGY_BITS)) {
        figures->carbon_g = grid_kwh * mean_of(site->carbon.series, repricing->period);
        figures->carbon_tax = figures->carbon_g * rate_of(old.carbon_tax, old.carbon_g,
                                                          site->carbon_tax_per_tonne / G_PER_TONNE);
    }
    if (repricing->stale & (1U << QUANTITY_PRICE | ENERGY_BITS)) {
        figures->energy_cost =
            grid_kwh * mean_of(site->price.series, repricing->period) / KWH_PER_MWH;
    }
    double dearer = figures->energy_cost - old.energy_cost + figures->carbon_tax - old.carbon_tax;
    figures->corporation_tax -= dearer * rate_of(old.corporation_tax, money_taxable(&old),
                                                 fleet->policy.corporation_tax_ratio);
    if (old.carbon_saved_g != 0 || old.cost_saved != 0) {
        figures->carbon_saved_g -= figures->carbon_g - old.carbon_g;
        figures->cost_saved -= dearer;
    }
}

void reprice_figures(const Fleet *fleet, const Repricing *repricing, Figures *figures)
{
    reprice_energy(fleet, repricing, figures);
    if (!repricing->job) {
        return;
    }
    const Comparison *comparison = &repricing->comparison;
    const BaselinePart *run = &comparison->run;
    Baseline baseline =
        baseline_of_work(fleet, repricing->job, run->from_s, run->to_s, repricing->site_it_w);
    if (baseline.is_unknown) {
        return;
    }
    baseline_scale(&baseline, run->core_s / baseline.part.core_s);
    figures->carbon_saved_g = baseline.carbon_g + comparison->transfer_carbon_g - figures->carbon_g;
    figures->cost_saved = baseline.energy_cost_and_tax + comparison->transfer_cost +
                          comparison->operating_saved - figures->energy_cost - figures->carbon_tax;
}

bool site_is_estimated(const Site *site, Period period)
{
    for (Quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        const Series *series = *site_series((Site *)site, quantity);
        bool bears = series && (!quantity_is_weather(quantity) || cooling_plant(site->cooling));
        for (Time time = period.from; bears && time < period.to;) {
            SeriesPoint point = series_at(series, time);
            if (point.estimated) {
                return true;
            }
            time = point.end;
        }
    }
    return false;
}
