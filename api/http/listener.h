/* The socket that the API listens on. */
#pragma once

#include <gio/gio.h>

#include "api/http/tls.h"

#define LISTEN_DEFAULT "127.0.0.1:8470"

typedef struct {
    char *address;          /* HOST:PORT, where port 0 takes any free one */
    char *certificate_path; /* these two in PEM; both NULL for plain HTTP */
    char *key_path;
    gboolean behind_tls_proxy;
} ListenerOptions;

typedef struct {
    GSocket *socket;
    Tls *tls; /* NULL for plain HTTP */
} Listener;

/* Plain HTTP beyond loopback is refused unless a proxy in front terminates TLS. */
Listener *listener_open(const ListenerOptions *options, GError **error);
void listener_free(Listener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_free)

/* Such as "http://127.0.0.1:8470". */
char *listener_url(const Listener *listener);
