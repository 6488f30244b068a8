#pragma once

#include <jansson.h>

#include "sql/database.h"

/* Adds to a step's document what is too large for a list: its parents' ids, and its array's script
 * and env. */
bool job_details_add(Database *database, int64_t id, json_t *document, GError **error);
