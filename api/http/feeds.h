/* Feeds and series: what routes.c points to, and what /v1/sites shows of them. */
#pragma once

#include "api/http/request.h"

#define SERIES_BODY_LIMIT_BYTES (32UL * 1024 * 1024)

bool get_feeds(Request *request, GError **error);
bool get_series(Request *request, GError **error);
bool put_series(Request *request, GError **error);
bool get_points(Request *request, GError **error);

/* An array of how each feed stands, by site. */
json_t *read_feeds(const Request *request, GError **error);

/* Adds `accounting` and `basis`, which are null where unstated. */
void put_carbon_kind(json_t *object, const Provenance *provenance);
