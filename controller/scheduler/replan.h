/* A full replan: a frozen copy of what the scheduler needs, and then the plan made from it. */
#pragma once

typedef struct Replan Replan;

/* Makes the plan. It touches nothing but `replan` and the fleet, so any thread may call it. */
void replan_run(Replan *replan);

void replan_free(Replan *replan);
