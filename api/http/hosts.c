#include "sql/hosts.h"

#include "api/http/documents.h"
#include "api/http/handlers.h"
#include "api/http/page.h"
#include "sql/reports.h"

static const Field list_fields[] = {PAGE_FIELDS, {0}};

typedef struct {
    bool drained;
    bool fenced;
} HostPatch;

static const Field patch_fields[] = {
    {FIELD(HostPatch, drained, FIELD_BOOL)},
    {FIELD(HostPatch, fenced, FIELD_BOOL)},
    {0},
};

static json_t *host_to_json(const Fleet *fleet, const Host *host, const HostStatus *status)
{
    const Pool *pool = &fleet->pools[host->pool];
    json_t *json = json_object();
    put(json, "name", json_string(host->name));
    put(json, "site", json_string(fleet->sites[pool->site].name));
    put(json, "model", json_string(pool->model->name));
    put(json, "driver", json_string(driver_names[pool->driver]));
    put(json, "up", json_boolean(status->up));
    put(json, "known", json_boolean(pool->driver == DRIVER_SIMULATED)); /* until it has a record */
    put(json, "since", time_to_json(status->since));
    put(json, "message", json_string(status->message));
    put(json, "cores", json_integer(pool->model->cores));
    put(json, "busy_cores", json_integer(status->busy_cores));
    put(json, "memory_gib", number_to_json(pool->model->memory_gib));
    return json;
}

/* So many of the fleet's hosts from `first` on. */
static json_t *read_hosts(const Request *request, int first, int count, GError **error)
{
    const Fleet *fleet = request->fleet;
    g_autoptr(GArray) statuses =
        hosts_read(request->database, fleet, count == 1 ? &fleet->hosts[first] : NULL, error);
    json_auto_t *tenancies =
        statuses ? hosts_read_tenancies(request->database, &fleet->hosts[first], count, error)
                 : NULL;
    json_auto_t *meters =
        tenancies ? reports_describe(request->database, &fleet->hosts[first], count, error) : NULL;
    json_t *hosts = meters ? json_array() : NULL;
    for (int i = 0; hosts && i < count; i++) {
        json_t *host = host_to_json(fleet, &fleet->hosts[first + i],
                                    &g_array_index(statuses, HostStatus, first + i));
        json_object_update(host, json_array_get(tenancies, i));
        json_object_set(host, "metering", json_array_get(meters, i));
        json_array_append_new(hosts, host);
    }
    return hosts;
}

bool get_hosts(Request *request, GError **error)
{
    g_auto(ListQuery) query = {.limit = PAGE_LIMIT};
    if (!request_query(request, list_fields, &query, error)) {
        return false;
    }
    int first = 0;
    if (query.cursor && *query.cursor) {
        int last = fleet_find_host(request->fleet, query.cursor);
        if (last == NO_INDEX) {
            return refuse_cursor(error);
        }
        first = last + 1;
    }
    int left = request->fleet->host_count - first;
    json_t *hosts = read_hosts(request, first, MIN(left, query.limit), error);
    return hosts && reply_page(request, "hosts", hosts, left > query.limit);
}

static bool find_host(const Request *request, int *host, GError **error)
{
    *host = fleet_find_host(request->fleet, request->name);
    return *host != NO_INDEX ||
           fail(error, ERROR_NOT_FOUND, "no host is named \"%s\"", request->name);
}

bool get_host(Request *request, GError **error)
{
    int host;
    json_auto_t *hosts = request_no_query(request, error) && find_host(request, &host, error)
                             ? read_hosts(request, host, 1, error)
                             : NULL;
    return hosts && reply_json(request, MHD_HTTP_OK, json_incref(json_array_get(hosts, 0)));
}

static bool read_patch(const Request *request, VmRequestKind *kind, GError **error)
{
    json_auto_t *json = request_no_query(request, error) ? request_json(request, error) : NULL;
    HostPatch patch = {0};
    if (!json || !codec_decode(patch_fields, json, "", &patch, error)) {
        return false;
    }
    VmRequestKind draining = patch.drained ? REQUEST_DRAIN : REQUEST_UNDRAIN;
    *kind = patch.fenced ? REQUEST_FENCE : draining;
    return patch.fenced != json_is_boolean(json_object_get(json, "drained")) ||
           fail_field(error, "", "drained", "give either this or fenced: true");
}

bool patch_host(Request *request, GError **error)
{
    VmRequest change = {0};
    int host;
    if (!read_patch(request, &change.kind, error) || !find_host(request, &host, error)) {
        return false;
    }
    change.host = request->fleet->hosts[host].name;
    json_auto_t *record = request_core(request, &change, error);
    return record && get_host(request, error);
}
