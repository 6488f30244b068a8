/* Waits for PostgreSQL. TCP cannot tell a server that is frozen from one at work on a long
 * statement, so a silent one is asked on a second connection whether it is there. */
#pragma once

#include "sql/query.h"

#define CONNECT_TIMEOUT_S "5"

/* The last result of what was sent on `connection`, which must not block and was made from `url`.
 * During a COPY it returns once all has been sent.
 * NULL without an `error` if libpq has the cause. Unless `is_patient`, it also gives up on a live
 * server after a minute. After an `error` the connection is of no more use. */
PGresult *reply_await(PGconn *connection, const char *url, bool is_patient, GError **error);
