/* Prices a stored part of the ledger anew, once the signals that it was priced with have changed.
 */
#pragma once

#include "models/figures.h"
#include "models/job.h"
#include "models/quantity.h"

typedef struct {
    int site;
    Period period;  /* over which its energy counts as evenly drawn; not empty */
    unsigned stale; /* a bit for each Quantity that has changed at the site */
    const Job *job; /* with its pool; NULL to leave the baseline as it is */
    Comparison comparison;
    const double *site_it_w; /* by site */
} Repricing;

/* Taxes keep the rates that they were charged at. */
void reprice_figures(const Fleet *fleet, const Repricing *repricing, Figures *figures);

/* Whether any of the site's series is an estimate for some of the period. */
bool site_is_estimated(const Site *site, Period period);
