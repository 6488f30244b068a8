/* The last resort for a site's power cap. The planner keeps under it by the power model; where the
 * readings show that this was not enough, the hosts that allow it get a RAPL limit. */
#pragma once

#include "models/cooling.h"

typedef struct {
    double power_w;   /* of the whole server, lately */
    double package_w; /* likewise; NAN unless it takes a limit */
    double limit_w;   /* on its packages together, or NAN: as ordered, and then the result */
} LimitedHost;

/* Shares the cut, or the room that there is again, by the packages' power. The limits go once the
 * site is under its cap with none of them biting. Returns whether any has changed. */
bool power_limits_review(const Cooling *cooling, double cap_w, Time now, LimitedHost *hosts,
                         int count);
