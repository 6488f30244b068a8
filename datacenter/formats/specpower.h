/* Server models from a table of SPECpower_ssj2008 results. */
#pragma once

#include "models/server.h"

/* The `cores`, `memory_gib`, `frequencies_ghz` and `power_w` of one result, as a configuration
 * would give them. `system` is the system's name in any case; where several results share it,
 * "NAME #2" is the second of them. */
json_t *specpower_read_model(const char *path, const char *system, GError **error);

/* Gives a configured server model that has `specpower: {file, system}` the keys that it leaves
 * out, and removes that key. Others stay as they are. `referrer` is the configuration's path. */
bool specpower_expand(json_t *model, const char *path, const char *referrer, GError **error);
