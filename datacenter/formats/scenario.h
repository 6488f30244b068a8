/* The configuration file, in YAML or JSON, with the files that it names. Errors name the file and
 * line, and doubtful data is reported through g_warning. */
#pragma once

#include "models/fleet.h"
#include "models/workload.h"

/* `overrides` is NULL or a NULL-terminated list such as "policy.forecast=builtin". Images' paths
 * come back absolute. */
Fleet *scenario_load_fleet(const char *path, const char *const *overrides, FleetUse use,
                           GError **error);

/* The same from a document that no file holds, whose paths count from the working directory. */
Fleet *scenario_build_fleet(json_t *document, FleetUse use, GError **error);

/* Takes part in loading, once the series are there. Its errors get their line like any other. */
typedef bool (*FleetStep)(Fleet *fleet, GError **error);

/* A served fleet, as if the file at `path` held `text`. */
Fleet *scenario_parse_fleet(const char *path, const char *text, FleetStep step, GError **error);

/* The fleet of `document`, which is that of `loaded` with other hosts or server models. The series
 * are those of `loaded`, so their files are not read again. */
Fleet *scenario_rebuild_fleet(const char *path, const Fleet *loaded, json_t *document,
                              GError **error);

/* Reads the workload of the fleet that was loaded from `path`. */
Workload *scenario_load_workload(const char *path, const Fleet *fleet, GError **error);
