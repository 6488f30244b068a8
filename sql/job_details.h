#pragma once

#include "sql/jobs.h"

/* Adds to a step's spec what is too large for a list: its parents' ids, and its array's script and
 * env. */
bool job_details_add(Database *database, JobRecord *record, GError **error);
