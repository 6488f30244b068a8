/* Whether a request's token may use its route. */
#pragma once

#include "api/http/request.h"

/* From the headers alone. Sets request->caller, and replies if it refuses. */
bool access_admit(Request *request);

/* What needs the database. Another project's job fails as one that does not exist. */
bool access_check_stored(const Request *request, GError **error);
