/* The REST API, on threads of its own. It reaches the core only through the database. */
#pragma once

#include <gio/gio.h>

#include "models/fleet.h"

typedef struct HttpServer HttpServer;

HttpServer *http_server_start(const Fleet *fleet, const char *database_url, GSocket *listener,
                              GError **error);

/* Finishes the work that has begun. */
void http_server_stop(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_server_stop)
