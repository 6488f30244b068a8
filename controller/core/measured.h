/* Where the core meets what is measured outside it. */
#pragma once

#include "controller/core/core.h"

/* Tells a restarted core of a run that succeeded, oldest first and before core_restore. `slowdown`
 * is its model's top frequency over its own. */
void core_recall_run(Core *core, const JobSpec *spec, double runtime_s, double slowdown);

/* The stored ledger's carbon for this time has changed by so much, as the budget must know. */
void core_correct_carbon(Core *core, Time time, double change_g);

/* By the model. */
double core_host_power_w(const Core *core, int host);

/* Whether it is asleep, or on its way there or back. */
bool core_host_is_off(const Core *core, int host);
