#pragma once

#include "api/http/request.h"

/* The list of GET /v1/sites. */
json_t *read_sites(const Request *request, GError **error);
