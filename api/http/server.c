#include "api/http/server.h"

#include <fcntl.h>

#include "api/http/access.h"
#include "api/http/auditor.h"
#include "api/http/body.h"
#include "api/http/connections.h"
#include "api/http/lanes.h"
#include "api/http/routes.h"
#include "api/http/streams.h"
#include "api/http/throttle.h"

#define CONNECTION_BUFFER_BYTES 16384 /* holds the headers, and is cleared for each request */
#define REFUSED_CONNECTIONS 256       /* accepted beyond the limit, only to be told of it */
#define LEADER_PATIENCE_US (5 * G_TIME_SPAN_SECOND)
#define LAST_REPLIES_US (2 * G_TIME_SPAN_SECOND)
#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

struct HttpServer {
    World *world;
    Auth *auth;
    Auditor *auditor;
    Streams *streams;
    bool has_public_emissions;
    Lanes *lanes;
    Connections *connections;
    guint connection_limit;
    Throttle *throttle;
    Bodies bodies;
    struct MHD_Daemon *daemon;
    int replies_owed; /* atomic: requests that went to a lane, until their reply is sent */
};

static void refuse_connection(Request *request, guint limit, const char *whose)
{
    g_autofree char *detail =
        g_strdup_printf("the limit of %u open connections%s is reached", limit, whose);
    reply_problem(request, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, detail);
    reply_header(request, MHD_HTTP_HEADER_CONNECTION, "close");
}

/* With the headers only. */
static void admit(HttpServer *server, Request *request, const char *method)
{
    request->body = g_string_new(NULL);
    if (connections_are_too_many(server->connections) ||
        connection_is_displaced(request->connection)) {
        refuse_connection(request, server->connection_limit, "");
        return;
    }
    bool is_known = routes_resolve(request, method);
    request->route.is_public |= request->route.is_emissions && server->has_public_emissions;
    if (is_known && access_admit(request)) {
        body_admit(request);
    }
    if (request->caller && request->status != MHD_HTTP_UNAUTHORIZED &&
        !connections_trust(server->connections, request->connection, request->caller->id)) {
        refuse_connection(request, token_share_of(server->connection_limit), " for one token");
        return;
    }
    throttle_apply(server->throttle, request);
}

/* False if the request now belongs to a lane. */
static bool answer_at_once(HttpServer *server, Request *request)
{
    g_autoptr(GError) error = NULL;
    if (!request->response && request->route.prepare && !request->route.prepare(request, &error)) {
        reply_error(request, error);
    }
    if (request->response) {
        return true;
    }
    request->leader_deadline_us = g_get_monotonic_time() + LEADER_PATIENCE_US;
    connection_enter(request->connection, PHASE_SERVED);
    g_atomic_int_inc(&server->replies_owed);
    if (lanes_enqueue(server->lanes, request)) {
        return false;
    }
    g_atomic_int_add(&server->replies_owed, -1);
    reply_problem(request, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, "the controller is stopping");
    return true;
}

/* What this returns is the state that the other callbacks get. */
static void *on_request_line(void *context, const char *target, struct MHD_Connection *connection)
{
    HttpServer *server = context;
    Request *request = request_new(connection, target ? target : "", server->world);
    request->auth = server->auth;
    request->auditor = server->auditor;
    request->streams = server->streams;
    request->address = connection_address(connection);
    connection_enter(connection, PHASE_SENDING);
    return request;
}

static enum MHD_Result send_reply(HttpServer *server, Request *request)
{
    if (!request->database) { /* otherwise its lane has done so */
        auditor_note(server->auditor, request);
    }
    body_hold_reply(&server->bodies, request);
    connection_enter(request->connection, request->reply_bytes ? PHASE_RECEIVING : PHASE_SERVED);
    if (request->reply_bytes) {
        connection_allow_bytes(request->connection, request->reply_bytes);
    }
    return MHD_queue_response(request->connection, request->status, request->response);
}

/* Called with the headers, with each piece of the body, at its end, and after a lane's reply. */
// NOLINTNEXTLINE(readability-function-size): libmicrohttpd sets the parameters
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  G_GNUC_UNUSED const char *path, const char *method,
                                  G_GNUC_UNUSED const char *version, const char *upload,
                                  size_t *upload_size, void **state)
{
    HttpServer *server = context;
    Request *request = *state;
    if (!request->body) {
        admit(server, request, method);
        if (body_is_worth_reading(request)) {
            return MHD_YES;
        }
    } else if (*upload_size > 0) {
        size_t size = *upload_size;
        *upload_size = 0;
        connection_allow_bytes(connection, size);
        return body_receive(&server->bodies, request, upload, size);
    } else if (!answer_at_once(server, request)) {
        return MHD_YES;
    }
    return send_reply(server, request);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         G_GNUC_UNUSED enum MHD_RequestTerminationCode code)
{
    HttpServer *server = context;
    if (*state) {
        g_atomic_int_add(&server->replies_owed, ((Request *)*state)->database ? -1 : 0);
        g_clear_pointer((Request **)state, request_free);
    }
    connection_enter(connection, PHASE_IDLE);
}

static struct MHD_Daemon *start_daemon(HttpServer *server, const HttpSettings *settings)
{
    const Listener *listener = settings->listener;
    int socket = fcntl(g_socket_get_fd(listener->socket), F_DUPFD_CLOEXEC, 0);
    g_autoptr(TlsIdentity) identity = listener->tls ? tls_identity(listener->tls) : NULL;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, socket, NULL},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_request_line, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, server},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)connections_notify, server->connections},
        {MHD_OPTION_CONNECTION_LIMIT, server->connection_limit + REFUSED_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_LIMIT_S, NULL},
        {identity ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0,
         identity ? identity->certificate : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, identity ? identity->key : NULL},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_TURBO |
                     (identity ? MHD_USE_TLS : 0);
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, options,
                            MHD_OPTION_END);
}

HttpServer *http_server_start(World *world, const char *database_url, const HttpSettings *settings,
                              GError **error)
{
    Auth *auth = auth_new(database_url, settings->revocations_path, error);
    if (!auth) {
        return NULL;
    }
    g_autoptr(HttpServer) server = g_new(HttpServer, 1);
    *server = (HttpServer){
        .world = world,
        .auth = auth,
        .auditor = auditor_new(database_url),
        .streams = streams_new(database_url, auth),
        .has_public_emissions = settings->has_public_emissions,
        .lanes = lanes_new(database_url),
        .connections = connections_new(settings->listener->tls, settings->connection_limit),
        .connection_limit = settings->connection_limit,
        .throttle = throttle_new(settings->requests_per_s),
        .bodies = bodies_new(),
    };
    server->daemon = start_daemon(server, settings);
    if (!server->daemon) {
        fail(error, ERROR_FAILED, "the HTTP server cannot start");
        return NULL;
    }
    return g_steal_pointer(&server);
}

/* Stopping libmicrohttpd would drop the replies that the lanes have only just made. */
static void await_last_replies(HttpServer *server)
{
    gint64 deadline_us = g_get_monotonic_time() + LAST_REPLIES_US;
    while (g_atomic_int_get(&server->replies_owed) > 0 && g_get_monotonic_time() < deadline_us) {
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
}

void http_server_stop(HttpServer *server)
{
    lanes_drain(server->lanes);
    streams_close(server->streams);
    await_last_replies(server);
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
    lanes_free(server->lanes);
    streams_free(server->streams);
    throttle_free(server->throttle);
    bodies_clear(&server->bodies);
    connections_free(server->connections);
    auditor_free(server->auditor);
    auth_free(server->auth);
    g_free(server);
}
