/* The profit model, for the ledger and for quotes alike. */
#pragma once

#include "models/figures.h"
#include "models/fleet.h"

typedef struct {
    double billed_core_s; /* at the top frequency, so that slowing a job never raises its bill */
    double held_core_s;
    double vm_ghz_s;    /* of a web VM's size */
    double egress_cost; /* counts as operating cost */
} Work;

/* What corporation tax is charged on. */
double money_taxable(const Figures *figures);

/* Fills in revenue, operating cost and the taxes, given the figures' carbon and energy cost. */
void money_settle(const Fleet *fleet, const Pool *pool, const Work *work, Figures *figures);
