#pragma once

#include "api/http/request.h"

/* Sets the request's route and id, or replies 404 or 405 and returns false. */
bool routes_resolve(Request *request, const char *method, const char *path);
