/* What the dashboard draws: the sites' power now, their load over time, and its own files. */
#pragma once

#include "api/http/request.h"

/* activity.c */
bool get_power(Request *request, GError **error);
bool get_load(Request *request, GError **error);
bool get_timeline(Request *request, GError **error);

/* assets.c */
bool get_asset(Request *request, GError **error);
