#pragma once

#include "models/fleet.h"

/* Makes a site's `reporting` from its source, if it has one. Files are beside `config_path`. */
bool reporting_load(Fleet *fleet, int site, const char *config_path, GError **error);
