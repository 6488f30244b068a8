/* What a job's saving is measured against: the same job, started as soon as it was allowed to at
 * the top frequency, at its home site or else averaged over its allowed sites by core count. */
#pragma once

#include "models/figures.h"
#include "models/job.h"

/* Per core. */
typedef struct {
    double carbon_g;
    double energy_cost_and_tax;
    double operating_cost;
    double modelled_j; /* what the model that priced the baseline says of the real run */
    BaselinePart part;
    bool is_unknown; /* its sites have left the fleet, so no saving is claimed */
} Baseline;

/* For the work that the job's attempt did over [from, to), while the sites drew `site_it_w`. */
Baseline baseline_of(const Fleet *fleet, const Job *job, Time from, Time to,
                     const double *site_it_w);

/* The same for a part of its work, but without `modelled_j`. */
Baseline baseline_of_work(const Fleet *fleet, const Job *job, Time from_s, Time to_s,
                          const double *site_it_w);

/* Fills in the savings of so many cores, which really drew `it_energy_j`. The baseline is scaled by
 * how far that is from the model, so that a partly filled host does not pass for a saving. */
void baseline_compare(const Baseline *baseline, int cores, double it_energy_j, LedgerEntry *entry);

/* Whether the site is among those that the job's baseline is averaged over. */
bool baseline_counts_site(const Fleet *fleet, const JobSpec *spec, int site);

/* For a job whose own size has `ratio` times the cores that it runs on. */
void baseline_scale(Baseline *baseline, double ratio);
