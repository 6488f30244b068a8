/* Holds each site's readings against its power cap. */
#include "controller/daemon/metering_private.h"

#include <math.h>

#include "controller/metering/power_limits.h"

/* An older reading says nothing of now, and the model stands in for it. */
#define FRESH_S (2 * MINUTE_S)

static LimitedHost limited_host(const Metering *metering, int index)
{
    const MeteredHost *host = metering->hosts[index];
    bool is_fresh = host && host->status.read_until != TIME_NEVER &&
                    host->status.read_until >= metering->now - FRESH_S;
    return (LimitedHost){
        .power_w = is_fresh ? host->status.power_w : core_host_power_w(metering->core, index),
        .package_w = is_fresh && host->takes_limit ? host->package_w : NAN,
        .limit_w = host ? host->status.package_limit_w : NAN,
    };
}

static void review_site(Metering *metering, int index)
{
    const Site *site = &metering->fleet->sites[index];
    const Pool *last = &metering->fleet->pools[site->first_pool + site->pool_count - 1];
    int first = metering->fleet->pools[site->first_pool].first_host;
    int count = last->first_host + last->host_count - first;
    g_autofree LimitedHost *hosts = g_new(LimitedHost, count);
    for (int i = 0; i < count; i++) {
        hosts[i] = limited_host(metering, first + i);
    }
    if (!power_limits_review(site->cooling, site->power_cap_w, metering->now, hosts, count)) {
        return;
    }
    /* The next step waits until a BMC shows what this one did. */
    metering->limits_due[index] = metering->now + METER_LAG_S + ORDERS_VALID_S / 2;
    int limited = 0;
    for (int i = 0; i < count; i++) {
        MeteredHost *host = metering->hosts[first + i];
        limited += !isnan(hosts[i].limit_w);
        if (host && !(isnan(hosts[i].limit_w) && isnan(host->status.package_limit_w))) {
            host->status.package_limit_w = hosts[i].limit_w;
            metering_touch(metering, host);
        }
    }
    g_message("%d hosts of %s have a RAPL limit for its power cap", limited, site->name);
}

void metering_review_limits(Metering *metering)
{
    for (int site = 0; metering->has_hosts && site < metering->fleet->site_count; site++) {
        if (metering->now >= metering->limits_due[site] &&
            metering->fleet->sites[site].pool_count > 0) {
            review_site(metering, site);
        }
    }
}
