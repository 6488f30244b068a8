/* Changes to a document from the command line, such as "sites[0].cooling.pue=1.3". */
#pragma once

#include <jansson.h>

#include "models/error.h"

/* An item of a list is chosen by "[0]", by ".0" or by its name, and missing objects are made.
 * Returns the field that was set, spelled as the decoder's errors spell it. */
char *override_apply(json_t *document, const char *override, GError **error);
