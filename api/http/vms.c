#include "sql/vms.h"

#include "api/http/handlers.h"
#include "api/http/page.h"

static const Field list_fields[] = {
    PAGE_FIELDS,
    {FIELD(ListQuery, host, FIELD_TEXT), .min = 1},
    {FIELD(ListQuery, site, FIELD_TEXT), .min = 1},
    {0},
};

static bool check_query(const ListQuery *query, const Fleet *fleet, GError **error)
{
    if (query->host && fleet_find_host(fleet, query->host) == NO_INDEX) {
        return fail_field(error, "", "host", "no host is named \"%s\"", query->host);
    }
    if (query->site && fleet_find_site(fleet, query->site) == NO_INDEX) {
        return fail_field(error, "", "site", "no site is named \"%s\"", query->site);
    }
    return !query->cursor || !*query->cursor || g_uuid_string_is_valid(query->cursor) ||
           refuse_cursor(error);
}

bool get_vms(Request *request, GError **error)
{
    g_auto(ListQuery) query = {.limit = PAGE_LIMIT};
    if (!request_query(request, list_fields, &query, error) ||
        !check_query(&query, request->fleet, error)) {
        return false;
    }
    VmPage page = {query.cursor, query.host, query.site, query.limit};
    json_t *vms = vms_list(request->database, &page, error);
    return vms && reply_overfull_page(request, "vms", vms, query.limit);
}

bool get_vm(Request *request, GError **error)
{
    json_t *vm =
        request_no_query(request, error) ? vms_find(request->database, request->name, error) : NULL;
    return vm && reply_json(request, MHD_HTTP_OK, vm);
}

/* In a patch, an empty text means the same as null, for a list too. */
static void clear_empty_rules(json_t *rules)
{
    const char *key;
    json_t *value;
    json_object_foreach (rules, key, value) {
        bool empty = json_is_string(value) ? json_string_length(value) == 0
                                           : json_is_array(value) && json_array_size(value) == 0;
        if (empty && strcmp(key, "managed") != 0) {
            json_object_set(rules, key, json_null());
        }
    }
}

bool patch_vm(Request *request, GError **error)
{
    json_auto_t *rules = request_no_query(request, error) ? request_json(request, error) : NULL;
    clear_empty_rules(rules);
    g_autoptr(Vm) trial = vm_new();
    json_auto_t *vm = rules && codec_decode(vm_rules_fields, rules, "", &trial->rules, error)
                          ? vms_find(request->database, request->name, error)
                          : NULL;
    if (!vm) {
        return false;
    }
    VmRequest change = {REQUEST_SET_RULES, .vm = text_in(vm, "uuid"), .rules = rules};
    json_t *changed = request_core(request, &change, error);
    json_object_del(changed, "usage");
    return changed && reply_json(request, MHD_HTTP_OK, changed);
}
