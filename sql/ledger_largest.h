/* The jobs or VMs that come to the most in a period. */
#pragma once

#include "sql/ledger_steps.h"

/* As a JSON array of {job_id, vm_uuid}. `row_count` is how many rows of the ledger they are to be
 * found among. */
char *ledger_find_largest(Database *database, const LedgerQuery *request, int64_t row_count,
                          GError **error);
