/* Dry runs: the API asks through a short-lived row, and the leader answers in it. */
#pragma once

#include "models/job_spec.h"
#include "sql/database.h"

/* Waits for the answer until `deadline_us` of the monotonic clock. The session must be listening
 * for NOTICE_ANSWER. */
json_t *quotes_ask(Database *database, const char *spec_json, gint64 deadline_us, GError **error);

typedef json_t *(*Quoter)(void *context, const JobSpec *spec);

/* Answers all that wait, and deletes those that nobody came back for. */
bool quotes_answer(Database *database, Quoter quoter, void *context, GError **error);
