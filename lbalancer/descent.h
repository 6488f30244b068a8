/* Local repair: greedy steps, each kept only if it lowers the cost. */
#pragma once

#include "lbalancer/search.h"

/* Moves the VMs that break a rule, and relieves the hosts that hold too much. */
void descent_mend(Search *search, Placement *placement);

/* Empties hosts and shifts load to cheaper ones, until nothing pays or `step_limit` is reached. */
void descent_save(Search *search, Placement *placement, int64_t step_limit);

/* Moves what the host holds, as one, to the best empty host within the scope. Whatever does not
 * fit there is left lifted. False if there is no such host. */
bool descent_rehouse(Search *search, Placement *placement, int host, const Scope *scope);
