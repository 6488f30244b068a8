#include "datacenter/feeds/feed.h"

#include <math.h>
#include <string.h>

#include "datacenter/feeds/services.h"
#include "datacenter/formats/signal.h"

#define PUBLIC_LEAST_INTERVAL_S (5 * MINUTE_S)

static const Field feed_fields[] = {
    {"service", offsetof(Feed, service_name), FIELD_NAME, .required = true},
    {FIELD(Feed, zone, FIELD_TEXT), .min = 1},
    {FIELD(Feed, latitude, FIELD_NUMBER), .min = -90, .max = 90},
    {FIELD(Feed, longitude, FIELD_NUMBER), .min = -180, .max = 180},
    {FIELD(Feed, url, FIELD_TEXT), .min = 1},
    {FIELD(Feed, key_file, FIELD_TEXT), .min = 1},
    {FIELD(Feed, key_env, FIELD_TEXT), .min = 1},
    {FIELD(Feed, ca_file, FIELD_TEXT), .min = 1},
    {FIELD(Feed, interval_s, FIELD_INT), .min = 1, .max = DAY_S},
    {0},
};

static void feed_clear(void *element)
{
    Feed *feed = element;
    codec_clear(feed_fields, feed);
    g_free(feed->digest);
}

const char *feed_signal_name(const Feed *feed)
{
    return quantity_is_weather(feed->quantity) ? "weather" : quantity_names[feed->quantity];
}

static bool check_key(const Feed *feed, const char *path, GError **error)
{
    int given = (feed->key_file != NULL) + (feed->key_env != NULL);
    KeyForm form = feed->service->key;
    if (form == KEY_NONE) {
        return given == 0 || fail_field(error, path, "", "%s takes no key", feed->service->name);
    }
    return given == 1 || (given == 0 && form == KEY_OPTIONAL) ||
           fail_field(error, path, "", "needs exactly one of key_file and key_env");
}

static bool settle_address(Feed *feed, const char *path, GError **error)
{
    if (!feed->url && feed->interval_s && feed->interval_s < PUBLIC_LEAST_INTERVAL_S) {
        return fail_field(error, path, "interval_s",
                          "must be at least %d, to stay within the service's limits",
                          (int)PUBLIC_LEAST_INTERVAL_S);
    }
    feed->interval_s = feed->interval_s ? feed->interval_s : feed->service->interval_s;
    feed->url = feed->url ? feed->url : g_strdup(feed->service->url);
    if (g_str_has_suffix(feed->url, "/")) {
        *strrchr(feed->url, '/') = '\0';
    }
    g_autoptr(GError) cause = NULL;
    if (strpbrk(feed->url, "?#")) {
        return fail_field(error, path, "url", "must have no query; a key goes in key_file");
    }
    return web_check_url(feed->url, feed->key_file || feed->key_env, &cause) ||
           fail_field(error, path, "url", "%s", cause->message);
}

static bool check_place(const Feed *feed, const char *path, GError **error)
{
    bool has_position = !isnan(feed->latitude) || !isnan(feed->longitude);
    return quantity_is_weather(feed->quantity)
               ? !feed->zone || fail_field(error, path, "zone", "does not apply to weather")
               : !has_position || fail_field(error, path, "", "takes a zone, and no position");
}

static bool decode(const json_t *setting, const char *path, Feed *feed, GError **error)
{
    const json_t *json = json_object_get(setting, "feed");
    g_autofree char *text = json_dumps(setting, JSON_SORT_KEYS);
    feed->digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    const json_t *rate = json_object_get(setting, "exchange_rate");
    feed->exchange_rate = json_is_number(rate) ? json_number_value(rate) : NAN;
    if (!codec_decode(feed_fields, json, path, feed, error) ||
        !(feed->service = feed_service_find(feed->service_name, feed->quantity, path, error))) {
        return false;
    }
    if (!feed->service->fetch) {
        return json_object_size(json) == 1 ||
               fail_field(error, path, "", "api takes no other settings");
    }
    return check_key(feed, path, error) && settle_address(feed, path, error) &&
           check_place(feed, path, error) && feed->service->declare(feed, path, error);
}

static bool add_feed(const Fleet *fleet, int site, Quantity quantity, GArray *feeds, GError **error)
{
    const json_t *setting = site_setting(&fleet->sites[site], quantity);
    if (quantity == QUANTITY_HUMIDITY || !json_is_object(json_object_get(setting, "feed"))) {
        return true;
    }
    Feed feed = {.site = site,
                 .quantity = quantity,
                 .latitude = NAN,
                 .longitude = NAN,
                 .price_unit = "EUR/MWh",
                 .read_weather = reply_parse_weather};
    if (quantity == QUANTITY_CARBON) {
        feed.kind = (fleet->base ? fleet->base : fleet)->sites[site].carbon.provenance;
    }
    g_autofree char *path = g_strdup_printf("sites[%d].%s.feed", site, feed_signal_name(&feed));
    bool decoded = decode(setting, path, &feed, error);
    g_array_append_val(feeds, feed);
    return decoded;
}

static GArray *decode_all(const Fleet *fleet, GError **error)
{
    g_autoptr(GArray) feeds = g_array_new(FALSE, FALSE, sizeof(Feed));
    g_array_set_clear_func(feeds, feed_clear);
    for (int site = 0; site < fleet->site_count; site++) {
        for (Quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
            if (!add_feed(fleet, site, quantity, feeds, error)) {
                return NULL;
            }
        }
    }
    return g_steal_pointer(&feeds);
}

GArray *feeds_of(const Fleet *fleet)
{
    return decode_all(fleet, NULL);
}

static bool declare_kind(Signal *carbon, const Feed *feed, GError **error)
{
    if (!provenance_is_comparable(&carbon->provenance, &feed->kind)) {
        g_autofree char *path = g_strdup_printf("sites[%d].carbon", feed->site);
        g_autofree char *delivered = provenance_kind(&feed->kind);
        g_autofree char *wanted = provenance_kind(&carbon->provenance);
        return fail_field(error, path, "feed", "%s gives %s intensity, not %s", feed->service->name,
                          delivered, wanted);
    }
    carbon->provenance = feed->kind;
    return true;
}

static bool check_currency(const Fleet *fleet, const Feed *feed, GError **error)
{
    g_autofree char *path = g_strdup_printf("sites[%d].price", feed->site);
    SignalSettings settings = {.kind = SIGNAL_PRICE, .exchange_rate = feed->exchange_rate};
    g_autoptr(GError) cause = NULL;
    double factor;
    return !feed->service->fetch ||
           signal_find_factor(&settings, feed->price_unit, "", fleet->currency, &factor, &cause) ||
           fail_field(error, path, "feed", "%s", cause->message);
}

bool feeds_declare(Fleet *fleet, GError **error)
{
    g_autoptr(GArray) feeds = decode_all(fleet, error);
    for (guint i = 0; feeds && i < feeds->len; i++) {
        const Feed *feed = &g_array_index(feeds, Feed, i);
        if ((feed->quantity == QUANTITY_CARBON &&
             !declare_kind(&fleet->sites[feed->site].carbon, feed, error)) ||
            (feed->quantity == QUANTITY_PRICE && !check_currency(fleet, feed, error))) {
            return false;
        }
    }
    return feeds != NULL;
}
