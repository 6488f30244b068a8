#include "sql/database.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "sql/leadership.h"
#include "sql/reply.h"

#define BINARY 1
#define COPY_TRAILER "\377\377"
#define SQLSTATE_CLASS_LENGTH 2
#define SLOW_FAILURE_US G_TIME_SPAN_SECOND

struct Database {
    char *url;
    PGconn *connection;
    GHashTable *prepared; /* the addresses of the statements that this session knows */
    int64_t term;
    bool is_patient;
    /* Stands for a moment, or each request in a queue would wait it out in turn. */
    GError *slow_failure;
    gint64 failed_at_us;
};

static const char *const channels[] = {
    "sunward_jobs",   "sunward_cancels", "sunward_calls",
    "sunward_policy", "sunward_answer",  "sunward_world",
};

/* Every query is written for an index and planned once. Without these settings, a plan made while
 * a table was small would go on reading all of it. The keepalives and the timeout free the
 * locks of a controller that has died or is frozen. */
static const char session_settings[] =
    "SET plan_cache_mode = force_generic_plan; SET jit = off; SET enable_seqscan = off;"
    "SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;"
    "SET work_mem = '32MB'; SET client_min_messages = error;"
    "SET default_transaction_isolation = 'read committed';"
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;"
    "SET idle_in_transaction_session_timeout = '30s'; SET idle_session_timeout = 0;"
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') IN ('off', 'local')";

Database *database_new(const char *url)
{
    Database *database = g_new0(Database, 1);
    database->url = g_strdup(url);
    database->prepared = g_hash_table_new(NULL, NULL);
    return database;
}

Database *database_new_like(const Database *other)
{
    Database *database = database_new(other->url);
    database->term = other->term;
    return database;
}

void database_set_term(Database *database, int64_t term)
{
    database_disconnect(database);
    database->term = term;
}

void database_be_patient(Database *database)
{
    database->is_patient = true;
}

void database_free(Database *database)
{
    if (database) {
        database_disconnect(database);
        g_hash_table_unref(database->prepared);
        g_clear_error(&database->slow_failure);
        g_free(database->url);
        g_free(database);
    }
}

bool database_check_url(const char *url, GError **error)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool valid = options && *url;
    PQconninfoFree(options);
    return valid || fail(error, ERROR_INPUT,
                         "the database's URL must look like postgresql://USER@HOST:PORT/NAME");
}

static bool may_pass(const char *sqlstate)
{
    /* Connection, read-only transaction, rollback, resources, and operator intervention. */
    static const char *const classes[] = {"08", "25", "40", "53", "57", NULL};
    g_autofree char *class = g_strndup(sqlstate, SQLSTATE_CLASS_LENGTH);
    return !class || g_strv_contains(classes, class);
}

static bool fail_with(const Database *database, const PGresult *result, GError **error)
{
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    message = message ? message : PQerrorMessage(database->connection);
    bool passes = may_pass(PQresultErrorField(result, PG_DIAG_SQLSTATE));
    return fail(error, passes ? ERROR_UNAVAILABLE : ERROR_FAILED, "database: %.*s",
                (int)strcspn(message, "\n"), message);
}

static void note_slow_failure(Database *database, const GError *failure)
{
    g_clear_error(&database->slow_failure);
    database->slow_failure = g_error_copy(failure);
    database->failed_at_us = g_get_monotonic_time();
}

static PGresult *take_result(Database *database, bool is_sent, GError **error)
{
    GError *silence = NULL;
    bool is_patient = database->is_patient || database->term;
    g_autoptr(PGresult) result =
        is_sent ? reply_await(database->connection, database->url, is_patient, &silence) : NULL;
    if (silence) {
        database_disconnect(database);
        note_slow_failure(database, silence);
        g_propagate_error(error, silence);
        return NULL;
    }
    ExecStatusType status = PQresultStatus(result);
    bool is_good = status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ||
                   status == PGRES_COPY_IN || fail_with(database, result, error);
    return is_good ? g_steal_pointer(&result) : NULL;
}

bool query_script(Database *database, const char *sql, GError **error)
{
    g_autoptr(PGresult) result =
        take_result(database, PQsendQuery(database->connection, sql), error);
    return result != NULL;
}

PGresult *database_execute(Database *database, const char *sql, const Parameters *parameters,
                           GError **error)
{
    char name[sizeof "0x0123456789abcdef"];
    snprintf(name, sizeof name, "%p", (const void *)sql);
    if (!g_hash_table_contains(database->prepared, sql)) {
        bool is_sent =
            PQsendPrepare(database->connection, name, sql, parameters->count, parameters->types);
        g_autoptr(PGresult) prepared = take_result(database, is_sent, error);
        if (!prepared) {
            return NULL;
        }
        g_hash_table_add(database->prepared, (void *)sql);
    }
    int formats[PARAMETER_LIMIT];
    for (int i = 0; i < PARAMETER_LIMIT; i++) {
        formats[i] = BINARY;
    }
    bool is_sent = PQsendQueryPrepared(database->connection, name, parameters->count,
                                       parameters->bytes, parameters->sizes, formats, BINARY);
    return take_result(database, is_sent, error);
}

