/* Day-ahead prices from the ENTSO-E Transparency Platform. */
#include "datacenter/feeds/services.h"

#define RANGE_LIMIT_S (30 * DAY_S) /* well within one page of 100 documents */
#define AHEAD_S (3 * DAY_S)
#define MINUTES "%Y%m%d%H%M"

typedef struct {
    const char *name;
    const char *code;
    bool has_two_auctions;
} Area;

static const Area areas[] = {
    {"AT", "10YAT-APG------L", true},    {"BE", "10YBE----------2", false},
    {"DE-LU", "10Y1001A1001A82H", true}, {"FR", "10YFR-RTE------C", false},
    {"NL", "10YNL----------L", false},   {"PL", "10YPL-AREA-----S", false},
    {"SE3", "10Y1001A1001A46L", false},
};

static Area find_area(const char *zone)
{
    for (const Area *area = areas; area < areas + G_N_ELEMENTS(areas); area++) {
        if (g_ascii_strcasecmp(zone, area->name) == 0 || g_str_equal(zone, area->code)) {
            return *area;
        }
    }
    return (Area){.code = zone};
}

bool entsoe_declare(Feed *feed, const char *path, GError **error)
{
    return (feed->zone && find_area(feed->zone).name) ||
           feed_check_zone(feed, "[A-Z0-9-]{16}", "DE-LU, or an EIC code of 16 characters", path,
                           error);
}

void entsoe_fetch(Fetch *fetch)
{
    Area area = find_area(fetch->feed->zone);
    g_autofree char *key = g_uri_escape_string(fetch->key, NULL, FALSE);
    g_autofree char *from = fetch_time_text(fetch_since(fetch, RANGE_LIMIT_S), MINUTES);
    g_autofree char *to = fetch_time_text(time_floor(fetch->now + AHEAD_S, DAY_S), MINUTES);
    g_autofree char *url = fetch_url(
        fetch,
        "?securityToken=%s&documentType=A44&in_Domain=%s&out_Domain=%s&periodStart=%s&periodEnd=%s"
        "&contract_MarketAgreement.type=A01%s",
        key, area.code, area.code, from, to,
        area.has_two_auctions ? "&classificationSequence_AttributeInstanceComponent.position=1"
                              : "");
    fetch_take_signal(fetch, fetch_get(fetch, &(WebRequest){url, .holds_secret = true}), area.code);
}
