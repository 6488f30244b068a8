/* YAML 1.2, and so JSON, into json_t. Only true and false are truth values, keys are always text,
 * and a duplicate key is an error. */
#pragma once

#include <jansson.h>

#include "models/error.h"

/* An error begins "line N: ". An empty document is JSON's null. */
json_t *yaml_to_json(const char *text, size_t size, GError **error);

/* The same for the text of a file: an error begins "PATH:N: ". */
json_t *yaml_file_to_json(const char *path, const char *text, GError **error);

/* The line of a field such as "sites[0].name", or else of the nearest thing that holds it. */
size_t yaml_find_line(const char *text, const char *field);

/* Whether `field` is `holder` or lies within it. */
bool field_is_within(const char *field, const char *holder);
