#include "datacenter/libvirt/library.h"

#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <string.h>

/* A message may quote a guest. */
#define MESSAGE_LIMIT_BYTES 1000

G_DEFINE_QUARK(sunward_libvirt_error, libvirt_error)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlXPathContext, xmlXPathFreeContext)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlXPathObject, xmlXPathFreeObject)

/* Only the environment stops libvirt's warnings, and it is safe to change only before threads. */
__attribute__((constructor)) static void silence_warnings(void)
{
    g_setenv("LIBVIRT_DEBUG", "error", FALSE);
}

static void ignore_error(G_GNUC_UNUSED void *context, G_GNUC_UNUSED virError *error)
{
}

static void *run_event_loop(G_GNUC_UNUSED void *unused)
{
    while (virEventRunDefaultImpl() == 0) {
    }
    return NULL;
}

static void *initialize(G_GNUC_UNUSED void *unused)
{
    xmlInitParser();
    virSetErrorFunc(NULL, ignore_error);
    virEventRegisterDefaultImpl();
    return g_thread_new("libvirt-events", run_event_loop, NULL);
}

void libvirt_initialize(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, initialize, NULL);
}

bool fail_libvirt(GError **error, const char *action)
{
    const char *message = virGetLastErrorMessage();
    g_autofree char *text = g_utf8_make_valid(message, strnlen(message, MESSAGE_LIMIT_BYTES));
    for (char *character = text; *character; character++) {
        if (g_ascii_iscntrl(*character)) {
            *character = ' ';
        }
    }
    g_set_error(error, LIBVIRT_ERROR, virGetLastErrorCode(), "cannot %s: %s", action, text);
    return false;
}

bool libvirt_tolerate(virErrorNumber expected, GError **error, const char *action)
{
    return virGetLastErrorCode() == (int)expected || fail_libvirt(error, action);
}

bool xml_matches(const char *xml, const char *expression)
{
    g_autoptr(xmlDoc) document = xmlReadDoc(
        BAD_CAST xml, NULL, NULL, XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (!document) {
        return false;
    }
    g_autoptr(xmlXPathContext) context = xmlXPathNewContext(document);
    g_autoptr(xmlXPathObject) result = xmlXPathEval(BAD_CAST expression, context);
    return xmlXPathCastToBoolean(result);
}
