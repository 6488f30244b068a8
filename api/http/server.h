/* The REST API, on threads of its own. It reaches the core only through the database. */
#pragma once

#include "api/http/listener.h"
#include "controller/world/world.h"

typedef struct HttpServer HttpServer;

#define CONNECTION_LIMIT_DEFAULT 20000
#define REQUESTS_PER_S_DEFAULT 50000

typedef struct {
    const Listener *listener; /* outlasts the server */
    const char *revocations_path;
    int connection_limit;
    int requests_per_s; /* for each token */
    gboolean has_public_emissions;
} HttpSettings;

HttpServer *http_server_start(World *world, const char *database_url, const HttpSettings *settings,
                              GError **error);

/* Finishes the work that has begun. */
void http_server_stop(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_server_stop)
