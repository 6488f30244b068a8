#include "api/http/access.h"

#include <string.h>

#include "sql/job_owners.h"

static bool check_token(Request *request)
{
    const Caller *caller = request->caller;
    g_autofree char *problem = NULL;
    if (!caller) {
        problem = g_strdup("the bearer token is missing or unknown; the controller keeps one in "
                           "admin.token in its state directory");
    } else if (caller->revoked) {
        problem = g_strdup("the token has been revoked");
    } else if (caller->expires <= wall_clock()) {
        problem = g_strconcat("the token expired at ", time_format(caller->expires).text, NULL);
    } else {
        return true;
    }
    reply_problem(request, MHD_HTTP_UNAUTHORIZED, MHD_HTTP_HEADER_AUTHORIZATION, problem);
    reply_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    return false;
}

static bool check_rights(const Request *request, GError **error)
{
    const Caller *caller = request->caller;
    const Route *route = &request->route;
    if (!caller_has_role(caller, route->role)) {
        return fail(error, ERROR_FORBIDDEN, "this needs the role %s, and the token's role is %s",
                    role_names[route->role], role_names[caller->role]);
    }
    if (caller->host && g_strcmp0(caller->host, request->name) != 0) {
        return fail(error, ERROR_FORBIDDEN, "this token speaks only for host %s", caller->host);
    }
    return !caller->projects || route->scope != SCOPE_FLEET ||
           fail(error, ERROR_FORBIDDEN,
                "this concerns the whole fleet, and the token is held to some projects");
}

bool access_admit(Request *request)
{
    if (request->route.is_public) {
        return true;
    }
    request->caller =
        auth_identify(request->auth, request_header(request, MHD_HTTP_HEADER_AUTHORIZATION));
    g_autoptr(GError) error = NULL;
    if (check_token(request) && !check_rights(request, &error)) {
        reply_error(request, error);
    }
    return !request->response;
}

bool access_check_stored(const Request *request, GError **error)
{
    return request->route.scope != SCOPE_JOB ||
           job_owners_check(request->database, request->id, request->caller, error);
}
