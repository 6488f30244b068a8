#include "api/http/routes.h"

#include <string.h>

#include "api/http/data.h"
#include "api/http/feeds.h"
#include "api/http/handlers.h"
#include "api/http/workflows.h"

#define NO_MATCH SIZE_MAX
#define NAME_PLACEHOLDER "{name}"
#define ID_DIGIT_LIMIT 18
#define EMISSIONS LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .is_emissions = true

const Route routes[] = {
    {"POST", "/v1/jobs", LANE_SUBMIT, ROLE_SUBMITTER, SCOPE_CALLER, .prepare = prepare_job,
     .handle = post_job},
    {"GET", "/v1/jobs", LANE_QUICK, ROLE_VIEWER, SCOPE_CALLER, .handle = get_jobs},
    {"GET", "/v1/jobs/{id}", LANE_QUICK, ROLE_VIEWER, SCOPE_JOB, .handle = get_job},
    {"DELETE", "/v1/jobs/{id}", LANE_QUICK, ROLE_SUBMITTER, SCOPE_JOB, .handle = delete_job},
    {"GET", "/v1/jobs/{id}/logs", LANE_SLOW, ROLE_VIEWER, SCOPE_JOB, .handle = get_logs},
    {"GET", "/v1/jobs/{id}/explanation", LANE_QUICK, ROLE_VIEWER, SCOPE_JOB,
     .handle = get_explanation},
    {"GET", "/v1/jobs/{id}/outputs", LANE_SLOW, ROLE_VIEWER, SCOPE_JOB, .handle = get_outputs},
    {"DELETE", "/v1/jobs/{id}/outputs", LANE_SLOW, ROLE_SUBMITTER, SCOPE_JOB,
     .handle = delete_output},
    {"GET", "/v1/uploads", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_uploads},
    {"PUT", "/v1/uploads/{name}", LANE_SLOW, ROLE_SUBMITTER, SCOPE_CALLER,
     .body_limit_bytes = API_FILE_LIMIT_BYTES, .handle = put_upload},
    {"GET", "/v1/uploads/{name}", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_upload},
    {"DELETE", "/v1/uploads/{name}", LANE_SLOW, ROLE_SUBMITTER, SCOPE_CALLER,
     .handle = delete_upload},
    {"GET", "/v1/stores", LANE_QUICK, ROLE_VIEWER, SCOPE_CALLER, .handle = get_stores},
    {"GET", "/v1/links", LANE_QUICK, ROLE_VIEWER, SCOPE_CALLER, .handle = get_links},
    {"POST", "/v1/workflows", LANE_SLOW, ROLE_SUBMITTER, SCOPE_CALLER,
     .body_limit_bytes = WORKFLOW_BODY_LIMIT_BYTES, .handle = post_workflow},
    {"GET", "/v1/workflows", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_workflows},
    {"GET", "/v1/workflows/{id}", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_workflow},
    {"DELETE", "/v1/workflows/{id}", LANE_SLOW, ROLE_SUBMITTER, SCOPE_CALLER,
     .handle = delete_workflow},
    {"GET", "/v1/sites", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_sites},
    {"POST", "/v1/hosts/{name}/reports", LANE_REPORT, ROLE_AGENT,
     .body_limit_bytes = REPORT_LIMIT_BYTES},
    {"GET", "/v1/server-models", LANE_QUICK, ROLE_VIEWER, .handle = get_server_models},
    {"GET", "/v1/sites/{name}/series", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_series},
    {"PUT", "/v1/sites/{name}/series", LANE_SLOW, ROLE_OPERATOR,
     .body_limit_bytes = SERIES_BODY_LIMIT_BYTES, .handle = put_series},
    {"GET", "/v1/sites/{name}/points", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_points},
    {"GET", "/v1/feeds", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_feeds},
    {"POST", "/v1/hosts", LANE_ASK, ROLE_ADMIN, .handle = post_host},
    {"GET", "/v1/hosts", LANE_SLOW, ROLE_VIEWER, .handle = get_hosts},
    {"GET", "/v1/hosts/{name}", LANE_SLOW, ROLE_VIEWER, .handle = get_host},
    {"DELETE", "/v1/hosts/{name}", LANE_ASK, ROLE_ADMIN, .handle = delete_host},
    {"PATCH", "/v1/hosts/{name}", LANE_ASK, ROLE_OPERATOR, .handle = patch_host},
    {"GET", "/v1/vms", LANE_SLOW, ROLE_VIEWER, .handle = get_vms},
    {"GET", "/v1/vms/{name}", LANE_QUICK, ROLE_VIEWER, .handle = get_vm},
    {"PATCH", "/v1/vms/{name}", LANE_ASK, ROLE_OPERATOR, .handle = patch_vm},
    {"POST", "/v1/migrations", LANE_ASK, ROLE_OPERATOR, .handle = post_migration},
    {"GET", "/v1/migrations", LANE_QUICK, ROLE_VIEWER, .handle = get_migrations},
    {"GET", "/v1/migrations/{id}", LANE_QUICK, ROLE_VIEWER, .handle = get_migration},
    {"DELETE", "/v1/migrations/{id}", LANE_ASK, ROLE_OPERATOR, .handle = delete_migration},
    {"POST", "/v1/migrations/{id}/purge", LANE_ASK, ROLE_OPERATOR, .handle = purge_migration},
    {"GET", "/v1/plans", LANE_QUICK, ROLE_VIEWER, .handle = get_plans},
    {"GET", "/v1/plans/{id}", LANE_QUICK, ROLE_VIEWER, .handle = get_plan},
    {"POST", "/v1/plans/{id}/approve", LANE_ASK, ROLE_OPERATOR, .handle = approve_plan},
    {"POST", "/v1/plans/{id}/reject", LANE_ASK, ROLE_OPERATOR, .handle = reject_plan},
    {"GET", "/v1/balancer", LANE_QUICK, ROLE_VIEWER, .handle = get_balancer},
    {"PATCH", "/v1/balancer", LANE_ASK, ROLE_OPERATOR, .handle = patch_balancer},
    {"GET", "/v1/dashboard/carbon", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_carbon},
    {"GET", "/v1/dashboard/profit", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_profit},
    {"GET", "/v1/report", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_report},
    {"GET", "/v1/power", LANE_SLOW, ROLE_VIEWER, .handle = get_power},
    {"GET", "/v1/load", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_load},
    {"GET", "/v1/timeline", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_timeline},
    {"GET", "/v1/projects", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_projects},
    {"GET", "/v1/projects/{name}", LANE_SLOW, ROLE_VIEWER, SCOPE_CALLER, .handle = get_project},
    {"GET", "/v1/reservations", LANE_QUICK, ROLE_VIEWER, SCOPE_CALLER, .handle = get_reservations},
    {"POST", "/v1/reservations", LANE_ASK, ROLE_OPERATOR, .handle = post_reservation},
    {"GET", "/v1/reservations/{name}", LANE_QUICK, ROLE_VIEWER, SCOPE_CALLER,
     .handle = get_reservation},
    {"DELETE", "/v1/reservations/{name}", LANE_ASK, ROLE_OPERATOR, .handle = delete_reservation},
    {"GET", "/v1/policy", LANE_QUICK, ROLE_VIEWER, SCOPE_CALLER, .handle = get_policy},
    {"PATCH", "/v1/policy", LANE_ASK, ROLE_OPERATOR, .handle = patch_policy},
    {"GET", "/v1/caller", LANE_QUICK, ROLE_VIEWER, SCOPE_CALLER, .handle = get_caller},
    {"GET", "/v1/tokens", LANE_SLOW, ROLE_ADMIN, .handle = get_tokens},
    {"POST", "/v1/tokens", LANE_SLOW, ROLE_ADMIN, .handle = post_token},
    {"DELETE", "/v1/tokens/{id}", LANE_QUICK, ROLE_ADMIN, .handle = delete_token},
    {"GET", "/v1/audit", LANE_SLOW, ROLE_ADMIN, .handle = get_audit},
    {"GET", "/v1/status", LANE_SLOW, ROLE_VIEWER, .handle = get_status},
    {"GET", "/metrics", LANE_SLOW, ROLE_VIEWER, .handle = get_metrics},
    {"GET", "/v1/events", LANE_QUICK, ROLE_VIEWER, SCOPE_CALLER, .handle = get_events},
    {"GET", "/emissions/bylocation", EMISSIONS, .handle = get_emissions},
    {"GET", "/emissions/bylocations", EMISSIONS, .handle = get_emissions},
    {"GET", "/emissions/bylocations/best", EMISSIONS, .handle = get_best_emissions},
    {"GET", "/emissions/forecasts/current", EMISSIONS, .handle = get_emissions_forecasts},
    {"POST", "/emissions/forecasts/batch", EMISSIONS, .handle = post_emissions_forecasts},
    {"GET", "/emissions/average-carbon-intensity", EMISSIONS, .handle = get_average_emissions},
    {"POST", "/emissions/average-carbon-intensity/batch", EMISSIONS,
     .handle = post_average_emissions},
    {"GET", "/locations", EMISSIONS, .handle = get_locations},
    {"GET", "/healthz", LANE_QUICK, .is_public = true, .handle = get_health},
    {"GET", "/openapi.json", .is_public = true, .prepare = get_openapi},
    {"GET", "/", .is_public = true, .prepare = get_asset},
    {"GET", "/assets/{name}", .is_public = true, .prepare = get_asset},
    {0},
};

