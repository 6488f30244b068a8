#include "api/dashboard/files.h"

#include <gio/gio.h>
#include <string.h>

#include "models/codec.h"

#define SHA256_BYTES 32

GResource *dashboard_get_resource(void);

GBytes *dashboard_file(const char *name)
{
    g_autofree char *path =
        g_str_equal(name, "chart.min.js") ? g_strdup(CHART_JS_PATH) : g_strconcat("/", name, NULL);
    return strchr(name, '/') ? NULL
                             : g_resource_lookup_data(dashboard_get_resource(), path, 0, NULL);
}

const char *dashboard_file_type(const char *name)
{
    static const char *const types[][2] = {
        {".js", "text/javascript;charset=utf-8"},
        {".css", "text/css;charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_str_has_suffix(name, types[i][0])) {
            return types[i][1];
        }
    }
    return "text/html;charset=utf-8";
}

/* A module at a data: address has no neighbours, so its imports go through the import map. */
static char *data_url(const char *name)
{
    g_autoptr(GBytes) file = dashboard_file(name);
    g_autoptr(GString) text = g_string_new(g_bytes_get_data(file, NULL));
    g_string_replace(text, " from \"./", " from \"", 0);
    g_autofree char *encoded = g_base64_encode((const guchar *)text->str, text->len);
    return g_strconcat("data:", dashboard_file_type(name), ";base64,", encoded, NULL);
}

static char *import_map(void)
{
    static const char *const modules[] = {"charts.js", "dom.js", "format.js", "load_chart.js",
                                          "parts.js"};
    json_auto_t *map = json_pack("{s{}}", "imports");
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++) {
        g_autofree char *url = data_url(modules[i]);
        json_object_set_new(json_object_get(map, "imports"), modules[i], json_string(url));
    }
    return json_dumps(map, JSON_COMPACT);
}

static char *digest_of(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[SHA256_BYTES];
    gsize size = sizeof digest;
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

bool dashboard_write_report(const char *path, const json_t *report, GError **error)
{
    static const char *const inlined[] = {"icon.svg", "theme.css", "style.css", "chart.min.js",
                                          "report.js"};
    g_autoptr(GBytes) frame = dashboard_file("report.html");
    g_autoptr(GString) page = g_string_new(g_bytes_get_data(frame, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(inlined); i++) {
        g_autofree char *url = data_url(inlined[i]);
        g_string_replace(page, inlined[i], url, 1);
    }
    g_autofree char *map = import_map();
    g_autofree char *digest = digest_of(map);
    g_string_replace(page, "@MAP_DIGEST@", digest, 1);
    g_string_replace(page, "@MAP@", map, 1);

    /* Without a "<", no name can end the element that holds it. It goes in last, so that no name is
     * taken for a placeholder either. */
    g_autofree char *json = json_dumps(report, JSON_STYLE | JSON_COMPACT);
    g_autoptr(GString) data = g_string_new(json);
    g_string_replace(data, "<", "\\u003c", 0);
    g_string_replace(page, "@REPORT@", data->str, 1);
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(path, page->str, (gssize)page->len, &cause) ||
           fail(error, ERROR_INPUT, "--html: %s", cause->message);
}
