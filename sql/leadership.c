#include "sql/leadership.h"

#include "sql/query.h"

/* Each session of a term shares this lock. So a write needs no check of its own: its session is
 * ended before the next term begins, and its row locks go with it. */
#define TERM_LOCK "hashtext('sunward'), hashtext('term')"
#define EXPIRY G_STRINGIFY(LEADERSHIP_EXPIRY_MS)

static const char expiry_settings[] =
    "SET idle_session_timeout = " EXPIRY "; SET tcp_user_timeout = " EXPIRY;

/* A frozen leader's API may be in a transaction too, on a session without a term. */
static const char begin_term[] =
    "DO $$ BEGIN"
    " PERFORM pg_terminate_backend(pid) FROM pg_stat_activity"
    "  WHERE datname = current_database() AND usename = session_user"
    "   AND application_name = current_setting('application_name')"
    "   AND state = 'idle in transaction' AND state_change < now() - interval '2 s';"
    " WHILE NOT pg_try_advisory_xact_lock(" TERM_LOCK ") LOOP"
    "  PERFORM pg_terminate_backend(pid) FROM pg_locks"
    "   WHERE locktype = 'advisory' AND (classid, objid) = (" TERM_LOCK ")"
    "    AND database = (SELECT oid FROM pg_database WHERE datname = current_database());"
    "  PERFORM pg_sleep(0.005);"
    " END LOOP;"
    " UPDATE installation SET term = term + 1;"
    " END $$";

static bool read_term(Database *database, int64_t *term, GError **error)
{
    g_autoptr(PGresult) rows = query(database, "SELECT term FROM installation", NO_VALUES, error);
    *term = rows ? row_int((Row){rows, 0}, "term") : 0;
    return rows != NULL;
}

bool leadership_take(Database *database, int64_t *term, GError **error)
{
    static const char sql[] = "SELECT pg_try_advisory_lock(" LEADER_LOCK ") AS is_taken";
    *term = 0;
    g_autoptr(PGresult) rows = query_script(database, expiry_settings, error)
                                   ? query(database, sql, NO_VALUES, error)
                                   : NULL;
    return rows &&
           (!row_bool((Row){rows, 0}, "is_taken") ||
            (query_script(database, begin_term, error) && read_term(database, term, error)));
}

bool leadership_renew(Database *database, GError **error)
{
    static const char sql[] = "SELECT current_setting('transaction_read_only')::bool AS read_only";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    return rows && (!row_bool((Row){rows, 0}, "read_only") ||
                    fail(error, ERROR_UNAVAILABLE, "database: it has become read-only"));
}

bool leadership_join(Database *database, int64_t term, GError **error)
{
    /* A turn may think for long inside a transaction. If it is frozen, the next term ends it. */
    static const char sql[] = "SET idle_in_transaction_session_timeout = 0;"
                              "SELECT pg_advisory_lock_shared(" TERM_LOCK ")";
    int64_t present;
    return query_script(database, sql, error) && read_term(database, &present, error) &&
           (present == term || fail(error, ERROR_UNAVAILABLE, "another leader has taken over"));
}
