/* /v1/workflows, and the jobs of POST /v1/jobs that are arrays or wait for others. */
#pragma once

#include "api/http/handlers.h"

#define WORKFLOW_BODY_LIMIT_BYTES ((size_t)64 * 1024 * 1024)
#define IDEMPOTENCY_HEADER "Idempotency-Key"

/* ERROR_NOT_FOUND unless the caller may see it. */
json_t *request_workflow(const Request *request, int64_t id, GError **error);

/* Of submit.c: */

/* Reads the query string and checks the Idempotency-Key. */
bool submission_options(const Request *request, bool *dry_run, GError **error);

/* The key as it is stored, or NULL. */
char *submission_key(const Request *request, const char *project);

/* Adds to the reply where in the `collection` to find what was made. Returns true. */
bool reply_location(Request *request, const char *collection, int64_t id, bool replayed);

bool reply_stored_job(Request *request, int64_t id, bool replayed, GError **error);
