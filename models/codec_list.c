#include "models/codec_list.h"

#define PATH_SIZE 96

bool codec_decode_list(const ListType *type, const json_t *json, const char *path, GArray *items,
                       GError **error)
{
    if (json_array_size(json) > type->limit) {
        return fail_field(error, "", path, "has %zu items; the limit is %zu", json_array_size(json),
                          type->limit);
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        char place[PATH_SIZE];
        g_snprintf(place, sizeof place, "%s[%zu]", path, i);
        g_array_append_vals(items, type->blank, 1);
        void *item = items->data + (items->len - 1) * type->size;
        if (!codec_decode(type->fields, json_array_get(json, i), place, item, error)) {
            return false;
        }
    }
    return true;
}

json_t *codec_encode_list(const ListType *type, const GArray *items)
{
    json_t *list = json_array();
    for (guint i = 0; i < items->len; i++) {
        json_array_append_new(list, codec_encode(type->fields, items->data + i * type->size));
    }
    return list;
}

void codec_free_list(const ListType *type, GArray *items)
{
    if (items) {
        for (guint i = 0; i < items->len; i++) {
            codec_clear(type->fields, items->data + i * type->size);
        }
        g_array_unref(items);
    }
}
