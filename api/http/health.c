#include "api/http/handlers.h"
#include "sql/installation.h"

bool get_health(Request *request, GError **error)
{
    Installation installation;
    return installation_read(request->database, &installation, error) &&
           reply_json(request, MHD_HTTP_OK, json_pack("{ss}", "status", "ok"));
}
