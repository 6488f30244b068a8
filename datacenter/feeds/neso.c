/* The Carbon Intensity API of Great Britain's system operator. */
#include "datacenter/feeds/services.h"

#define RANGE_LIMIT_S (13 * DAY_S)
#define MINUTES "%Y-%m-%dT%H:%MZ"

bool neso_declare(Feed *feed, const char *path, GError **error)
{
    feed->kind.accounting = ACCOUNTING_AVERAGE;
    feed->kind.basis = BASIS_DIRECT;
    feed->zone = feed->zone ? feed->zone : g_strdup("GB");
    return feed_check_zone(feed, "GB|[1-9]|1[0-7]|[A-Z]{1,2}[0-9][A-Z0-9]?",
                           "GB, a region from \"1\" to \"17\", or a postcode's first half", path,
                           error);
}

static void take(Fetch *fetch, const char *from, const char *to)
{
    const char *zone = fetch->feed->zone;
    bool is_national = g_ascii_strcasecmp(zone, "GB") == 0;
    g_autofree char *url = is_national
                               ? fetch_url(fetch, "/intensity/%s/%s", from, to)
                               : fetch_url(fetch, "/regional/intensity/%s/%s/%s/%s", from, to,
                                           g_ascii_isdigit(*zone) ? "regionid" : "postcode", zone);
    fetch_take_signal(fetch, fetch_get(fetch, &(WebRequest){.url = url}), NULL);
}

void neso_fetch(Fetch *fetch)
{
    g_autofree char *since = fetch_time_text(fetch_since(fetch, RANGE_LIMIT_S), MINUTES);
    g_autofree char *now = fetch_time_text(fetch->now, MINUTES);
    take(fetch, since, now);
    take(fetch, now, "fw48h");
}
