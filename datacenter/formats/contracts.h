/* The settings that name a time zone, which only the file loader may look up. */
#pragma once

#include "models/fleet.h"

/* Decodes each site's `demand_charge`, and `sharing`. */
bool contracts_load(Fleet *fleet, GError **error);
