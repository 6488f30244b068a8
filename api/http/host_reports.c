/* POST /v1/hosts/{name}/reports: checked, then committed with whatever else is waiting. */
#include "sql/reports.h"

#include <string.h>

#include "api/http/handlers.h"
#include "datacenter/libvirt/task_uuid.h"

/* Returns the host's name as the fleet has it. */
static const char *check_report(const Request *request, GError **error)
{
    int host = fleet_find_host(request->fleet, request->name);
    if (host == NO_INDEX) {
        fail(error, ERROR_NOT_FOUND, "no host is named \"%s\"", request->name);
        return NULL;
    }
    DriverKind driver = fleet_pool_of(request->fleet, host)->driver;
    if (driver != DRIVER_LIBVIRT) {
        fail(error, ERROR_CONFLICT, "%s is %s, so it takes no readings", request->name,
             driver == DRIVER_SLURM ? "Slurm's" : "simulated");
        return NULL;
    }
    json_auto_t *json = request_no_query(request, error) ? request_json(request, error) : NULL;
    g_autoptr(HostReport) report = json ? host_report_from_json(json, error) : NULL;
    return report ? request->fleet->hosts[host].name : NULL;
}

bool commit_reports(Request *const *requests, size_t count, GError **error)
{
    g_autofree Delivery *deliveries = g_new(Delivery, count);
    g_autofree Request **senders = g_new(Request *, count);
    size_t valid = 0;
    Time received = wall_clock();
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) refusal = NULL;
        const char *host = check_report(requests[i], &refusal);
        if (host) {
            /* This skips a byte order mark. */
            const char *body = strchr(requests[i]->body->str, '{');
            senders[valid] = requests[i];
            deliveries[valid++] = (Delivery){host, body, host_orders_new()};
        } else {
            reply_error(requests[i], refusal);
        }
    }
    bool committed =
        reports_deliver(requests[0]->database, deliveries, valid, received, task_uuid, error);
    for (size_t i = 0; i < valid; i++) {
        if (committed) {
            reply_json(senders[i], MHD_HTTP_OK, host_orders_to_json(deliveries[i].orders));
        }
        host_orders_free(deliveries[i].orders);
    }
    return committed;
}
