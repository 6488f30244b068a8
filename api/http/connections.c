#include "api/http/connections.h"

#include <netdb.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>

#include "controller/ticker/ticker.h"
#include "models/locking.h"

#define GRACE_S 10
#define LEAST_BYTES_PER_S 16384
#define SWEEP_INTERVAL_US G_TIME_SPAN_SECOND

// clang-format off
#define PROBLEM(status, title, headers, detail)                                                    \
    "HTTP/1.1 " #status " " title "\r\nContent-Type: application/problem+json\r\n" headers         \
    "Connection: close\r\n\r\n{\"type\":\"about:blank\",\"title\":\"" title "\",\"status\":"       \
    #status ",\"detail\":\"" detail "\",\"field\":null}"

static const char timeout_reply[] =
    PROBLEM(408, "Request Timeout", "",
            "a request must arrive within " G_STRINGIFY(GRACE_S) " s, and 1 s more for each "
            G_STRINGIFY(LEAST_BYTES_PER_S) " bytes");
static const char displaced_reply[] =
    PROBLEM(503, "Service Unavailable", "Retry-After: 1\r\n",
            "the limit of open connections is reached, and this one has shown no token");
// clang-format on

typedef struct {
    GList link;
    GQueue *queue;    /* that holds it; NULL once it is displaced */
    int64_t token_id; /* the first that it has shown, if it is trusted */
    int socket;
    TlsIdentity *identity;
    _Atomic Phase phase;
    _Atomic gint64 deadline_us;
    char address[INET6_ADDRSTRLEN];
} Client;

struct Connections {
    Tls *tls;
    guint limit;
    GMutex mutex;
    GQueue trusted;
    GQueue strangers;           /* the oldest first */
    GHashTable *trusted_counts; /* by token, for those that have any */
    Ticker *sweeper;
};

/* A client leaves its queue before its socket is closed, so the number is still its own. */
static void cut_off(const Client *client, const char *last_words)
{
    if (last_words && !client->identity) {
        send(client->socket, last_words, strlen(last_words), MSG_DONTWAIT | MSG_NOSIGNAL);
    }
    shutdown(client->socket, SHUT_RDWR);
}

static void cut_off_late(const GQueue *clients, gint64 now_us)
{
    for (const GList *link = clients->head; link; link = link->next) {
        const Client *client = link->data;
        if (client->deadline_us <= now_us) {
            cut_off(client, client->phase == PHASE_SENDING ? timeout_reply : NULL);
        }
    }
}

static gint64 sweep(void *context)
{
    Connections *connections = context;
    gint64 now_us = g_get_monotonic_time();
    LOCK_UNTIL_RETURN(&connections->mutex);
    cut_off_late(&connections->trusted, now_us);
    cut_off_late(&connections->strangers, now_us);
    return SWEEP_INTERVAL_US;
}

Connections *connections_new(Tls *tls, guint limit)
{
    Connections *connections = g_new(Connections, 1);
    *connections =
        (Connections){.tls = tls, .limit = limit, .trusted_counts = g_hash_table_new(NULL, NULL)};
    g_mutex_init(&connections->mutex);
    connections->sweeper = ticker_start("slow clients", SWEEP_INTERVAL_US, sweep, connections);
    return connections;
}

void connections_free(Connections *connections)
{
    ticker_stop(connections->sweeper);
    g_hash_table_unref(connections->trusted_counts);
    g_mutex_clear(&connections->mutex);
    g_free(connections);
}

static void enter(Client *client, Phase phase)
{
    gint64 allowed_s = phase == PHASE_IDLE ? IDLE_LIMIT_S + GRACE_S : GRACE_S;
    client->deadline_us = phase == PHASE_SERVED
                              ? G_MAXINT64
                              : g_get_monotonic_time() + allowed_s * G_TIME_SPAN_SECOND;
    client->phase = phase;
}

static Client *client_new(struct MHD_Connection *connection)
{
    Client *client = g_new0(Client, 1);
    client->link.data = client;
    client->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    getnameinfo(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        sizeof(struct sockaddr_in6), client->address, sizeof client->address, NULL, 0,
        NI_NUMERICHOST);
    enter(client, PHASE_IDLE);
    return client;
}

/* libmicrohttpd knows only the certificate that it started with, but has not yet shaken hands. */
static void present(Client *client, struct MHD_Connection *connection, Tls *tls)
{
    client->identity = tls_identity(tls);
    gnutls_credentials_set(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session,
        GNUTLS_CRD_CERTIFICATE, client->identity->credentials);
}

/* With the mutex held. `queue` may be NULL. */
static void move(Client *client, GQueue *queue)
{
    if (client->queue) {
        g_queue_unlink(client->queue, &client->link);
    }
    client->queue = queue;
    if (queue) {
        g_queue_push_tail_link(queue, &client->link);
    }
}

static guint count_trusted(const Connections *connections, int64_t token_id)
{
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(connections->trusted_counts, GSIZE_TO_POINTER(token_id)));
}

static void add_trusted(Connections *connections, int64_t token_id, int change)
{
    guint count = count_trusted(connections, token_id) + change;
    if (count > 0) {
        g_hash_table_insert(connections->trusted_counts, GSIZE_TO_POINTER(token_id),
                            GUINT_TO_POINTER(count));
    } else {
        g_hash_table_remove(connections->trusted_counts, GSIZE_TO_POINTER(token_id));
    }
}

static void welcome(Connections *connections, Client *client)
{
    move(client, &connections->strangers);
    Client *oldest = g_queue_peek_head(&connections->strangers);
    if (connections_are_too_many(connections) && oldest != client) {
        cut_off(oldest, oldest->phase <= PHASE_SENDING ? displaced_reply : NULL);
        move(oldest, NULL);
    }
}

void connections_notify(void *context, struct MHD_Connection *connection, void **state,
                        enum MHD_ConnectionNotificationCode code)
{
    Connections *connections = context;
    LOCK_UNTIL_RETURN(&connections->mutex);
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = client_new(connection);
        if (connections->tls) {
            present(*state, connection, connections->tls);
        }
        welcome(connections, *state);
    } else {
        Client *client = g_steal_pointer(state);
        if (client->queue == &connections->trusted) {
            add_trusted(connections, client->token_id, -1);
        }
        move(client, NULL);
        g_clear_pointer(&client->identity, tls_identity_unref);
        g_free(client);
    }
}

bool connections_are_too_many(const Connections *connections)
{
    return connections->trusted.length + connections->strangers.length > connections->limit;
}

static Client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

bool connections_trust(Connections *connections, struct MHD_Connection *connection,
                       int64_t token_id)
{
    Client *client = client_of(connection);
    if (client->queue != &connections->strangers) {
        return true;
    }
    LOCK_UNTIL_RETURN(&connections->mutex);
    if (count_trusted(connections, token_id) >= token_share_of(connections->limit)) {
        return false;
    }
    client->token_id = token_id;
    add_trusted(connections, token_id, 1);
    move(client, &connections->trusted);
    return true;
}

bool connection_is_displaced(struct MHD_Connection *connection)
{
    return !client_of(connection)->queue;
}

const char *connection_address(struct MHD_Connection *connection)
{
    return client_of(connection)->address;
}

void connection_enter(struct MHD_Connection *connection, Phase phase)
{
    enter(client_of(connection), phase);
}

void connection_allow_bytes(struct MHD_Connection *connection, size_t bytes)
{
    client_of(connection)->deadline_us += (gint64)bytes * G_TIME_SPAN_SECOND / LEAST_BYTES_PER_S;
}
