/* Carbon services have sent zeros all through an outage, yet a marginal intensity really is zero
 * while renewables are being curtailed. */
#pragma once

#include "models/quantity.h"

/* Takes out of `points` (SourcedPoint) the runs of zeros that are too long to be real, and actual
 * zeros that no other value has followed yet. Returns a note on what it took, or NULL. */
char *quarantine_zeros(GArray *points);
