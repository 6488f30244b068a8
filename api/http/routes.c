#include "api/http/routes.h"

#include <string.h>

#include "api/http/handlers.h"

#define ID_PLACEHOLDER "{id}"
#define ID_DIGIT_LIMIT 18

static const Route routes[] = {
    {"POST", "/v1/jobs", LANE_SUBMIT, .prepare = prepare_job, .handle = post_job},
    {"GET", "/v1/jobs", LANE_QUICK, .handle = get_jobs},
    {"GET", "/v1/jobs/{id}", LANE_QUICK, .handle = get_job},
    {"DELETE", "/v1/jobs/{id}", LANE_QUICK, .handle = delete_job},
    {"GET", "/v1/jobs/{id}/logs", LANE_SLOW, .handle = get_logs},
    {"GET", "/v1/jobs/{id}/explanation", LANE_QUICK, .handle = get_explanation},
    {"GET", "/v1/sites", LANE_SLOW, .handle = get_sites},
    {"GET", "/v1/hosts", LANE_SLOW, .handle = get_hosts},
    {"GET", "/v1/dashboard/carbon", LANE_SLOW, .handle = get_carbon},
    {"GET", "/v1/dashboard/profit", LANE_SLOW, .handle = get_profit},
    {"GET", "/v1/policy", LANE_QUICK, .handle = get_policy},
    {"PATCH", "/v1/policy", LANE_ASK, .handle = patch_policy},
    {"GET", "/healthz", LANE_QUICK, .is_public = true, .handle = get_health},
    {"GET", "/openapi.json", .is_public = true, .prepare = get_openapi},
};

static bool path_matches(const char *pattern, const char *path, int64_t *id)
{
    const char *placeholder = strstr(pattern, ID_PLACEHOLDER);
    if (!placeholder) {
        return strcmp(pattern, path) == 0;
    }
    size_t prefix = placeholder - pattern;
    if (strncmp(pattern, path, prefix) != 0) {
        return false;
    }
    size_t digits = strspn(path + prefix, G_CSET_DIGITS);
    *id = g_ascii_strtoll(path + prefix, NULL, 10);
    return digits > 0 && digits <= ID_DIGIT_LIMIT &&
           strcmp(placeholder + strlen(ID_PLACEHOLDER), path + prefix + digits) == 0;
}

bool routes_resolve(Request *request, const char *method, const char *path)
{
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (const Route *route = routes; route < routes + G_N_ELEMENTS(routes); route++) {
        if (!path_matches(route->path, path, &request->id)) {
            continue;
        }
        if (strcmp(route->method, wanted) == 0) {
            request->route = *route;
            return true;
        }
        g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", route->method);
    }
    if (allowed->len == 0) {
        reply_problem(request, MHD_HTTP_NOT_FOUND, NULL,
                      "there is nothing at this path; /openapi.json lists what there is");
    } else {
        g_autofree char *detail = g_strconcat("this path takes only ", allowed->str, NULL);
        reply_problem(request, MHD_HTTP_METHOD_NOT_ALLOWED, NULL, detail);
        reply_header(request, MHD_HTTP_HEADER_ALLOW, allowed->str);
    }
    return false;
}
