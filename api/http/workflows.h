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

/* Takes over `document`, which has the id of what was made among the `collection`. */
bool reply_submitted(Request *request, const char *collection, json_t *document, bool replayed);
