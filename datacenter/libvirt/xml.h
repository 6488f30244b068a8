/* XML documents, read by XPath. A document may be NULL, and then has nothing in it. */
#pragma once

#include <glib.h>
#include <libxml/tree.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

/* NULL if `text` is NULL or malformed. */
xmlDoc *xml_parse(const char *text);

/* The same, and it frees `text`. */
xmlDoc *xml_take(char *text);

bool xml_test(xmlDoc *document, const char *expression);

/* xml_test of a text. */
bool xml_matches(const char *text, const char *expression);

/* The value of `expression` as a string, which is empty where it selects nothing. */
char *xml_text(xmlDoc *document, const char *expression);

/* NAN where it selects nothing. */
double xml_number(xmlDoc *document, const char *expression);

/* The xmlNodes that it selects, which the document owns. */
GPtrArray *xml_nodes(xmlDoc *document, const char *expression);

/* For each node that it selects: an element's markup, or any other node's text. */
char **xml_list(xmlDoc *document, const char *expression);

/* Those, run together. */
char *xml_join(xmlDoc *document, const char *expression);

/* Replaces the text of each element or attribute that it selects, unless `text` is NULL. */
void xml_set_text(xmlDoc *document, const char *expression, const char *text);

/* Appends markup, escaping the arguments. */
void xml_append(GString *xml, const char *format, ...) G_GNUC_PRINTF(2, 3);
