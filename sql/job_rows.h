/* What several queries on jobs share. */
#pragma once

#include "models/job.h"
#include "sql/query.h"

/* Of `attempts`, under names that differ from those of `jobs`. */
#define ATTEMPT_COLUMNS                                                                            \
    "number, attempts.site AS attempt_site, shares, attempts.frequency_ghz AS attempt_ghz,"        \
    " launched, ready, started, exited, ended, outcome, exit_code, epilog_began"

/* The `host` and `cores` of each share that keeps a host busy, with its attempt's columns. */
#define FROM_BUSY_SHARES                                                                           \
    " FROM attempts, json_to_recordset(shares) AS share (host text, cores integer)"                \
    " WHERE ended IS NULL AND host IS NOT NULL"                                                    \
    " AND job_id NOT IN (SELECT id FROM jobs WHERE state = 'suspended')"

/* What cancelling sets: a job that waits ends at once, and the core stops any other. */
#define JOB_CANCELLATION                                                                           \
    "cancel_requested = true,"                                                                     \
    " state = CASE WHEN state >= 'running' THEN state ELSE 'cancelled' END,"                       \
    " reason = CASE WHEN state >= 'running' THEN reason ELSE 'It was cancelled.' END"

/* Without the shares. */
Attempt row_attempt(Row row);

/* Without the pool. */
Placement row_placement(Row row);
