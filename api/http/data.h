/* What the routes for jobs' files share with submissions. */
#pragma once

#include "api/http/handlers.h"
#include "models/stores.h"

/* inputs.c: gives each input the size that its file has now. It refuses an upload that is not
 * there; any other file may still be to come. `sizes` is NULL, or a JSON object in which a request
 * of many jobs remembers what has been looked up. It needs the database. */
bool inputs_measure(const Request *request, JobSpec *spec, json_t *sizes, GError **error);
