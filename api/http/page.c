#include "api/http/page.h"

#include <inttypes.h>

void list_query_clear(ListQuery *query)
{
    g_free(query->cursor);
    g_free(query->state);
    g_free(query->host);
    g_free(query->site);
    g_free(query->vm);
    g_free(query->project);
    g_free(query->name);
}

bool list_query_states(const ListQuery *query, const char *const *names, unsigned *states,
                       GError **error)
{
    const Field field = {"state", 0, FIELD_CHOICE, .choices = names};
    *states = query->state ? 0 : UINT_MAX;
    g_auto(GStrv) wanted = g_strsplit(query->state ? query->state : "", ",", -1);
    for (char **name = wanted; *name; name++) {
        int state;
        if (!codec_decode_text(&field, g_strstrip(*name), &state, error)) {
            return false;
        }
        *states |= 1U << state;
    }
    return true;
}

bool refuse_cursor(GError **error)
{
    return fail_field(error, "", "cursor", "must be the next_cursor of an earlier page");
}

bool list_query_below_id(const ListQuery *query, int64_t *below_id, GError **error)
{
    *below_id = INT64_MAX;
    return !query->cursor || !*query->cursor ||
           g_ascii_string_to_signed(query->cursor, 10, 1, INT64_MAX, below_id, NULL) ||
           refuse_cursor(error);
}

static json_t *cursor_after(const json_t *item)
{
    const json_t *id = json_object_get(item, "id");
    if (id) {
        return json_sprintf("%" PRId64, (int64_t)json_integer_value(id));
    }
    return json_string(text_in(item, json_object_get(item, "uuid") ? "uuid" : "name"));
}

bool reply_page(Request *request, const char *name, json_t *items, bool more)
{
    json_t *cursor = more ? cursor_after(json_array_get(items, json_array_size(items) - 1)) : NULL;
    return reply_json(request, MHD_HTTP_OK,
                      json_pack("{so so?}", name, items, "next_cursor", cursor));
}

bool reply_overfull_page(Request *request, const char *name, json_t *items, int limit)
{
    bool more = json_array_remove(items, limit) == 0;
    return reply_page(request, name, items, more);
}
