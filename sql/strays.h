/* Jobs' VMs that hosts list, but that no open attempt accounts for. */
#pragma once

#include "sql/query.h"

/* `sightings` has the rows (host's index, host's name, domain's name). Gives `host` and `domain` of
 * the strays. `has_job` is false if the database has lost the job, and `has_ended` is false if an
 * attempt of that number is open elsewhere or still to come. */
PGresult *strays_find(Database *database, Batch *sightings, GError **error);
