#include "datacenter/formats/override.h"

#include <string.h>

#include "datacenter/formats/yaml.h"

/* Names may hold dots, so the longest key that exists wins over the text up to the next dot. */
static char *leading_key(json_t *object, const char *path)
{
    size_t length = strcspn(path, ".");
    const char *key;
    json_t *member;
    json_object_foreach (object, key, member) {
        if (field_is_within(path, key)) {
            length = MAX(length, strlen(key));
        }
    }
    return g_strndup(path, length);
}

static bool find_item(const json_t *list, const char *key, guint64 *index)
{
    if (g_ascii_string_to_unsigned(key, 10, 0, G_MAXINT, index, NULL)) {
        return *index < json_array_size(list);
    }
    for (*index = 0; *index < json_array_size(list); ++*index) {
        const json_t *name = json_object_get(json_array_get(list, *index), "name");
        if (g_strcmp0(json_string_value(name), key) == 0) {
            return true;
        }
    }
    return false;
}

static bool set_at(json_t *holder, const char *path, json_t *value, GString *field, GError **error)
{
    while (true) {
        g_autofree char *key = leading_key(holder, path);
        path += strlen(key);
        bool last = *path++ == '\0';
        guint64 index;
        if (!*key) {
            return fail(error, ERROR_INPUT, "a key is empty");
        }
        if (json_is_object(holder)) {
            g_string_append_printf(field, "%s%s", field->len ? "." : "", key);
            if (last) {
                return json_object_set_nocheck(holder, key, value) == 0;
            }
            if (!json_object_get(holder, key) || json_is_null(json_object_get(holder, key))) {
                json_object_set_new_nocheck(holder, key, json_object());
            }
            holder = json_object_get(holder, key);
        } else if (find_item(holder, key, &index)) {
            g_string_append_printf(field, "[%" G_GUINT64_FORMAT "]", index);
            if (last) {
                return json_array_set(holder, index, value) == 0;
            }
            holder = json_array_get(holder, index);
        } else {
            return fail(error, ERROR_INPUT, "%s has no item \"%s\"", field->str, key);
        }
    }
}

char *override_apply(json_t *document, const char *override, GError **error)
{
    const char *equals = strchr(override, '=');
    if (!equals || !g_utf8_validate(override, -1, NULL)) {
        fail(error, ERROR_INPUT, "must be KEY=VALUE, such as policy.forecast=builtin");
        return NULL;
    }
    g_autoptr(GString) path = g_string_new_len(override, equals - override);
    g_string_replace(path, "[", ".", 0);
    g_string_replace(path, "]", "", 0);
    json_auto_t *value = yaml_to_json(equals + 1, strlen(equals + 1), error);
    g_autoptr(GString) field = g_string_new(NULL);
    return value && set_at(document, g_strstrip(path->str), value, field, error)
               ? g_strdup(field->str)
               : NULL;
}
