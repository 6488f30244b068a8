#include "controller/metering/power_limits.h"

#include <math.h>

#define AIM_RATIO 0.98   /* of the cap */
#define BITING_RATIO 0.9 /* a package that draws so much of its limit is held by it */
#define STEP_RATIO 2     /* a limit is never further than this from what the packages draw */

bool power_limits_review(const Cooling *cooling, double cap_w, Time now, LimitedHost *hosts,
                         int count)
{
    double it_w = 0;
    double packages_w = 0;
    bool bites = false;
    for (const LimitedHost *host = hosts; host < hosts + count; host++) {
        it_w += host->power_w;
        packages_w += fmax(host->package_w, 0);
        bites |= host->package_w >= BITING_RATIO * host->limit_w;
    }
    CoolingState site = cooling_at(cooling, now, it_w);
    bool limits = isfinite(cap_w) && packages_w > 0 && (site.facility_w > cap_w || bites);
    double room_w = (AIM_RATIO * cap_w - site.facility_w) / site.marginal_pue;
    double ratio = CLAMP(1 + room_w / packages_w, 1.0 / STEP_RATIO, STEP_RATIO);
    bool changed = false;
    for (LimitedHost *host = hosts; host < hosts + count; host++) {
        double limit_w = limits && host->package_w > 0 ? ceil(host->package_w * ratio) : NAN;
        changed |= isnan(limit_w) ? !isnan(host->limit_w) : limit_w != host->limit_w;
        host->limit_w = limit_w;
    }
    return changed;
}
