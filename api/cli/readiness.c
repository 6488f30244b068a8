#include "api/cli/readiness.h"

#include <gio/gio.h>
#include <string.h>

#define READY "READY=1"

/* The protocol of sd_notify(3). It is one datagram, which is not worth a library. */
void readiness_announce(void)
{
    const char *path = g_getenv("NOTIFY_SOCKET");
    if (!path) {
        return;
    }
    g_autoptr(GSocketAddress) address =
        path[0] == '@'
            ? g_unix_socket_address_new_with_type(path + 1, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT)
            : g_unix_socket_address_new(path);
    g_autoptr(GError) error = NULL;
    g_autoptr(GSocket) sender = g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_DATAGRAM,
                                             G_SOCKET_PROTOCOL_DEFAULT, &error);
    if (!sender || g_socket_send_to(sender, address, READY, strlen(READY), NULL, &error) < 0) {
        g_warning("NOTIFY_SOCKET: %s", error->message);
    }
}
