/* What the table in services.c points to. */
#pragma once

#include "datacenter/feeds/fetch.h"

/* The build declares the functions that the table names. */
#include "datacenter/feeds/service_declarers.h"
#include "datacenter/feeds/service_fetchers.h"

/* NULL unless there is one of that name for the quantity. */
const FeedService *feed_service_find(const char *name, Quantity quantity, const char *path,
                                     GError **error);

/* Fails unless the feed has a `zone` that matches `pattern`, and so is safe in a URL. */
bool feed_check_zone(const Feed *feed, const char *pattern, const char *example, const char *path,
                     GError **error);

#define OPEN_METEO_FREE_URL "https://api.open-meteo.com/v1"
