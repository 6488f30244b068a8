#include "api/dashboard/files.h"
#include "api/http/handlers.h"

#define CONTENT_POLICY                                                                             \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'"

bool get_asset(Request *request, GError **error)
{
    const char *name = request->name ? request->name : "index.html";
    g_autoptr(GBytes) file = dashboard_file(name);
    if (!file) {
        return fail(error, ERROR_NOT_FOUND, "the dashboard has no such file");
    }
    reply_constant(request, dashboard_file_type(name), file);
    reply_header(request, MHD_HTTP_HEADER_CONTENT_SECURITY_POLICY, CONTENT_POLICY);
    reply_header(request, "Referrer-Policy", "no-referrer");
    return true;
}
