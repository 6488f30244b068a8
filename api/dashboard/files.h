/* The dashboard's files, which are compiled into the program. */
#pragma once

#include <jansson.h>

#include "models/error.h"

/* NULL if there is none of this name. Its bytes are followed by a NUL, and outlast the GBytes. */
GBytes *dashboard_file(const char *name);

const char *dashboard_file_type(const char *name);

/* Writes one HTML file that draws `report` with report.js, and needs no other. */
bool dashboard_write_report(const char *path, const json_t *report, GError **error);
