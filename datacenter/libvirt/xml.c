#include "datacenter/libvirt/xml.h"

#include <libxml/parser.h>
#include <libxml/xpathInternals.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlBuffer, xmlBufferFree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlXPathContext, xmlXPathFreeContext)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlXPathObject, xmlXPathFreeObject)

xmlDoc *xml_parse(const char *text)
{
    return xmlReadDoc(BAD_CAST text, NULL, "UTF-8",
                      XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
}

xmlDoc *xml_take(char *text)
{
    xmlDoc *document = xml_parse(text);
    g_free(text);
    return document;
}

static xmlXPathObject *evaluate(xmlDoc *document, const char *expression)
{
    if (!document) {
        return xmlXPathNewNodeSet(NULL);
    }
    g_autoptr(xmlXPathContext) context = xmlXPathNewContext(document);
    return xmlXPathEval(BAD_CAST expression, context);
}

bool xml_test(xmlDoc *document, const char *expression)
{
    g_autoptr(xmlXPathObject) result = evaluate(document, expression);
    return xmlXPathCastToBoolean(result);
}

bool xml_matches(const char *text, const char *expression)
{
    g_autoptr(xmlDoc) document = xml_parse(text);
    return xml_test(document, expression);
}

/* libxml2 and GLib both allocate with malloc. */
char *xml_text(xmlDoc *document, const char *expression)
{
    g_autoptr(xmlXPathObject) result = evaluate(document, expression);
    return (char *)xmlXPathCastToString(result);
}

double xml_number(xmlDoc *document, const char *expression)
{
    g_autoptr(xmlXPathObject) result = evaluate(document, expression);
    return xmlXPathCastToNumber(result);
}

GPtrArray *xml_nodes(xmlDoc *document, const char *expression)
{
    g_autoptr(xmlXPathObject) result = evaluate(document, expression);
    GPtrArray *nodes = g_ptr_array_new();
    for (int i = 0; result->nodesetval && i < result->nodesetval->nodeNr; i++) {
        g_ptr_array_add(nodes, result->nodesetval->nodeTab[i]);
    }
    return nodes;
}

static char *node_text(xmlNode *node)
{
    if (node->type != XML_ELEMENT_NODE) {
        return (char *)xmlNodeGetContent(node);
    }
    g_autoptr(xmlBuffer) buffer = xmlBufferCreate();
    xmlNodeDump(buffer, node->doc, node, 0, 0);
    return g_strdup((const char *)xmlBufferContent(buffer));
}

char **xml_list(xmlDoc *document, const char *expression)
{
    g_autoptr(GPtrArray) nodes = xml_nodes(document, expression);
    char **texts = g_new0(char *, nodes->len + 1);
    for (guint i = 0; i < nodes->len; i++) {
        texts[i] = node_text(nodes->pdata[i]);
    }
    return texts;
}

char *xml_join(xmlDoc *document, const char *expression)
{
    g_auto(GStrv) texts = xml_list(document, expression);
    return g_strjoinv("", texts);
}

void xml_set_text(xmlDoc *document, const char *expression, const char *text)
{
    g_autoptr(GPtrArray) nodes = xml_nodes(document, expression);
    for (guint i = 0; text && i < nodes->len; i++) {
        g_autofree char *escaped = g_markup_escape_text(text, -1);
        xmlNodeSetContent(nodes->pdata[i], BAD_CAST escaped);
    }
}

void xml_append(GString *xml, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(xml, markup);
}
