#include "api/http/handlers.h"
#include "sql/overrides.h"

static bool reply_policy(Request *request, const Overrides *overrides)
{
    return reply_json(request, MHD_HTTP_OK,
                      json_pack("{so sO sb sO? ss}", "policy",
                                carbon_policy_to_json(overrides->policy, request->fleet),
                                "overrides", overrides->changes, "in_force", overrides->in_force,
                                "status", overrides->status, "currency", request->fleet->currency));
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
    gint64 deadline_us = g_get_monotonic_time() + LEADER_PATIENCE_US;
    do {
        if (!overrides_read(request->database, request->fleet, overrides, error)) {
            return false;
        }
    } while (!overrides->in_force && database_await_notice(request->database, deadline_us, NULL));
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