bool copy_send(Database *database, GString *rows, GError **error)
{
    bool is_sent = PQputCopyData(database->connection, rows->str, (int)rows->len) > 0;
    g_string_truncate(rows, 0);
    g_autoptr(PGresult) result = take_result(database, is_sent, error);
    return result != NULL;
}

bool copy_end(Database *database, GString *rows, GError **error)
{
    g_string_append(rows, COPY_TRAILER);
    g_autoptr(PGresult) result =
        copy_send(database, rows, error)
            ? take_result(database, PQputCopyEnd(database->connection, NULL) > 0, error)
            : NULL;
    return result != NULL;
}

int database_socket(const Database *database)
{
    return PQsocket(database->connection);
}

static bool is_readable(const Database *database, int timeout_ms)
{
    return poll(&(struct pollfd){database_socket(database), POLLIN, 0}, 1, timeout_ms) > 0;
}

bool database_take_notices(Database *database, unsigned *notices, GError **error)
{
    while (is_readable(database, 0) && PQconsumeInput(database->connection)) {
    }
    if (PQstatus(database->connection) != CONNECTION_OK) {
        return fail_with(database, NULL, error);
    }
    for (PGnotify *notice; (notice = PQnotifies(database->connection)); PQfreemem(notice)) {
        for (size_t i = 0; i < G_N_ELEMENTS(channels); i++) {
            *notices |= (unsigned)(strcmp(notice->relname, channels[i]) == 0) << i;
        }
    }
    return true;
}

bool database_await_notice(Database *database, gint64 deadline_us)
{
    unsigned notices = 0;
    while (database_take_notices(database, &notices, NULL)) {
        gint64 left_ms = (deadline_us - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
        if (notices || left_ms <= 0) {
            return left_ms > 0;
        }
        is_readable(database, (int)left_ms);
    }
    return false;
}

bool database_listen(Database *database, unsigned notices, GError **error)
{
    g_autoptr(GString) script = g_string_new("UNLISTEN *;");
    for (size_t i = 0; i < G_N_ELEMENTS(channels); i++) {
        if (notices & 1U << i) {
            g_string_append_printf(script, "LISTEN %s;", channels[i]);
        }
    }
    return query_script(database, script->str, error);
}

bool query_notify(Database *database, Notice notice, GError **error)
{
    const char *channel = channels[g_bit_nth_lsf(notice, -1)];
    return query_run(database, "SELECT pg_notify($1, '')", VALUES(as_text(channel)), error);
}

void database_disconnect(Database *database)
{
    g_clear_pointer(&database->connection, PQfinish);
    g_hash_table_remove_all(database->prepared);
}

/* The server's last words on an idle session; the failure that follows is reported instead. */
static void ignore_message(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const char *message)
{
}

static bool open_session(Database *database, GError **error)
{
    /* The URL overrides what comes before it, and not what comes after. */
    const char *const keys[] = {
        "application_name",     "connect_timeout",  "keepalives_idle",
        "keepalives_interval",  "tcp_user_timeout", "dbname",
        "target_session_attrs", "client_encoding",  NULL,
    };
    const char *const values[] = {
        "sunward", CONNECT_TIMEOUT_S, "5", "2", "10000", database->url, "read-write", "UTF8", NULL,
    };
    database->connection = PQconnectdbParams(keys, values, TRUE);
    if (PQstatus(database->connection) != CONNECTION_OK) {
        return fail_with(database, NULL, error);
    }
    PQsetnonblocking(database->connection, TRUE);
    PQsetNoticeProcessor(database->connection, ignore_message, NULL);
    const char *encoding = PQparameterStatus(database->connection, "server_encoding");
    if (g_strcmp0(encoding, "UTF8") != 0) {
        return fail(error, ERROR_INPUT, "the database's encoding must be UTF8, not %s", encoding);
    }
    return query_script(database, session_settings, error) &&
           (!database->term || leadership_join(database, database->term, error));
}

static bool is_usable(Database *database)
{
    PGconn *connection = database->connection;
    unsigned stale = 0;
    return connection && database_take_notices(database, &stale, NULL) &&
           g_strcmp0(PQparameterStatus(connection, "default_transaction_read_only"), "on") != 0 &&
           (PQtransactionStatus(connection) == PQTRANS_IDLE ||
            query_script(database, "ROLLBACK", NULL));
}

bool database_connect(Database *database, GError **error)
{
    if (is_usable(database)) {
        return true;
    }
    database_disconnect(database);
    gint64 begun_us = g_get_monotonic_time();
    if (database->slow_failure && begun_us < database->failed_at_us + SLOW_FAILURE_US) {
        g_propagate_error(error, g_error_copy(database->slow_failure));
        return false;
    }
    GError *failure = NULL;
    if (open_session(database, &failure)) {
        return true;
    }
    database_disconnect(database);
    if (g_get_monotonic_time() > begun_us + SLOW_FAILURE_US) {
        note_slow_failure(database, failure);
    }
    g_propagate_error(error, failure);
    return false;
}

bool database_begin(Database *database, GError **error)
{
    return query_script(database, "BEGIN", error);
}

bool database_commit(Database *database, GError **error)
{
    return query_script(database, "COMMIT", error);
}
