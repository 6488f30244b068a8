#include "datacenter/feeds/services.h"

#include <math.h>

#define PAID_URL "https://customer-api.open-meteo.com/v1"
#define RANGE_LIMIT_S (30 * DAY_S)

bool open_meteo_declare(Feed *feed, const char *path, GError **error)
{
    if ((feed->key_file || feed->key_env) && g_str_equal(feed->url, OPEN_METEO_FREE_URL)) {
        g_free(feed->url);
        feed->url = g_strdup(PAID_URL);
    }
    return (!isnan(feed->latitude) && !isnan(feed->longitude)) ||
           fail_field(error, path, "", "open-meteo needs latitude and longitude");
}

/* In local time it would keep one offset across a clock change. */
void open_meteo_fetch(Fetch *fetch)
{
    g_autofree char *key = g_uri_escape_string(fetch->key ? fetch->key : "", NULL, FALSE);
    char latitude[G_ASCII_DTOSTR_BUF_SIZE];
    char longitude[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *url =
        fetch_url(fetch,
                  "/forecast?latitude=%s&longitude=%s&hourly=temperature_2m,relative_humidity_2m"
                  "&timeformat=unixtime&timezone=GMT&past_days=%d%s%s",
                  g_ascii_formatd(latitude, sizeof latitude, "%.4f", fetch->feed->latitude),
                  g_ascii_formatd(longitude, sizeof longitude, "%.4f", fetch->feed->longitude),
                  (int)((fetch->now - fetch_since(fetch, RANGE_LIMIT_S)) / DAY_S + 1),
                  *key ? "&apikey=" : "", key);
    fetch_take_weather(fetch, fetch_get(fetch, &(WebRequest){url, .holds_secret = *key}));
}
