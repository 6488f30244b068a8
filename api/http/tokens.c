#include "sql/tokens.h"

#include <string.h>

#include "api/http/handlers.h"
#include "api/http/page.h"

#define PROJECT_LIMIT 100
#define DEFAULT_LIFE_S YEAR_S

static const Field token_fields[] = {
    {FIELD(Caller, name, FIELD_TEXT), .required = true, .min = 1, .max = 200},
    {FIELD(Caller, role, FIELD_CHOICE), .required = true, .choices = role_names},
    {FIELD(Caller, projects, FIELD_TEXTS), .min = 1, .max = PROJECT_LIMIT},
    {FIELD(Caller, host, FIELD_NAME)},
    {FIELD(Caller, expires, FIELD_TIME)},
    {0},
};

static bool check_projects(const Caller *wanted, GError **error)
{
    if (wanted->projects && wanted->role != ROLE_VIEWER && wanted->role != ROLE_SUBMITTER) {
        return fail_field(error, "", "projects", "can limit only a viewer or a submitter");
    }
    for (char **project = wanted->projects; project && *project; project++) {
        if (!name_is_valid(*project)) {
            return fail_field(error, "", "projects", "\"%s\" cannot be a project's name", *project);
        }
    }
    return true;
}

static bool check_host(const Caller *wanted, const Fleet *fleet, GError **error)
{
    if ((wanted->role == ROLE_AGENT) != (wanted->host != NULL)) {
        return fail_field(error, "", "host", "is required for an agent, and for no other role");
    }
    return !wanted->host || fleet_find_host(fleet, wanted->host) != NO_INDEX ||
           fail_field(error, "", "host", "no host is named \"%s\"", wanted->host);
}

bool post_token(Request *request, GError **error)
{
    Time now = wall_clock();
    g_autoptr(Caller) wanted = caller_new();
    wanted->expires = now + DEFAULT_LIFE_S;
    if (!request_body(request, token_fields, wanted, error) || !check_projects(wanted, error) ||
        !check_host(wanted, request->fleet, error)) {
        return false;
    }
    if (wanted->expires <= now) {
        return fail_field(error, "", "expires", "is in the past");
    }
    json_t *token = auth_issue(request->auth, request->database, wanted, error);
    return token && reply_json(request, MHD_HTTP_CREATED, token);
}

bool get_tokens(Request *request, GError **error)
{
    static const Field list_fields[] = {PAGE_FIELDS, {0}};
    g_auto(ListQuery) query = {.limit = PAGE_LIMIT};
    int64_t below_id;
    if (!request_query(request, list_fields, &query, error) ||
        !list_query_below_id(&query, &below_id, error)) {
        return false;
    }
    json_t *tokens = tokens_list(request->database, below_id, query.limit + 1, error);
    return tokens && reply_overfull_page(request, "tokens", tokens, query.limit);
}

bool delete_token(Request *request, GError **error)
{
    json_t *token = request_no_query(request, error)
                        ? auth_revoke(request->auth, request->database, request->id, error)
                        : NULL;
    return token && reply_json(request, MHD_HTTP_OK, token);
}

bool get_caller(Request *request, GError **error)
{
    return request_no_query(request, error) &&
           reply_json(request, MHD_HTTP_OK, codec_encode(token_fields, request->caller));
}
