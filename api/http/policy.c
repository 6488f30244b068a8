#include "api/http/documents.h"
#include "api/http/handlers.h"
#include "sql/overrides.h"

static bool reply_policy(Request *request, const Overrides *overrides)
{
    const Fleet *fleet = request->fleet;
    json_t *json = json_object();
    put(json, "policy", carbon_policy_to_json(overrides->policy, fleet));
    put(json, "overrides", json_incref(overrides->changes));
    put(json, "in_force", json_boolean(overrides->in_force));
    put(json, "status", json_incref(overrides->status));
    put(json, "currency", json_string(fleet->currency));
    put(json, "synthetic", json_boolean(fleet_is_synthetic(fleet)));
    return reply_json(request, MHD_HTTP_OK, json);
}

bool get_policy(Request *request, GError **error)
{
    g_auto(Overrides) overrides = {0};
    return request_no_query(request, error) &&
           overrides_read(request->database, request->fleet, &overrides, error) &&
           reply_policy(request, &overrides);
}

/* The change is stored whether or not a leader takes it up in time; the reply says which. */
static bool await_in_force(const Request *request, Overrides *overrides, GError **error)
{
    do {
        if (!overrides_read(request->database, request->fleet, overrides, error)) {
            return false;
        }
    } while (!overrides->in_force &&
             database_await_notice(request->database, request->leader_deadline_us));
    return true;
}

bool patch_policy(Request *request, GError **error)
{
    Database *database = request->database;
    json_auto_t *patch = request_no_query(request, error) ? request_json(request, error) : NULL;
    g_auto(Overrides) overrides = {0};
    bool patched = patch && database_listen(database, NOTICE_ANSWER, error) &&
                   overrides_patch(database, request->fleet, patch, error) &&
                   await_in_force(request, &overrides, error);
    database_listen(database, 0, NULL);
    return patched && reply_policy(request, &overrides);
}
