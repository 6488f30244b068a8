/* Which jobs a caller may know of. */
#pragma once

#include "models/caller.h"
#include "sql/database.h"

/* Fails as for a job that does not exist, unless the caller sees its project. Costs nothing for one
 * who sees all. */
bool job_owners_check(Database *database, int64_t id, const Caller *caller, GError **error);
