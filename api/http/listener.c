#include "api/http/listener.h"

#include <netdb.h>
#include <string.h>

typedef struct addrinfo AddressInfo;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressInfo, freeaddrinfo)

static GSocketAddress *resolve(const char *address, GError **error)
{
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(address, 0, NULL);
    const char *port = strrchr(address, ':');
    if (!parsed || !port || !g_ascii_string_to_unsigned(port + 1, 10, 0, G_MAXUINT16, NULL, NULL)) {
        fail(error, ERROR_INPUT, "--listen: \"%s\" is not like " LISTEN_DEFAULT, address);
        return NULL;
    }
    const char *host = g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed));
    g_autoptr(AddressInfo) found = NULL;
    int problem = getaddrinfo(host, port + 1, &(AddressInfo){.ai_socktype = SOCK_STREAM}, &found);
    if (problem) {
        fail(error, ERROR_INPUT, "--listen: \"%s\": %s", host, gai_strerror(problem));
        return NULL;
    }
    return g_socket_address_new_from_native(found->ai_addr, found->ai_addrlen);
}

static GSocket *open_socket(const char *address, bool is_protected, GError **error)
{
    g_autoptr(GSocketAddress) local = resolve(address, error);
    if (!local) {
        return NULL;
    }
    GInetAddress *host = g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(local));
    if (!is_protected && !g_inet_address_get_is_loopback(host)) {
        fail(error, ERROR_INPUT,
             "--listen: %s is beyond loopback, where tokens would travel unencrypted; give "
             "--tls-cert and --tls-key, or put a proxy that terminates TLS in front and add "
             "--behind-tls-proxy",
             address);
        return NULL;
    }
    g_autoptr(GSocket) listener = g_socket_new(g_socket_address_get_family(local),
                                               G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, error);
    if (!listener) {
        return NULL;
    }
    g_socket_set_listen_backlog(listener, SOMAXCONN);
    bool listening =
        g_socket_bind(listener, local, TRUE, error) && g_socket_listen(listener, error);
    return listening ? g_steal_pointer(&listener) : NULL;
}

Listener *listener_open(const ListenerOptions *options, GError **error)
{
    g_autoptr(Listener) listener = g_new0(Listener, 1);
    bool has_tls = options->certificate_path || options->key_path;
    if (has_tls &&
        !(listener->tls = tls_new(options->certificate_path, options->key_path, error))) {
        return NULL;
    }
    listener->socket = open_socket(options->address, has_tls || options->behind_tls_proxy, error);
    return listener->socket ? g_steal_pointer(&listener) : NULL;
}

void listener_free(Listener *listener)
{
    g_clear_object(&listener->socket);
    g_clear_pointer(&listener->tls, tls_free);
    g_free(listener);
}

char *listener_url(const Listener *listener)
{
    g_autoptr(GSocketAddress) local = g_socket_get_local_address(listener->socket, NULL);
    g_autofree char *address = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(local));
    return g_strconcat(listener->tls ? "https://" : "http://", address, NULL);
}
