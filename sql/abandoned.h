#pragma once

#include "sql/database.h"

typedef struct {
    int64_t job_id;
    int attempt;
} AbandonedAttempt;

/* The AbandonedAttempts that have ended, though a silent host may still have something of them. */
GArray *abandoned_attempts_read(Database *database, GError **error);
