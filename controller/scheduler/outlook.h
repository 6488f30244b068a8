/* What planners expect energy and capacity to cost. It is their only view of the future. */
#pragma once

#include "controller/scheduler/curve.h"
#include "models/carbon_policy.h"

/* Planners look for cheap starts this far ahead. */
#define HORIZON_S (2 * DAY_S)

/* Twice the horizon, so that a late start is scored on its whole run. */
#define PLANNING_SLOTS (2 * HORIZON_S / SLOT_S)

/* The shares of the clearing price that leftover capacity goes for, now and later. At the full
 * price a real job would not care whether it or an expected one gets the best slot. */
#define LEFTOVER_SHARE_NOW 0
#define LEFTOVER_SHARE_LATER 0.85

/* Rates are per joule of IT energy, with the cooling overhead at the margin. */
typedef struct {
    Curve pue;
    Curve carbon_g;
    Curve energy_cost;
    Curve objective; /* energy cost, carbon tax and virtual carbon tax */
    double virtual_tax_per_tonne;
} SiteOutlook;

typedef struct {
    Curve clearing; /* per core-second: what taking it costs the jobs that then cannot */
    Curve scarcity; /* what of that a search is charged */
    double core_power_w[FREQUENCY_COUNT_LIMIT]; /* by the model's frequencies */
    int lowest_frequency; /* the index of the lowest that it can really run at now */
} PoolOutlook;

typedef struct {
    const Fleet *fleet;
    Time start; /* of the curves' first slot */
    SiteOutlook *sites;
    PoolOutlook *pools;
    Curve headroom; /* per core-second anywhere, while the fleet is too full for a wide arrival */
    double typical_objective; /* the scale of the objective's rates, for tie-breaks */
    bool has_negative_cost;
    double overrun_ratio;
    double expected_cores; /* that arrivals keep busy on average; INFINITY ignores waking hosts */
} Outlook;

Outlook *outlook_new(const Fleet *fleet, int slots);
Outlook *outlook_copy(const Outlook *outlook);
void outlook_free(Outlook *outlook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outlook, outlook_free)

/* Moves the window to `now` and forecasts again. Scarcity keeps its place in time. */
void outlook_forecast(Outlook *outlook, Time now, Time signals_known_at);

/* Works the objective out from the forecast. Sites without a tax of their own get `fleet_tax`. */
void outlook_set_taxes(Outlook *outlook, const CarbonPolicy *policy, double fleet_tax_per_tonne);

/* Call after writing the rates of every site's objective. */
void outlook_finish_objective(Outlook *outlook);

/* Takes over the scarcity of an outlook whose window starts no later. */
void outlook_adopt_scarcity(Outlook *outlook, const Outlook *source);

/* Sets what searches are charged: this share of the clearing price at once, rising within about an
 * hour to `later_share`. Capacity that is still free when its hour comes is lost, so it is cheap to
 * take.
 */
void outlook_charge_scarcity(Outlook *outlook, double share_now, double later_share);

bool outlook_has_scarcity(const Outlook *outlook);

/* What a busy core typically costs: the natural unit for a price of scarcity. Never zero. */
double outlook_core_cost_per_s(const Outlook *outlook);
