#include "datacenter/feeds/services.h"

#define PAST_RANGE_LIMIT_S (10 * DAY_S)

bool electricity_maps_declare(Feed *feed, const char *path, GError **error)
{
    feed->kind.accounting = ACCOUNTING_AVERAGE;
    feed->kind.basis = feed->kind.basis ? feed->kind.basis : BASIS_LIFECYCLE;
    return feed_check_zone(feed, "[A-Z0-9-]+", "DE or US-CAL-CISO", path, error);
}

/* An unknown zone would otherwise be answered with that of the caller's address. Versions 3 and 4
 * each have a parameter against it. */
static const WebReply *get(Fetch *fetch, const char *route, const char *more)
{
    g_autofree char *zone = g_ascii_strup(fetch->feed->zone, -1);
    g_autofree char *url =
        fetch_url(fetch,
                  "/carbon-intensity/%s?zone=%s&emissionFactorType=%s"
                  "&shouldUseFallbackCallerLookup=false&disableCallerLookup=true%s",
                  route, zone, carbon_basis_names[fetch->feed->kind.basis], more);
    g_autofree char *header = g_strconcat("auth-token: ", fetch->key, NULL);
    return fetch_get(
        fetch, &(WebRequest){url, .headers = (const char *[]){header, NULL}, .holds_secret = true});
}

void electricity_maps_fetch(Fetch *fetch)
{
    const char *zone = fetch->feed->zone;
    fetch_take_signal(fetch, get(fetch, "history", ""), zone);
    const WebReply *forecast = get(fetch, "forecast", "");
    if (reply_is_withheld(forecast)) {
        fetch_note(fetch, "the key's plan has no forecast, so the builtin one is used");
    } else {
        fetch_take_signal(fetch, forecast, zone);
    }
    /* The history is one day. What lies before it is asked for once a day, if the plan has it. */
    if (time_floor(fetch->last_success, DAY_S) == time_floor(fetch->now, DAY_S)) {
        return;
    }
    g_autofree char *range = g_strdup_printf(
        "&start=%s&end=%s", time_format(fetch_since(fetch, PAST_RANGE_LIMIT_S)).text,
        time_format(time_floor(fetch->now, HOUR_S)).text);
    const WebReply *past = get(fetch, "past-range", range);
    if (!reply_is_withheld(past)) {
        fetch_take_signal(fetch, past, zone);
    }
}
