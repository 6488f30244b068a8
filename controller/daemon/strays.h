/* Holds the jobs' VMs that hosts list against the database, and has those removed that should not
 * be there: left on a host that was silent, made by a leader that woke from a freeze, or started
 * after the backup that the database came from. */
#pragma once

#include "controller/daemon/effects.h"
#include "sql/database.h"

typedef struct Strays Strays;

/* Borrows all three. */
Strays *strays_new(const Fleet *fleet, Database *database, Effects *effects);
void strays_free(Strays *strays);

/* Looks at the inventories among `events`. All that the core has decided must be committed. */
bool strays_review(Strays *strays, const GArray *events, GError **error);
