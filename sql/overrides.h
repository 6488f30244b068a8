/* The changes to the carbon policy that were made at run time, on top of the fleet's file. */
#pragma once

#include "models/carbon_policy.h"
#include "sql/database.h"

typedef struct {
    json_t *changes;      /* without those for sites that have left the fleet */
    CarbonPolicy *policy; /* the file's, with the changes */
    int64_t version;
    bool in_force;  /* the core follows this version */
    json_t *status; /* the last core_status, or NULL */
} Overrides;

void overrides_clear(Overrides *overrides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Overrides, overrides_clear)

/* Replaces what `overrides` held. */
bool overrides_read(Database *database, const Fleet *fleet, Overrides *overrides, GError **error);

/* Applies a JSON merge patch, in a transaction of its own, and tells the core. */
bool overrides_patch(Database *database, const Fleet *fleet, json_t *patch, GError **error);
