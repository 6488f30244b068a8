/* GET /openapi.json. The table of routes gives each operation and who may use it, and the embedded
 * files add what it takes and returns. */
#include <gio/gio.h>
#include <string.h>

#include "api/http/handlers.h"
#include "api/http/routes.h"
#include "datacenter/formats/yaml.h"

#define AREAS "/openapi/"

GResource *http_get_resource(void);

static bool merge_resource(json_t *document, const char *path, GError **error)
{
    g_autoptr(GBytes) yaml = g_resource_lookup_data(http_get_resource(), path, 0, NULL);
    json_auto_t *part = yaml_to_json(g_bytes_get_data(yaml, NULL), g_bytes_get_size(yaml), error);
    return part && json_object_update_recursive(document, part) == 0;
}

/* It is made if there is none. */
static json_t *member_of(json_t *object, const char *key)
{
    if (!json_object_get(object, key)) {
        json_object_set_new(object, key, json_object());
    }
    return json_object_get(object, key);
}

/* For a route that no file describes. */
static json_t *bare_operation(const Route *route)
{
    g_autofree char *summary = g_strjoin(" ", route->method, route->path, NULL);
    g_autofree char *id = g_strcanon(g_ascii_strdown(summary, -1), G_CSET_a_2_z G_CSET_DIGITS, '_');
    json_t *operation =
        json_pack("{ss ss s{s{ss s{s{s{}}}}}}", "operationId", id, "summary", summary, "responses",
                  "2XX", "description", "It succeeded.", "content", "application/json", "schema");
    const char *placeholder = strchr(route->path, '{');
    if (placeholder) {
        json_t *target = json_sprintf("#/components/parameters/%.*s",
                                      (int)strcspn(placeholder + 1, "}"), placeholder + 1);
        json_object_set_new(operation, "parameters", json_pack("[{so}]", "$ref", target));
    }
    return operation;
}

static void add_route(json_t *paths, const Route *route)
{
    g_autofree char *method = g_ascii_strdown(route->method, -1);
    json_t *item = member_of(paths, route->path);
    if (!json_object_get(item, method)) {
        json_object_set_new(item, method, bare_operation(route));
    }
    json_t *operation = json_object_get(item, method);
    json_object_update_new(operation, route->is_public
                                          ? json_pack("{s[]}", "security")
                                          : json_pack("{ss sb}", "x-role", role_names[route->role],
                                                      "x-open-to-project-tokens",
                                                      route->scope != SCOPE_FLEET));
    json_auto_t *problem = json_pack("{ss}", "$ref", "#/components/responses/Problem");
    json_object_update_missing_new(member_of(operation, "responses"),
                                   json_pack("{sO sO}", "4XX", problem, "503", problem));
}

static GBytes *write_document(GError **error)
{
    json_auto_t *document = json_object();
    g_auto(GStrv) areas = g_resource_enumerate_children(http_get_resource(), AREAS, 0, NULL);
    bool merged = merge_resource(document, "/openapi.yaml", error);
    for (char **area = areas; merged && *area; area++) {
        g_autofree char *path = g_strconcat(AREAS, *area, NULL);
        merged = merge_resource(document, path, error);
    }
    if (!merged) {
        return NULL;
    }
    for (const Route *route = routes; route->method; route++) {
        add_route(member_of(document, "paths"), route);
    }
    json_object_set_new(member_of(document, "info"), "version", json_string(SUNWARD_VERSION));
    char *text = json_dumps(document, JSON_STYLE | JSON_COMPACT);
    return g_bytes_new_take(text, strlen(text));
}

/* Anybody may ask, and the server's thread answers, so it is written only once. */
bool get_openapi(Request *request, GError **error)
{
    static GBytes *document;
    document = document ? document : write_document(error);
    return document && reply_constant(request, "application/json", document);
}
