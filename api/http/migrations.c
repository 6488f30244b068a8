#include <inttypes.h>

#include "api/http/handlers.h"
#include "api/http/page.h"
#include "sql/vms.h"

#define NAME_LENGTH_LIMIT 1000

static const Field list_fields[] = {
    PAGE_FIELDS,
    {FIELD(ListQuery, state, FIELD_TEXT), .min = 1},
    {FIELD(ListQuery, vm, FIELD_TEXT), .min = 1},
    {FIELD(ListQuery, kept_disks, FIELD_BOOL)},
    {0},
};

static const Field move_fields[] = {
    {FIELD(VmRequest, vm, FIELD_TEXT), .required = true, .min = 1, .max = NAME_LENGTH_LIMIT},
    {FIELD(VmRequest, to, FIELD_TEXT), .required = true, .min = 1, .max = NAME_LENGTH_LIMIT},
    {0},
};

bool get_migrations(Request *request, GError **error)
{
    g_auto(ListQuery) query = {.limit = PAGE_DEFAULT};
    HistoryPage page = {0};
    json_auto_t *vm = NULL;
    if (!request_query(request, list_fields, &query, error) ||
        !list_query_states(&query, migration_state_names, &page.states, error) ||
        !list_query_below_id(&query, &page.below_id, error) ||
        (query.vm && !(vm = vms_find(request->database, query.vm, error)))) {
        return false;
    }
    page.limit = query.limit;
    page.vm_uuid = text_in(vm, "uuid");
    page.keeps_disks = query.kept_disks;
    json_t *migrations = migrations_list(request->database, &page, error);
    return migrations && reply_overfull_page(request, "migrations", migrations, query.limit);
}

static json_t *start_move(const Request *request, const VmRequest *asked, GError **error)
{
    json_auto_t *vm = vms_find(request->database, asked->vm, error);
    VmRequest move = {REQUEST_MIGRATE, .vm = text_in(vm, "uuid"), .to = asked->to};
    return vm ? request_core(request, &move, error) : NULL;
}

bool post_migration(Request *request, GError **error)
{
    VmRequest asked = {0};
    json_t *migration = request_body(request, move_fields, &asked, error)
                            ? start_move(request, &asked, error)
                            : NULL;
    codec_clear(move_fields, &asked);
    if (!migration) {
        return false;
    }
    int64_t id = json_integer_value(json_object_get(migration, "id"));
    g_autofree char *location = g_strdup_printf("/v1/migrations/%" PRId64, id);
    reply_json(request, MHD_HTTP_ACCEPTED, migration);
    reply_header(request, MHD_HTTP_HEADER_LOCATION, location);
    return true;
}

bool get_migration(Request *request, GError **error)
{
    json_t *migration = request_no_query(request, error)
                            ? migrations_read(request->database, request->id, error)
                            : NULL;
    return migration && reply_json(request, MHD_HTTP_OK, migration);
}

bool delete_migration(Request *request, GError **error)
{
    bool was_open;
    return request_core_by_id(request, REQUEST_ABORT, &was_open, error) &&
           get_migration(request, error);
}

bool purge_migration(Request *request, GError **error)
{
    bool held;
    json_auto_t *migration = request_core_by_id(request, REQUEST_PURGE, &held, error)
                                 ? migrations_read(request->database, request->id, error)
                                 : NULL;
    if (migration && !held) {
        return fail(error, ERROR_CONFLICT,
                    "migration %" PRId64 " keeps no disk on a host of this fleet", request->id);
    }
    return migration && reply_json(request, MHD_HTTP_ACCEPTED, g_steal_pointer(&migration));
}
