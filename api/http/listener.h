/* The socket that the API listens on. */
#pragma once

#include <gio/gio.h>

#include "models/error.h"

#define LISTEN_DEFAULT "127.0.0.1:8470"

/* `address` is HOST:PORT, where port 0 takes any free one. Tokens travel in the clear, so an
 * address beyond loopback is refused unless a proxy in front terminates TLS. */
GSocket *listener_open(const char *address, bool behind_tls_proxy, GError **error);

/* Such as "http://127.0.0.1:8470". */
char *listener_url(GSocket *listener);
