/* The routes for jobs' files and for the links that they travel on. */
#pragma once

#include "api/http/request.h"
#include "models/stores.h"

/* files.c */
bool get_uploads(Request *request, GError **error);
bool put_upload(Request *request, GError **error);
bool get_upload(Request *request, GError **error);
bool delete_upload(Request *request, GError **error);
bool get_outputs(Request *request, GError **error);
bool delete_output(Request *request, GError **error);

/* links.c */
bool get_links(Request *request, GError **error);
bool get_stores(Request *request, GError **error);

/* inputs.c: gives each input the size that its file has now. It refuses an upload that is not
 * there; any other file may still be to come. `sizes` is NULL, or a JSON object in which a request
 * of many jobs remembers what has been looked up. It needs the database. */
bool inputs_measure(const Request *request, JobSpec *spec, json_t *sizes, GError **error);
