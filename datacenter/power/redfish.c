#include "datacenter/power/redfish.h"

#include <curl/curl.h>
#include <jansson.h>
#include <string.h>

#define REQUEST_TIMEOUT_S 20L
#define REPLY_LIMIT_BYTES (1024 * 1024)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define HTTP_REDIRECTION 300
#define HTTP_CONFLICT 409
#define HTTP_SERVER_ERROR 500

typedef struct curl_slist Headers;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Headers, curl_slist_free_all)

static char *read_credentials(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) problem = NULL;
    if (!g_file_get_contents(path, &text, NULL, &problem)) {
        fail(error, ERROR_INPUT, "%s", problem->message);
        return NULL;
    }
    char *line = text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    size_t length = strcspn(line, "\r\n");
    if (!memchr(line, ':', length) || *g_strchug(line + length + (line[length] != '\0'))) {
        fail(error, ERROR_INPUT, "%s must hold one line, USER:PASSWORD", path);
        return NULL;
    }
    return g_strndup(line, length);
}

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    GString *reply = context;
    g_string_append_len(reply, bytes, (gssize)(size * count));
    return reply->len <= REPLY_LIMIT_BYTES ? size * count : 0;
}

static bool perform(CURL *curl, GError **error)
{
    CURLcode code = curl_easy_perform(curl);
    if (code != CURLE_OK) {
        bool lasting = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
        return fail(error, lasting ? ERROR_FAILED : ERROR_UNAVAILABLE, "cannot reach its BMC: %s",
                    curl_easy_strerror(code));
    }
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    /* A wrong password is not tried again, since BMCs lock accounts. */
    bool passing = status >= HTTP_SERVER_ERROR || status == HTTP_CONFLICT;
    return status < HTTP_REDIRECTION || fail(error, passing ? ERROR_UNAVAILABLE : ERROR_FAILED,
                                             "its BMC answered with HTTP status %ld", status);
}

/* A GET of the system, or a POST to `path`. That is only ever a path, so that no reply can send the
 * credentials to another machine. */
static GString *request(const Redfish *redfish, const char *path, const char *body, GError **error)
{
    g_autoptr(CURLU) url = curl_url();
    if (g_ascii_strncasecmp(redfish->url, "https://", strlen("https://")) != 0 ||
        curl_url_set(url, CURLUPART_URL, redfish->url, 0) != CURLUE_OK ||
        (path && curl_url_set(url, CURLUPART_PATH, path, 0) != CURLUE_OK)) {
        fail(error, ERROR_INPUT, "its redfish_url must be an https URL, to protect the password");
        return NULL;
    }
    g_autofree char *credentials = read_credentials(redfish->credentials_path, error);
    if (!credentials) {
        return NULL;
    }
    g_autoptr(GString) reply = g_string_new(NULL);
    g_autoptr(Headers) headers = curl_slist_append(NULL, "Content-Type: application/json");
    g_autoptr(CURL) curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_CURLU, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USERPWD, credentials);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, REQUEST_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
    if (redfish->ca_path) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, redfish->ca_path);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (body) {
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    }
    return perform(curl, error) ? g_steal_pointer(&reply) : NULL;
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
