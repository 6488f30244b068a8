/* What several commands show of migrations, plans and the balancer. */
#pragma once

#include "api/cli/display.h"

void display_migration(const json_t *migration);
void display_plan(const json_t *plan);
void display_balancer(const json_t *balancer);

/* Such as "42%". */
Shown progress_of(const json_t *migration);
