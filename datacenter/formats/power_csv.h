/* A table of a server's readings to fit its power to. */
#pragma once

#include "models/power_sample.h"

/* PowerSamples, from columns named as their members; `utilisation_percent` may stand for
 * `utilisation`. Rows that lack utilisation or watts are left out, with a warning. */
GArray *power_csv_read(const char *path, GError **error);
