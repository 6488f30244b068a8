/* The bandwidths that the core has learned. */
#pragma once

#include "models/bandwidth.h"
#include "sql/database.h"

/* `bandwidths` may be NULL, if nothing has changed. */
bool links_save(Database *database, const Fleet *fleet, const Bandwidths *bandwidths,
                GError **error);

/* Skips the sites that the fleet no longer has. The caller frees `links`. */
bool links_read(Database *database, const Fleet *fleet, Bandwidths *bandwidths, GError **error);
