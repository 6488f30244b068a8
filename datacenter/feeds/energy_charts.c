#include "datacenter/feeds/services.h"

#include <inttypes.h>

#define RANGE_LIMIT_S (30 * DAY_S)
#define AHEAD_S (3 * DAY_S)

bool energy_charts_declare(Feed *feed, const char *path, GError **error)
{
    if (feed->quantity == QUANTITY_PRICE) {
        return feed_check_zone(feed, "[A-Z0-9-]+", "DE-LU", path, error);
    }
    feed->kind.accounting = ACCOUNTING_AVERAGE;
    return feed_check_zone(feed, "[A-Z]+", "de", path, error);
}

void energy_charts_fetch(Fetch *fetch)
{
    const Feed *feed = fetch->feed;
    bool is_price = feed->quantity == QUANTITY_PRICE;
    g_autofree char *country = g_ascii_strdown(feed->zone, -1);
    g_autofree char *url = fetch_url(
        fetch, "/%s=%s&start=%" PRId64 "&end=%" PRId64, is_price ? "price?bzn" : "co2eq?country",
        is_price ? feed->zone : country, fetch_since(fetch, RANGE_LIMIT_S), fetch->now + AHEAD_S);
    const WebReply *reply = fetch_get(fetch, &(WebRequest){.url = url});
    fetch_take_signal(fetch, reply, NULL);
    /* The terms differ by zone. */
    json_auto_t *json = reply ? json_loads(reply->body->str, 0, NULL) : NULL;
    const char *licence = json_string_value(json_object_get(json, "license_info"));
    if (licence && !fetch->note) {
        fetch_note(fetch, licence);
    }
}
