/* Demand charges in the search: a run raises a site's peak only where that pays. The peak is the
 * higher of the one that is billed so far and the one that is planned. */
#pragma once

#include "controller/scheduler/search.h"

/* Jobs at the site may draw `paid_w` at no further charge, and each watt above costs so much. */
void peaks_set(Timeline *timeline, int site, double paid_w, double cost_per_w);

/* Whether a search for the cheapest run has to go through peaks_search_cheapest. */
bool peaks_need_weighing(const Timeline *timeline);

/* The cheaper of the best run under the peaks, and the best of all with its charge. */
bool peaks_search_cheapest(const Search *search, const Demand *demand, Time due, Option *best);

/* What the run, which is not booked, adds to the charge. */
double peaks_cost(const Search *search, const Demand *demand, const Placement *placement);

/* Between these two, the timeline offers only runs under the peaks. */
void peaks_keep(const Search *search);
void peaks_lift(const Search *search);
