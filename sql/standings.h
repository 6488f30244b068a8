/* The core's rows {kind, name, record} about projects, reservations and peaks. */
#pragma once

#include "sql/database.h"

/* In order; a record of null deletes. `rows` may be NULL. */
bool standings_save(Database *database, const json_t *rows, GError **error);

/* An array of rows, by name. A `kind` of NULL means all. */
json_t *standings_read(Database *database, const char *kind, GError **error);

/* By project, "" for none: {waiting_jobs, running_jobs, running_cores}. `projects` has commas
 * between its names, or is NULL for all. */
json_t *standings_count_jobs(Database *database, const char *projects, GError **error);
