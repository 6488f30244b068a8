#include "sql/reply.h"

#include <poll.h>

#define SILENCE_MS 3000
#define PATIENCE_US G_TIME_SPAN_MINUTE

typedef struct {
    PGconn *connection;
    const char *url;
    gint64 deadline_us;
} Wait;

/* Of all the servers that the URL names, this asks the one that is waited for. */
static bool server_answers(const Wait *wait)
{
    const PGconn *connection = wait->connection;
    const char *const keys[] = {"dbname", "host", "hostaddr", "port", "connect_timeout", NULL};
    const char *const values[] = {
        wait->url,          PQhost(connection), PQhostaddr(connection),
        PQport(connection), CONNECT_TIMEOUT_S,  NULL,
    };
    return PQpingParams(keys, values, TRUE) != PQPING_NO_RESPONSE;
}

static bool await_socket(const Wait *wait, short events, GError **error)
{
    struct pollfd source = {PQsocket(wait->connection), events, 0};
    while (poll(&source, 1, SILENCE_MS) == 0) {
        if (g_get_monotonic_time() > wait->deadline_us) {
            return fail(error, ERROR_UNAVAILABLE,
                        "database: no reply in a minute; it may be waiting for a replica");
        }
        if (!server_answers(wait) && poll(&source, 1, 0) == 0) {
            return fail(error, ERROR_UNAVAILABLE, "database: the server does not answer");
        }
    }
    return true;
}

static bool await_result(const Wait *wait, GError **error)
{
    PGconn *connection = wait->connection;
    for (int unsent; (unsent = PQflush(connection)) > 0 || PQisBusy(connection);) {
        if (!await_socket(wait, unsent > 0 ? POLLIN | POLLOUT : POLLIN, error)) {
            return false;
        }
        PQconsumeInput(connection); /* its failure ends the wait, and is the next result */
    }
    return true;
}

PGresult *reply_await(PGconn *connection, const char *url, bool is_patient, GError **error)
{
    Wait wait = {connection, url, is_patient ? G_MAXINT64 : g_get_monotonic_time() + PATIENCE_US};
    g_autoptr(PGresult) last = NULL;
    while (await_result(&wait, error)) {
        PGresult *next = PQgetResult(connection);
        if (PQresultStatus(next) == PGRES_COPY_IN) {
            return next;
        }
        /* A server that ends the session says why first. */
        if (!next || (last && PQresultStatus(last) == PGRES_FATAL_ERROR)) {
            PQclear(next);
            return g_steal_pointer(&last);
        }
        PQclear(last);
        last = next;
    }
    return NULL;
}
