/* What planners expect energy and capacity to cost. It is their only view of the future. */
#pragma once

#include "controller/scheduler/curve.h"
#include "models/carbon_policy.h"

/* Rates are per joule of IT energy, with the cooling overhead at the margin. */
typedef struct {
    Curve carbon_g;
    Curve energy_cost;
    Curve objective; /* energy cost, carbon tax and virtual carbon tax */
    double virtual_tax_per_tonne;
} SiteOutlook;

typedef struct {
    Curve scarcity; /* per core-second: what taking it costs the jobs that then cannot */
    double core_power_w[FREQUENCY_COUNT_LIMIT]; /* by the model's frequencies */
} PoolOutlook;

typedef struct {
    const Fleet *fleet;
    Time start; /* of the curves' first slot */
    SiteOutlook *sites;
    PoolOutlook *pools;
    double typical_objective; /* the scale of the objective's rates, for tie-breaks */
    double arriving_cores_per_s;
} Outlook;

Outlook *outlook_new(const Fleet *fleet);
Outlook *outlook_copy(const Outlook *outlook);
void outlook_free(Outlook *outlook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outlook, outlook_free)

/* Moves the window to `now` and forecasts again. Scarcity keeps its place in time. */
void outlook_forecast(Outlook *outlook, Time now);

/* Works the objective out from the forecast. Sites without a tax of their own get `fleet_tax`. */
void outlook_set_taxes(Outlook *outlook, const CarbonPolicy *policy, double fleet_tax_per_tonne);

/* Takes over the scarcity of an outlook whose window starts no later. */
void outlook_adopt_scarcity(Outlook *outlook, const Outlook *source);
