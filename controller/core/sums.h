/* For a reader of the ledger that only adds its entries up. */
#pragma once

#include "controller/core/core.h"

/* From now on one entry covers all of a job's hosts and names the first. It also covers up to a day
 * of UTC, unless the core itself needs hours. Energy, carbon and money add up as before. */
void core_want_only_sums(Core *core);
