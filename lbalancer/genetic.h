/* The grouping genetic algorithm. Its genes are the groups at every level that the search knows:
 * hosts, racks and sites. */
#pragma once

#include "lbalancer/search.h"

/* Takes over the `seeds`, each of which is settled, and returns a placement that is settled and no
 * dearer than any of them. It stops at `step_limit`, or when it has long found nothing better. */
Placement *genetic_evolve(Search *search, GPtrArray *seeds, int64_t step_limit);
