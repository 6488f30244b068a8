/* How much is left to gain: a lower bound on the planners' objective, which is the jobs' energy
 * cost, carbon tax, virtual carbon tax and operating cost. */
#pragma once

#include "models/fleet.h"
#include "models/workload.h"

#define BOUND_SPAN_LIMIT_S (10 * (Time)YEAR_S)

/* No schedule of these jobs costs less, if each ends by its deadline or, where it has none or
 * missed it, by its end in `runs`. This is the Lagrangian dual of each pool's cores per hour: it
 * knows the future and ignores how jobs fit together, so no real schedule reaches it. NAN
 * without runs, or if they span more than the limit. */
double bound_objective(const Fleet *fleet, const GArray *runs);
