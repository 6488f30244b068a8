/* Counts that say how the whole installation stands. */
#pragma once

#include "sql/database.h"

/* The document of GET /v1/status. */
json_t *status_read(Database *database, GError **error);

/* An object for each site with its whole ledger: the keys of figures_to_json, and `most_energy_j`,
 * `most_measured_j`, `most_carbon_g` and `most_water_l`, which never fall. */
json_t *status_read_ledger(Database *database, GError **error);
