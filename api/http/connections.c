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
static const char timeout_reply[] =
    "HTTP/1.1 408 Request Timeout\r\nContent-Type: application/problem+json\r\n"
    "Connection: close\r\n\r\n"
    "{\"type\":\"about:blank\",\"title\":\"Request Timeout\",\"status\":408,\"detail\":"
    "\"a request must arrive within " G_STRINGIFY(GRACE_S) " s, and 1 s more for each "
    G_STRINGIFY(LEAST_BYTES_PER_S) " bytes\"}";
// clang-format on

typedef struct {
    GList link;
    int socket;
    _Atomic Phase phase;
    _Atomic gint64 deadline_us;
    char address[INET6_ADDRSTRLEN];
} Client;

struct Connections {
    bool is_encrypted;
    GMutex mutex;
    GQueue clients;
    Ticker *sweeper;
};

/* A client leaves the list before its socket is closed, so the number is still its own. */
static gint64 sweep(void *context)
{
    Connections *connections = context;
    gint64 now_us = g_get_monotonic_time();
    LOCK_UNTIL_RETURN(&connections->mutex);
    for (const GList *link = connections->clients.head; link; link = link->next) {
        const Client *client = link->data;
        if (client->deadline_us > now_us) {
            continue;
        }
        if (client->phase == PHASE_SENDING && !connections->is_encrypted) {
            send(client->socket, timeout_reply, strlen(timeout_reply), MSG_DONTWAIT | MSG_NOSIGNAL);
        }
        shutdown(client->socket, SHUT_RDWR);
    }
    return SWEEP_INTERVAL_US;
}

Connections *connections_new(bool is_encrypted)
{
    Connections *connections = g_new0(Connections, 1);
    connections->is_encrypted = is_encrypted;
    g_mutex_init(&connections->mutex);
    connections->sweeper = ticker_start("slow clients", SWEEP_INTERVAL_US, sweep, connections);
    return connections;
}

void connections_free(Connections *connections)
{
    ticker_stop(connections->sweeper);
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

void connections_notify(void *context, struct MHD_Connection *connection, void **state,
                        enum MHD_ConnectionNotificationCode code)
{
    Connections *connections = context;
    LOCK_UNTIL_RETURN(&connections->mutex);
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        Client *client = client_new(connection);
        g_queue_push_tail_link(&connections->clients, &client->link);
        *state = client;
    } else {
        g_queue_unlink(&connections->clients, &((Client *)*state)->link);
        g_clear_pointer(state, g_free);
    }
}

guint connections_count(const Connections *connections)
{
    return connections->clients.length;
}

static Client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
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
