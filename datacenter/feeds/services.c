#include "datacenter/feeds/services.h"

#define QUARTER_S (15 * MINUTE_S)

static const FeedService services[] = {
    {"electricity-maps", QUANTITY_CARBON, "https://api.electricitymaps.com/v3", KEY_TOKEN,
     QUARTER_S, 0, QUARTER_S, electricity_maps_declare, electricity_maps_fetch},
    {"watttime", QUANTITY_CARBON, "https://api.watttime.org", KEY_LOGIN, QUARTER_S, 0, 5 * MINUTE_S,
     watttime_declare, watttime_fetch},
    {"neso", QUANTITY_CARBON, "https://api.carbonintensity.org.uk", KEY_NONE, QUARTER_S, 0,
     5 * MINUTE_S, neso_declare, neso_fetch},
    {"energy-charts", QUANTITY_CARBON, "https://api.energy-charts.info", KEY_NONE, QUARTER_S, 0,
     MINUTE_S, energy_charts_declare, energy_charts_fetch},
    {"energy-charts", QUANTITY_PRICE, "https://api.energy-charts.info", KEY_NONE, HOUR_S, 30,
     MINUTE_S, energy_charts_declare, energy_charts_fetch},
    {"entsoe", QUANTITY_PRICE, "https://web-api.tp.entsoe.eu/api", KEY_TOKEN, HOUR_S, 0,
     10 * MINUTE_S, entsoe_declare, entsoe_fetch},
    {"open-meteo", QUANTITY_TEMPERATURE, OPEN_METEO_FREE_URL, KEY_OPTIONAL, HOUR_S, 0, HOUR_S,
     open_meteo_declare, open_meteo_fetch},
};

static const FeedService by_put = {.name = "api"};

const FeedService *feed_service_find(const char *name, Quantity quantity, const char *path,
                                     GError **error)
{
    g_autoptr(GString) names = g_string_new(by_put.name);
    for (const FeedService *service = services; service < services + G_N_ELEMENTS(services);
         service++) {
        if (service->quantity != quantity) {
            continue;
        }
        if (g_str_equal(service->name, name)) {
            return service;
        }
        g_string_append_printf(names, ", %s", service->name);
    }
    if (g_str_equal(name, by_put.name)) {
        return &by_put;
    }
    fail_field(error, path, "service", "must be one of %s, not \"%s\"", names->str, name);
    return NULL;
}

bool feed_check_zone(const Feed *feed, const char *pattern, const char *example, const char *path,
                     GError **error)
{
    g_autofree char *whole = g_strdup_printf("\\A(%s)\\z", pattern);
    return (feed->zone && g_regex_match_simple(whole, feed->zone, G_REGEX_CASELESS, 0)) ||
           fail_field(error, path, "zone", "%s needs one such as %s", feed->service->name, example);
}
