#pragma once

#include <jansson.h>

#include "models/error.h"

/* The object that a JSON or YAML file holds. A bare list becomes {"jobs": [...]}. */
json_t *workflow_file_read(const char *path, GError **error);
