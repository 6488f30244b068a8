/* The columns that the API's and the leader's queries on jobs both read. */
#pragma once

#include "models/job.h"
#include "sql/query.h"

/* Of `attempts`, under names that differ from those of `jobs`. */
#define ATTEMPT_COLUMNS                                                                            \
    "number, attempts.site AS attempt_site, shares, attempts.frequency_ghz AS attempt_ghz,"        \
    " launched, ready, started, exited, ended, outcome, exit_code, epilog_began"

/* What cancelling sets: a job that waits ends at once, and the core stops any other. */
#define JOB_CANCELLATION                                                                           \
    "cancel_requested = true,"                                                                     \
    " state = CASE WHEN state >= 'running' THEN state ELSE 'cancelled' END,"                       \
    " reason = CASE WHEN state >= 'running' THEN reason ELSE 'It was cancelled.' END"

/* Without the shares. */
Attempt row_attempt(Row row);

/* Without the pool. */
Placement row_placement(Row row);
