#include "controller/scheduler/slowing.h"

#include "controller/scheduler/planner_private.h"

void planner_allow_slowing(Planner *planner, int index, bool allowed)
{
    const Pool *pool = &planner->fleet->pools[index];
    int lowest = allowed ? 0 : pool->model->frequencies_ghz.count - 1;
    if (planner->outlook->pools[index].lowest_frequency != lowest) {
        planner->outlook->pools[index].lowest_frequency = lowest;
        planner->sites_changed[pool->site] |= !allowed;
        planner->review.policy_changed = true;
        planner->review.priced_at = 0;
    }
}
