/* Puts the energy that a cluster measured for a whole attempt in the place of the modelled. */
#pragma once

#include "controller/core/core.h"
#include "sql/database.h"

/* For the attempts that end in the core's output, in the transaction that has stored its entries.
 * Repeating it changes nothing. */
bool job_energy_save(Database *database, const Fleet *fleet, Core *core, GError **error);
