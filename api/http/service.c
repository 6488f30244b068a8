#include <gio/gio.h>

#include "api/http/handlers.h"
#include "datacenter/formats/yaml.h"
#include "sql/installation.h"

#define AREAS "/openapi/"

GResource *http_get_resource(void);

bool get_health(Request *request, GError **error)
{
    Installation installation;
    return installation_read(request->database, &installation, error) &&
           reply_json(request, MHD_HTTP_OK, json_pack("{ss}", "status", "ok"));
}

static bool merge_resource(json_t *document, const char *path, GError **error)
{
    g_autoptr(GBytes) yaml = g_resource_lookup_data(http_get_resource(), path, 0, NULL);
    json_auto_t *part = yaml_to_json(g_bytes_get_data(yaml, NULL), g_bytes_get_size(yaml), error);
    return part && json_object_update_recursive(document, part) == 0;
}

bool get_openapi(Request *request, GError **error)
{
    json_auto_t *document = json_object();
    g_auto(GStrv) areas = g_resource_enumerate_children(http_get_resource(), AREAS, 0, NULL);
    bool merged = merge_resource(document, "/openapi.yaml", error);
    for (char **area = areas; merged && *area; area++) {
        g_autofree char *path = g_strconcat(AREAS, *area, NULL);
        merged = merge_resource(document, path, error);
    }
    json_object_set_new(json_object_get(document, "info"), "version", json_string(SUNWARD_VERSION));
    return merged && reply_json(request, MHD_HTTP_OK, json_incref(document));
}
