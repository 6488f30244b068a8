#include "api/http/listener.h"

#include <gnutls/gnutls.h>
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

static bool read_pem(const char *option, const char *path, char **pem, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!path) {
        return fail(error, ERROR_INPUT, "--tls-cert and --tls-key go together");
    }
    return g_file_get_contents(path, pem, NULL, &cause) ||
           fail(error, ERROR_INPUT, "%s: %s", option, cause->message);
}

/* libmicrohttpd would only say that it cannot start. */
static bool check_pair(const Listener *listener, GError **error)
{
    gnutls_datum_t certificate = {(unsigned char *)listener->certificate,
                                  strlen(listener->certificate)};
    gnutls_datum_t key = {(unsigned char *)listener->key, strlen(listener->key)};
    gnutls_certificate_credentials_t credentials;
    gnutls_certificate_allocate_credentials(&credentials);
    int result =
        gnutls_certificate_set_x509_key_mem(credentials, &certificate, &key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    return result >= 0 ||
           fail(
               error, ERROR_INPUT,
               "--tls-cert and --tls-key must be a certificate and its unencrypted key, in PEM: %s",
               gnutls_strerror(result));
}

Listener *listener_open(const ListenerOptions *options, GError **error)
{
    g_autoptr(Listener) listener = g_new0(Listener, 1);
    bool has_tls = options->certificate_path || options->key_path;
    if (has_tls &&
        !(read_pem("--tls-cert", options->certificate_path, &listener->certificate, error) &&
          read_pem("--tls-key", options->key_path, &listener->key, error) &&
          check_pair(listener, error))) {
        return NULL;
    }
    listener->socket = open_socket(options->address, has_tls || options->behind_tls_proxy, error);
    return listener->socket ? g_steal_pointer(&listener) : NULL;
}

void listener_free(Listener *listener)
{
    g_clear_object(&listener->socket);
    g_free(listener->certificate);
    g_free(listener->key);
    g_free(listener);
}

char *listener_url(const Listener *listener)
{
    g_autoptr(GSocketAddress) local = g_socket_get_local_address(listener->socket, NULL);
    g_autofree char *address = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(local));
    return g_strconcat(listener->certificate ? "https://" : "http://", address, NULL);
}
