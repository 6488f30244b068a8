#include <gio/gio.h>

#include "api/http/handlers.h"
#include "datacenter/formats/yaml.h"
#include "sql/installation.h"

GResource *http_get_resource(void);

bool get_health(Request *request, GError **error)
{
    Installation installation;
    return installation_read(request->database, &installation, error) &&
           reply_json(request, MHD_HTTP_OK, json_pack("{ss}", "status", "ok"));
}

bool get_openapi(Request *request, GError **error)
{
    g_autoptr(GBytes) yaml = g_resource_lookup_data(http_get_resource(), "/openapi.yaml", 0, NULL);
    json_t *json = yaml_to_json(g_bytes_get_data(yaml, NULL), g_bytes_get_size(yaml), error);
    json_object_set_new(json_object_get(json, "info"), "version", json_string(SUNWARD_VERSION));
    return json && reply_json(request, MHD_HTTP_OK, json);
}