/* How many characters of the path the pattern's placeholder stands for, or NO_MATCH. */
static size_t match(const char *pattern, const char *path)
{
    const char *placeholder = strchr(pattern, '{');
    if (!placeholder) {
        return strcmp(pattern, path) == 0 ? 0 : NO_MATCH;
    }
    const char *suffix = strchr(placeholder, '}') + 1;
    size_t prefix = placeholder - pattern;
    if (strncmp(pattern, path, prefix) != 0 || strlen(path) <= prefix + strlen(suffix) ||
        !g_str_has_suffix(path, suffix)) {
        return NO_MATCH;
    }
    size_t length = strlen(path) - prefix - strlen(suffix);
    bool is_id = length <= ID_DIGIT_LIMIT && strspn(path + prefix, G_CSET_DIGITS) >= length;
    return is_id || g_str_has_prefix(placeholder, NAME_PLACEHOLDER) ? length : NO_MATCH;
}

/* A name may hold any character, so of several routes the one with the most fixed text is meant. */
static const Route *find_route(const char *method, const char *path, size_t *length)
{
    const Route *found = NULL;
    *length = NO_MATCH;
    for (const Route *route = routes; route->method && *length > 0; route++) {
        size_t open = strcmp(route->method, method) == 0 ? match(route->path, path) : NO_MATCH;
        if (open < *length) {
            found = route;
            *length = open;
        }
    }
    return found;
}

