/* Which pools can run below their top frequency. Simulated ones can from the start. */
#pragma once

#include "controller/scheduler/planner.h"

/* For the pool at `index`. Waiting jobs that counted on it are placed again, and a replan that is
 * under way is dropped. */
void planner_allow_slowing(Planner *planner, int index, bool allowed);
