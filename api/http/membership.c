/* Hosts join and leave through the leader, which alone knows that no work is on its way to one. */
#include "controller/world/membership.h"
#include "api/http/handlers.h"

static bool ask(Request *request, const char *verb, json_t *subject, GError **error)
{
    json_auto_t *change = json_pack("{sO}", verb, subject);
    json_auto_t *answer =
        calls_make(request->database, CALL_FLEET, change, request->leader_deadline_us, error);
    return answer && request_refresh(request, error);
}

bool post_host(Request *request, GError **error)
{
    json_auto_t *host = request_no_query(request, error) ? request_json(request, error) : NULL;
    if (!host || !membership_check_host(request->fleet, host, error) ||
        !ask(request, "join", host, error)) {
        return false;
    }
    request->name = g_strdup(text_in(host, "name"));
    if (!get_host(request, error)) {
        return false;
    }
    g_autofree char *location = g_strconcat("/v1/hosts/", request->name, NULL);
    request->status = MHD_HTTP_CREATED;
    reply_header(request, MHD_HTTP_HEADER_LOCATION, location);
    return true;
}

bool delete_host(Request *request, GError **error)
{
    json_auto_t *name = json_string(request->name);
    return request_no_query(request, error) && ask(request, "leave", name, error) &&
           reply_json(request, MHD_HTTP_OK, json_pack("{sO sb}", "name", name, "left", true));
}
