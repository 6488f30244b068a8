/* What the routes of feeds and series share with /v1/sites. */
#pragma once

#include "api/http/handlers.h"

#define SERIES_BODY_LIMIT_BYTES (32UL * 1024 * 1024)

/* An array of how each feed stands, by site. */
json_t *read_feeds(const Request *request, GError **error);

/* Adds `accounting` and `basis`, which are null where unstated. */
void put_carbon_kind(json_t *object, const Provenance *provenance);
