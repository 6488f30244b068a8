#include "datacenter/power/redfish.h"

#include <jansson.h>
#include <string.h>

#include "datacenter/web/web.h"

#define REQUEST_TIMEOUT_S 20L
#define REPLY_LIMIT_BYTES (1024UL * 1024)
#define HTTP_CONFLICT 409
#define HTTP_SERVER_ERROR 500

static bool check_reply(const WebReply *reply, GError **error)
{
    if (!reply) {
        g_prefix_error(error, "cannot reach its BMC: ");
        return false;
    }
    /* A wrong password is not tried again, since BMCs lock accounts. */
    bool passing = reply->status >= HTTP_SERVER_ERROR || reply->status == HTTP_CONFLICT;
    return web_succeeded(reply) || fail(error, passing ? ERROR_UNAVAILABLE : ERROR_FAILED,
                                        "its BMC answered with HTTP status %ld", reply->status);
}

/* A GET of the system, or a POST to `path`. That is only ever a path, so that no reply can send the
 * credentials to another machine. */
static GString *request(const Redfish *redfish, const char *path, const char *body, GError **error)
{
    if (g_ascii_strncasecmp(redfish->url, "https://", strlen("https://")) != 0) {
        fail(error, ERROR_INPUT, "its redfish_url must be an https URL, to protect the password");
        return NULL;
    }
    g_autofree char *login = web_read_secret(redfish->credentials_path, true, error);
    if (!login) {
        return NULL;
    }
    g_autoptr(Web) web = web_new(&(WebSettings){.ca_file = redfish->ca_path,
                                                .timeout_s = REQUEST_TIMEOUT_S,
                                                .limit_bytes = REPLY_LIMIT_BYTES});
    const WebReply *reply =
        web_fetch(web, &(WebRequest){redfish->url, path, .json = body, .login = login}, error);
    return check_reply(reply, error) ? g_string_new(reply->body->str) : NULL;
}

/* `state` lasts as long as the result. */
static json_t *get_system(const Redfish *redfish, const char **state, GError **error)
{
    g_autoptr(GString) reply = request(redfish, NULL, NULL, error);
    if (!reply) {
        return NULL;
    }
    json_auto_t *system = json_loadb(reply->str, reply->len, 0, NULL);
    *state = json_string_value(json_object_get(system, "PowerState"));
    if (!*state) {
        fail(error, ERROR_FAILED, "its redfish_url shows no PowerState; it must name one system");
        return NULL;
    }
    return json_incref(system);
}

char *redfish_power_state(const Redfish *redfish, GError **error)
{
    const char *state = NULL;
    json_auto_t *system = get_system(redfish, &state, error);
    return system ? g_strdup(state) : NULL;
}

bool redfish_set_power(const Redfish *redfish, bool on, GError **error)
{
    const char *state = NULL;
    json_auto_t *system = get_system(redfish, &state, error);
    if (!system || g_str_has_suffix(state, on ? "On" : "Off")) {
        return system != NULL;
    }
    if (g_str_has_prefix(state, "Powering")) {
        return fail(error, ERROR_UNAVAILABLE, "its power is still changing");
    }
    const char *target = NULL;
    if (json_unpack(system, "{s{s{ss}}}", "Actions", "#ComputerSystem.Reset", "target", &target) ||
        *target != '/') {
        return fail(error, ERROR_FAILED, "its BMC gives no path for ComputerSystem.Reset");
    }
    const char *body = on ? "{\"ResetType\": \"On\"}" : "{\"ResetType\": \"GracefulShutdown\"}";
    g_autoptr(GString) reply = request(redfish, target, body, error);
    return reply != NULL;
}
