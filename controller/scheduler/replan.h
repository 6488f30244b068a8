/* A full replan: a frozen copy of what the scheduler needs, and then the plan made from it. */
#pragma once

#include <stdatomic.h>

typedef struct Replan Replan;

/* Makes the plan. It touches nothing but `replan` and the fleet, so any thread may call it. */
void replan_run(Replan *replan);

/* Once another thread sets the flag, a run soon ends, and the replan is fit only to be freed. */
void replan_heed(Replan *replan, const atomic_bool *is_unwanted);

void replan_free(Replan *replan);
