/* A connection to PostgreSQL, for one thread at a time. A failure that a retry may cure is
 * ERROR_UNAVAILABLE. */
#pragma once

#include "models/timestamp.h"

typedef struct Database Database;

/* `url` is anything that libpq takes. Nothing is connected yet. */
Database *database_new(const char *url);
Database *database_new_like(const Database *other); /* also in its term */
void database_free(Database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_free)

/* Whether libpq can read `url`. The error never quotes it, as it may hold a password. */
bool database_check_url(const char *url, GError **error);

/* Ends the session. Later ones belong to this leader's `term`, or with 0 to none: they are ended
 * before the next term begins, and cannot be opened after that. */
void database_set_term(Database *database, int64_t term);

/* Lets statements take more than a minute, as those of a term always may. */
void database_be_patient(Database *database);

/* Makes a new session unless the present one is alive. A transaction left open is rolled back. */
bool database_connect(Database *database, GError **error);

/* Ends the session, and with it its transaction, its locks and its listening. */
void database_disconnect(Database *database);

bool database_begin(Database *database, GError **error);
bool database_commit(Database *database, GError **error);

/* What the API and the core tell each other. Each is sent when its transaction commits. */
typedef enum {
    NOTICE_JOBS = 1 << 0,
    NOTICE_CANCELS = 1 << 1,
    NOTICE_CALLS = 1 << 2,
    NOTICE_POLICY = 1 << 3,
    NOTICE_ANSWER = 1 << 4, /* the core has answered a call or taken up a policy */
    NOTICE_WORLD = 1 << 5,  /* the fleet or a series has changed, or a CALL_FLEET waits */
} Notice;

#define NOTICES_FOR_CORE                                                                           \
    (NOTICE_WORLD | NOTICE_JOBS | NOTICE_CANCELS | NOTICE_CALLS | NOTICE_POLICY)

/* Listens for these notices and no others. */
bool database_listen(Database *database, unsigned notices, GError **error);

/* Adds those that have come to `notices`, without waiting. */
bool database_take_notices(Database *database, unsigned *notices, GError **error);

/* Waits for any notice. False at `deadline_us` of the monotonic clock, or if the session is lost.
 */
bool database_await_notice(Database *database, gint64 deadline_us);

/* Readable when database_take_notices may have news. */
int database_socket(const Database *database);

/* The time by which the controller stamps what it stores. */
static inline Time wall_clock(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}
