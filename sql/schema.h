#pragma once

#include "sql/database.h"

/* Applies the migrations that the database lacks, all or none. Refuses a database that a newer
 * Sunward has written. */
bool schema_migrate(Database *database, GError **error);
