#include "datacenter/libvirt/library.h"

#include <libxml/parser.h>
#include <string.h>

#include "datacenter/libvirt/event_loop.h"

/* A message may quote a guest. */
#define MESSAGE_LIMIT_BYTES 1000
#define KEEPALIVE_INTERVAL_S 5
#define KEEPALIVE_COUNT 3

GQuark libvirt_error_quark(void)
{
    return g_quark_from_static_string("sunward_libvirt_error");
}

/* Only the environment stops libvirt's warnings, and it is safe to change only before threads. */
__attribute__((constructor)) static void silence_warnings(void)
{
    g_setenv("LIBVIRT_DEBUG", "error", FALSE);
}

static void ignore_error(G_GNUC_UNUSED void *context, G_GNUC_UNUSED virError *error)
{
}

static void *initialize(G_GNUC_UNUSED void *unused)
{
    xmlInitParser();
    virSetErrorFunc(NULL, ignore_error);
    event_loop_start();
    return NULL;
}

void libvirt_initialize(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, initialize, NULL);
}

char *foreign_text(const char *bytes, size_t size)
{
    char *text = g_utf8_make_valid(bytes, (gssize)MIN(size, MESSAGE_LIMIT_BYTES));
    for (char *character = text; *character; character++) {
        if (g_ascii_iscntrl(*character)) {
            *character = ' ';
        }
    }
    return text;
}

bool fail_libvirt(GError **error, const char *action)
{
    const char *message = virGetLastErrorMessage();
    g_autofree char *text = foreign_text(message, strlen(message));
    g_set_error(error, LIBVIRT_ERROR, virGetLastErrorCode(), "cannot %s: %s", action, text);
    return false;
}

bool libvirt_tolerate(virErrorNumber expected, GError **error, const char *action)
{
    return virGetLastErrorCode() == (int)expected || fail_libvirt(error, action);
}

virConnect *libvirt_connect(const char *uri)
{
    virConnect *connection = virConnectOpen(uri);
    /* It fails only if the connection has, which the next call then shows. */
    if (connection) {
        virConnectSetKeepAlive(connection, KEEPALIVE_INTERVAL_S, KEEPALIVE_COUNT);
    }
    return connection;
}

bool volume_remove(virStoragePool *pool, const char *name, GError **error)
{
    g_autoptr(virStorageVol) volume = virStorageVolLookupByName(pool, name);
    return (volume && virStorageVolDelete(volume, 0) == 0) ||
           libvirt_tolerate(VIR_ERR_NO_STORAGE_VOL, error, "remove a volume");
}

virStorageVol *volume_create_empty(virStoragePool *pool, const char *name)
{
    g_autofree char *xml =
        g_markup_printf_escaped("<volume><name>%s</name><capacity>0</capacity></volume>", name);
    return virStorageVolCreateXML(pool, xml, 0);
}
