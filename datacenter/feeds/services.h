/* What the table in services.c points to. */
#pragma once

#include "datacenter/feeds/fetch.h"

/* NULL unless there is one of that name for the quantity. */
const FeedService *feed_service_find(const char *name, Quantity quantity, const char *path,
                                     GError **error);

/* Fails unless the feed has a `zone` that matches `pattern`, and so is safe in a URL. */
bool feed_check_zone(const Feed *feed, const char *pattern, const char *example, const char *path,
                     GError **error);

bool electricity_maps_declare(Feed *feed, const char *path, GError **error);
void electricity_maps_fetch(Fetch *fetch);

bool watttime_declare(Feed *feed, const char *path, GError **error);
void watttime_fetch(Fetch *fetch);

bool neso_declare(Feed *feed, const char *path, GError **error);
void neso_fetch(Fetch *fetch);

bool energy_charts_declare(Feed *feed, const char *path, GError **error);
void energy_charts_fetch(Fetch *fetch);

bool entsoe_declare(Feed *feed, const char *path, GError **error);
void entsoe_fetch(Fetch *fetch);

bool open_meteo_declare(Feed *feed, const char *path, GError **error);
void open_meteo_fetch(Fetch *fetch);

#define OPEN_METEO_FREE_URL "https://api.open-meteo.com/v1"
