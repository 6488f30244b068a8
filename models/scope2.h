/* Scope 2 emissions of a site's grid energy, location-based and market-based. */
#pragma once

#include "models/figures.h"
#include "models/reporting.h"

/* What went into a figure, as bits. */
typedef enum {
    SCOPE2_SIGNAL = 1 << 0, /* the site's own carbon signal, as the ledger has it */
    SCOPE2_FACTOR = 1 << 1, /* its reporting factor */
    SCOPE2_CONTRACTS = 1 << 2,
    SCOPE2_RESIDUAL_MIX = 1 << 3,
    SCOPE2_GRID_AVERAGE = 1 << 4, /* the location-based figure, for want of a residual mix */
    SCOPE2_ESTIMATED = 1 << 5,
    SCOPE2_SYNTHETIC = 1 << 6,
} Scope2Source;

/* What holds for all of a site's grid energy in one hour. Zeros stand for no `reporting`. */
typedef struct {
    double location_g_per_kwh; /* with SCOPE2_FACTOR */
    double market_g_per_kwh;   /* over all the energy, from contracts and the residual mix */
    double contracted_ratio;
    unsigned sources;
    CarbonBasis basis; /* of the factor */
} Scope2Rate;

bool scope2_rates_equal(const Scope2Rate *left, const Scope2Rate *right);

/* Where the earliest contract with a limit on its energy starts; TIME_NEVER if there is none. */
Time scope2_limits_start(const Reporting *reporting);

/* The rates of `count` hours from `start`, in which the whole site drew `grid_kwh`. Limited
 * contracts are used up in order of time, so none of them may have covered energy before `start`.
 */
Scope2Rate *scope2_rates(const Reporting *reporting, Time start, const double *grid_kwh,
                         size_t count);

/* They add up. A figure is NAN if any part of it has only a marginal signal. */
typedef struct {
    double location_g;
    double market_g;
    double contracted_j;
    unsigned sources;
    unsigned basis_traits; /* of location_g; see traits.h */
} Scope2;

Scope2 scope2_of(const Scope2Rate *rate, const Figures *figures, unsigned traits);
void scope2_add(Scope2 *sum, const Scope2 *part);
