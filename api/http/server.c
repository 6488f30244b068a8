#include "api/http/server.h"

#include <fcntl.h>

#include "api/http/auth.h"
#include "api/http/lanes.h"
#include "api/http/routes.h"

#define BODY_LIMIT_BYTES 1048576
#define DROPPED_BODY_LIMIT_BYTES (128 * BODY_LIMIT_BYTES)
#define CONNECTION_LIMIT 1000
#define CONNECTION_BUFFER_BYTES 16384 /* holds the headers, and is cleared for each request */
#define IDLE_TIMEOUT_S 60
#define LEADER_PATIENCE_US (5 * G_TIME_SPAN_SECOND)

struct HttpServer {
    const Fleet *fleet;
    Auth *auth;
    Lanes *lanes;
    struct MHD_Daemon *daemon;
};

static void refuse_body(Request *request)
{
    reply_problem(request, MHD_HTTP_CONTENT_TOO_LARGE, NULL,
                  "the body is larger than the limit of " G_STRINGIFY(BODY_LIMIT_BYTES) " bytes");
}

/* With the headers only. */
static void admit(HttpServer *server, Request *request, const char *method)
{
    request->body = g_string_new(NULL);
    if (!routes_resolve(request, method)) {
        return;
    }
    const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (!request->route.is_public &&
        !auth_admits(server->auth, request_header(request, MHD_HTTP_HEADER_AUTHORIZATION))) {
        reply_problem(request, MHD_HTTP_UNAUTHORIZED, MHD_HTTP_HEADER_AUTHORIZATION,
                      "the bearer token is missing or unknown; the controller keeps one in "
                      "admin.token in its state directory");
        reply_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    } else if (length && g_ascii_strtoull(length, NULL, 10) > BODY_LIMIT_BYTES) {
        refuse_body(request);
    }
}

/* A refused body is read and dropped: most clients send all of it before they look for a reply,
 * and would see only a reset. One that goes on and on loses its connection. */
static bool receive(Request *request, const char *bytes, size_t size)
{
    request->received_bytes += size;
    if (!request->response && request->received_bytes > BODY_LIMIT_BYTES) {
        refuse_body(request);
    }
    if (!request->response) {
        g_string_append_len(request->body, bytes, (gssize)size);
    }
    return request->received_bytes <= DROPPED_BODY_LIMIT_BYTES;
}

static bool is_worth_reading(const Request *request)
{
    const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return !request->response ||
           (!request_header(request, MHD_HTTP_HEADER_EXPECT) &&
            (!length || g_ascii_strtoull(length, NULL, 10) <= DROPPED_BODY_LIMIT_BYTES));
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
    if (lanes_enqueue(server->lanes, request)) {
        return false;
    }
    reply_problem(request, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, "the controller is stopping");
    return true;
}

/* What this returns is the state that the other callbacks get. */
static void *on_request_line(void *server, const char *target, struct MHD_Connection *connection)
{
    return request_new(connection, target ? target : "", ((HttpServer *)server)->fleet);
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
        if (is_worth_reading(request)) {
            return MHD_YES;
        }
    } else if (*upload_size > 0) {
        size_t size = *upload_size;
        *upload_size = 0;
        return receive(request, upload, size);
    } else if (!answer_at_once(server, request)) {
        return MHD_YES;
    }
    return MHD_queue_response(connection, request->status, request->response);
}

static void on_completed(G_GNUC_UNUSED void *context,
                         G_GNUC_UNUSED struct MHD_Connection *connection, void **state,
                         G_GNUC_UNUSED enum MHD_RequestTerminationCode code)
{
    g_clear_pointer((Request **)state, request_free);
}

HttpServer *http_server_start(const Fleet *fleet, const char *database_url, GSocket *listener,
                              GError **error)
{
    Auth *auth = auth_new(database_url, error);
    if (!auth) {
        return NULL;
    }
    g_autoptr(HttpServer) server = g_new(HttpServer, 1);
    *server = (HttpServer){.fleet = fleet, .auth = auth, .lanes = lanes_new(database_url)};
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, fcntl(g_socket_get_fd(listener), F_DUPFD_CLOEXEC, 0), NULL},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_request_line, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, CONNECTION_LIMIT, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_TURBO, 0, NULL, NULL,
        on_request, server, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!server->daemon) {
        fail(error, ERROR_FAILED, "the HTTP server cannot start");
        return NULL;
    }
    return g_steal_pointer(&server);
}

void http_server_stop(HttpServer *server)
{
    lanes_drain(server->lanes);
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
    lanes_free(server->lanes);
    auth_free(server->auth);
    g_free(server);
}
