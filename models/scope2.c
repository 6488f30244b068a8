#include "models/scope2.h"

#include <math.h>

#include "models/traits.h"

/* Shares that leave less than this add up to the whole but for rounding. */
#define LEAST_RATIO 1e-12

bool scope2_rates_equal(const Scope2Rate *left, const Scope2Rate *right)
{
    return left->location_g_per_kwh == right->location_g_per_kwh &&
           left->market_g_per_kwh == right->market_g_per_kwh &&
           left->contracted_ratio == right->contracted_ratio && left->sources == right->sources;
}

Time scope2_limits_start(const Reporting *reporting)
{
    Time start = TIME_NEVER;
    for (guint i = 0; i < reporting->contracts->len; i++) {
        const Contract *contract = &g_array_index(reporting->contracts, Contract, i);
        start = isinf(contract->energy_mwh) ? start : MIN(start, contract->start);
    }
    return start;
}

static double take_factor(const Factor *factor, Scope2Source source, Time hour, Scope2Rate *rate)
{
    SeriesPoint point = factor_in_hour(factor, hour);
    rate->sources |= source | (point.estimated ? SCOPE2_ESTIMATED : 0) |
                     (factor->synthetic ? SCOPE2_SYNTHETIC : 0);
    return point.value;
}

static void take_contracts(const GArray *contracts, Time hour, double grid_kwh, double *used_kwh,
                           Scope2Rate *rate)
{
    for (guint i = 0; i < contracts->len; i++) {
        const Contract *contract = &g_array_index(contracts, Contract, i);
        double left_kwh = contract->energy_mwh * KWH_PER_MWH - used_kwh[i];
        double ratio = MIN(contract->share_ratio, 1 - rate->contracted_ratio);
        if (hour < contract->start || hour >= contract->end || left_kwh <= 0 ||
            ratio < LEAST_RATIO) {
            continue;
        }
        bool runs_out = ratio * grid_kwh >= left_kwh;
        ratio = runs_out ? left_kwh / grid_kwh : ratio;
        used_kwh[i] =
            runs_out ? contract->energy_mwh * KWH_PER_MWH : used_kwh[i] + ratio * grid_kwh;
        rate->contracted_ratio += ratio;
        rate->market_g_per_kwh += ratio * contract->g_per_kwh;
        rate->sources |= SCOPE2_CONTRACTS;
    }
}

Scope2Rate *scope2_rates(const Reporting *reporting, Time start, const double *grid_kwh,
                         size_t count)
{
    Scope2Rate *rates = g_new0(Scope2Rate, count);
    g_autofree double *used_kwh = g_new0(double, reporting->contracts->len);
    for (size_t i = 0; i < count; i++) {
        Scope2Rate *rate = &rates[i];
        Time hour = start + (Time)i * HOUR_S;
        if (reporting->location.source) {
            rate->location_g_per_kwh = take_factor(&reporting->location, SCOPE2_FACTOR, hour, rate);
            rate->basis = reporting->location.basis;
        }
        take_contracts(reporting->contracts, hour, grid_kwh[i], used_kwh, rate);
        double rest = 1 - rate->contracted_ratio;
        if (reporting->residual_mix.source && rest >= LEAST_RATIO) {
            rate->market_g_per_kwh +=
                rest * take_factor(&reporting->residual_mix, SCOPE2_RESIDUAL_MIX, hour, rate);
        }
    }
    return rates;
}

Scope2 scope2_of(const Scope2Rate *rate, const Figures *figures, unsigned traits)
{
    double grid_j = (double)(figures->energy_j - figures->onsite_j);
    Scope2 scope2 = {
        .location_g = grid_j / J_PER_KWH * rate->location_g_per_kwh,
        .market_g = grid_j / J_PER_KWH * rate->market_g_per_kwh,
        .contracted_j = grid_j * rate->contracted_ratio,
        .sources = rate->sources,
        .basis_traits = TRAIT_BASIS(rate->basis),
    };
    if (!(rate->sources & SCOPE2_FACTOR)) {
        scope2.location_g =
            traits & TRAIT_ACCOUNTING(ACCOUNTING_MARGINAL) ? NAN : figures->carbon_g;
        scope2.sources |= SCOPE2_SIGNAL;
        scope2.basis_traits = traits & TRAITS_OF_BASIS;
    }
    double rest = 1 - rate->contracted_ratio;
    if (!(rate->sources & SCOPE2_RESIDUAL_MIX) && rest >= LEAST_RATIO) {
        scope2.market_g += rest * scope2.location_g;
        scope2.sources |= SCOPE2_GRID_AVERAGE;
    }
    return scope2;
}

void scope2_add(Scope2 *sum, const Scope2 *part)
{
    sum->location_g += part->location_g;
    sum->market_g += part->market_g;
    sum->contracted_j += part->contracted_j;
    sum->sources |= part->sources;
    sum->basis_traits |= part->basis_traits;
}
