/* A job's file as typed on a command line or in a cell. */
#include "models/job_data.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    double bytes;
} size_units[] = {
    {"B", 1},     {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12},
    {"PB", 1e15}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
};

/* NAN if the text is no size. */
static double size_from_text(const char *text)
{
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    for (size_t i = 0; unit != text && i < G_N_ELEMENTS(size_units); i++) {
        if (g_ascii_strcasecmp(unit, size_units[i].name) == 0) {
            return round(number * size_units[i].bytes);
        }
    }
    return NAN;
}

/* Ends the text at `mark`, which may be NULL, and returns what followed. */
static char *cut_at(char *mark)
{
    if (mark) {
        *mark++ = '\0';
    }
    return mark;
}

json_t *job_file_from_text(const char *text, Direction direction, GError **error)
{
    const char *key = direction == DIRECTION_INPUT ? "inputs" : "outputs";
    if (strstr(text, "://") || !g_utf8_validate(text, -1, NULL)) {
        fail_field(error, "", key, "must name a file in UTF-8, never a URL");
        return NULL;
    }
    g_autofree char *copy = g_strdup(text);
    const char *size = cut_at(strrchr(copy, '@'));
    double size_bytes = size ? size_from_text(size) : NAN;
    if (size && !isfinite(size_bytes)) {
        fail_field(error, "", key, "\"%.80s\" is not a size like 40GB or 512MiB", size);
        return NULL;
    }
    const char *path = cut_at(strrchr(copy, '='));
    char *file = cut_at(strchr(copy, ':'));
    json_t *json = json_pack("{ss?so}", "path", path, "size_bytes", number_to_json(size_bytes));
    if (!file) {
        const char *name = direction == DIRECTION_INPUT ? "upload" : path ? "file" : "path";
        json_object_set_new(json, name, json_string(copy));
    } else if (strcmp(copy, "upload") == 0) {
        json_object_set_new(json, "upload", json_string(file));
    } else if (strcmp(copy, "job") == 0) {
        json_object_set_new(json, "file", json_string(cut_at(strrchr(file, ':'))));
        json_object_set_new(json, "job", json_string(file));
    } else {
        json_object_set_new(json, "store", json_string(copy));
        json_object_set_new(json, "file", json_string(file));
        if (!path && direction == DIRECTION_OUTPUT) {
            const char *slash = strrchr(file, '/');
            json_object_set_new(json, "path", json_string(slash ? slash + 1 : file));
        }
    }
    return json;
}