static void refuse(Request *request, const char *path)
{
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (const Route *route = routes; route->method; route++) {
        if (match(route->path, path) != NO_MATCH && !strstr(allowed->str, route->method)) {
            g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", route->method);
        }
    }
    if (allowed->len == 0) {
        reply_problem(request, MHD_HTTP_NOT_FOUND, NULL,
                      "there is nothing at this path; /openapi.json lists what there is");
    } else {
        g_autofree char *detail = g_strconcat("this path takes only ", allowed->str, NULL);
        reply_problem(request, MHD_HTTP_METHOD_NOT_ALLOWED, NULL, detail);
        reply_header(request, MHD_HTTP_HEADER_ALLOW, allowed->str);
    }
}

bool routes_resolve(Request *request, const char *method)
{
    const char *path = request->path ? request->path : "";
    size_t length;
    const Route *route = find_route(strcmp(method, "HEAD") == 0 ? "GET" : method, path, &length);
    if (!route) {
        refuse(request, path);
        return false;
    }
    request->route = *route;
    size_t prefix = strcspn(route->path, "{");
    if (g_str_has_prefix(route->path + prefix, NAME_PLACEHOLDER)) {
        request->name = g_strndup(path + prefix, length);
    } else if (length > 0) {
        request->id = g_ascii_strtoll(path + prefix, NULL, 10);
    }
    return true;
}
