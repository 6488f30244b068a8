#pragma once

#include "api/http/request.h"

/* Up to a row without a method. */
extern const Route routes[];

/* Sets the request's route and its id or name, or replies 404 or 405 and returns false. */
bool routes_resolve(Request *request, const char *method);
