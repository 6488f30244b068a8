#include "api/cli/client.h"

#include <inttypes.h>
#include <microhttpd.h>

#include "api/http/listener.h"
#include "api/http/page.h"
#include "datacenter/web/web.h"
#include "models/codec.h"

#define REPLY_LIMIT_BYTES (2UL << 30)
#define PATIENCE_US (5 * G_TIME_SPAN_MINUTE)
#define POLL_INTERVAL_US (200 * G_TIME_SPAN_MILLISECOND)
#define RETRY_INTERVAL_US (500 * G_TIME_SPAN_MILLISECOND)

struct Client {
    Web *web;
    char *url;
    char *token;
    bool patient;
};

static bool fits_header(const char *text)
{
    for (const char *next = text; *next; next++) {
        if (!g_ascii_isprint(*next)) {
            return false;
        }
    }
    return *text;
}

Client *client_new(GError **error)
{
    const char *url = g_getenv("SUNWARD_URL");
    const char *token = g_getenv("SUNWARD_TOKEN");
    g_autoptr(Client) client = g_new0(Client, 1);
    client->url = g_strstrip(g_strdup(url && *url ? url : "http://" LISTEN_DEFAULT));
    client->token = g_strstrip(g_strdup(token ? token : ""));
    if (!fits_header(client->token)) {
        fail(error, ERROR_INPUT,
             "set SUNWARD_TOKEN to what admin.token in the controller's state directory holds");
        return NULL;
    }
    if (g_str_has_suffix(client->url, "/")) {
        *strrchr(client->url, '/') = '\0';
    }
    if (!web_check_url(client->url, true, error)) {
        g_prefix_error(error, "SUNWARD_URL: ");
        return NULL;
    }
    const char *ca_file = g_getenv("SUNWARD_CA_FILE");
    client->web = web_new(&(WebSettings){.ca_file = ca_file && *ca_file ? ca_file : NULL,
                                         .limit_bytes = REPLY_LIMIT_BYTES});
    return g_steal_pointer(&client);
}

void client_free(Client *client)
{
    web_free(client->web);
    g_free(client->url);
    g_free(client->token);
    g_free(client);
}

void client_be_patient(Client *client)
{
    client->patient = true;
}

static ErrorCode code_for_status(long status)
{
    switch (status) {
    case MHD_HTTP_BAD_REQUEST:
    case MHD_HTTP_NOT_FOUND:
    case MHD_HTTP_CONTENT_TOO_LARGE:
    case MHD_HTTP_UNPROCESSABLE_CONTENT:
        return ERROR_INPUT;
    case MHD_HTTP_TOO_MANY_REQUESTS:
    case MHD_HTTP_BAD_GATEWAY:
    case MHD_HTTP_SERVICE_UNAVAILABLE:
        return ERROR_UNAVAILABLE;
    default:
        return ERROR_FAILED;
    }
}

static bool check_reply(const Client *client, const WebReply *reply, GError **error)
{
    if (web_succeeded(reply)) {
        return true;
    }
    json_auto_t *problem = json_loadb(reply->body->str, reply->body->len, 0, NULL);
    const char *detail = json_string_value(json_object_get(problem, "detail"));
    ErrorCode code = code_for_status(reply->status);
    return detail ? fail(error, code, "%s", detail)
                  : fail(error, code, "%s answered with status %ld", client->url, reply->status);
}

static GString *fetch_once(Client *client, const ClientRequest *request, GError **error)
{
    g_autofree char *url = g_strconcat(client->url, request->path, NULL);
    g_autofree char *text = json_dumps(request->body, JSON_STYLE | JSON_COMPACT);
    g_autofree char *key = request->idempotency_key
                               ? g_strconcat("Idempotency-Key: ", request->idempotency_key, NULL)
                               : NULL;
    WebRequest sent = {url,
                       .method = request->method,
                       .json = text,
                       .bearer = client->token,
                       .content = request->content,
                       .is_long = request->is_long,
                       .headers = (const char *[]){key, NULL}};
    g_autoptr(GError) cause = NULL;
    const WebReply *reply = web_fetch(client->web, &sent, &cause);
    if (!reply) {
        fail(error, cause->code, "no answer from %s: %s; check SUNWARD_URL%s", client->url,
             cause->message,
             cause->code == ERROR_FAILED ? " and SUNWARD_CA_FILE"
                                         : ", and that sunward serve is running");
    }
    return reply && check_reply(client, reply, error)
               ? g_string_new_len(reply->body->str, (gssize)reply->body->len)
               : NULL;
}

GString *client_fetch(Client *client, const ClientRequest *request, GError **error)
{
    if (request->idempotency_key && !fits_header(request->idempotency_key)) {
        fail(error, ERROR_INPUT, "--idempotency-key: must be printable ASCII, and not empty");
        return NULL;
    }
    gint64 deadline_us = g_get_monotonic_time() + (client->patient ? PATIENCE_US : 0);
    for (;; g_usleep(RETRY_INTERVAL_US)) {
        g_autoptr(GError) cause = NULL;
        GString *body = fetch_once(client, request, &cause);
        if (body) {
            return body;
        }
        if (!g_error_matches(cause, SUNWARD_ERROR, ERROR_UNAVAILABLE) ||
            g_get_monotonic_time() >= deadline_us) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
    }
}

json_t *client_call(Client *client, const ClientRequest *request, GError **error)
{
    g_autoptr(GString) body = client_fetch(client, request, error);
    json_t *json = body ? json_loadb(body->str, body->len, 0, NULL) : NULL;
    if (body && !json) {
        fail(error, ERROR_FAILED, "%s did not answer in JSON; check SUNWARD_URL", client->url);
    }
    return json;
}

json_t *client_call_once(const ClientRequest *request, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    return client ? client_call(client, request, error) : NULL;
}

json_t *client_await(Client *client, const char *path, bool (*is_done)(const json_t *reply),
                     GError **error)
{
    client_be_patient(client);
    json_t *reply;
    while ((reply = client_call(client, &(ClientRequest){.path = path}, error)) &&
           !is_done(reply)) {
        json_decref(reply);
        g_usleep(POLL_INTERVAL_US);
    }
    return reply;
}

static void append_filters(GString *path, json_t *filters)
{
    const char *key;
    json_t *value;
    json_object_foreach (filters, key, value) {
        g_string_append_printf(path, "&%s=", key);
        g_string_append_uri_escaped(path, json_string_value(value), NULL, FALSE);
    }
}

json_t *client_list(const char *name, json_t *filters, size_t wanted, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    if (!client) {
        return NULL;
    }
    g_autofree char *key = g_path_get_basename(name);
    json_t *items = json_array();
    json_auto_t *list = json_pack("{so ss}", key, items, "next_cursor", "");
    const char *cursor = "";
    while (cursor && json_array_size(items) < wanted) {
        g_autoptr(GString) path = g_string_new(NULL);
        g_string_printf(path, "/v1/%s?limit=%zu&cursor=", name,
                        MIN(wanted - json_array_size(items), PAGE_LIMIT));
        g_string_append_uri_escaped(path, cursor, NULL, FALSE);
        append_filters(path, filters);
        json_auto_t *page = client_call(client, &(ClientRequest){.path = path->str}, error);
        if (!page) {
            return NULL;
        }
        json_t *next = json_object_get(page, "next_cursor");
        json_array_extend(items, json_object_get(page, key));
        json_object_set(list, "next_cursor", next ? next : json_null());
        cursor = json_string_value(next);
    }
    return g_steal_pointer(&list);
}

char *client_id_path(const char *kind, const char *id, const char *suffix, GError **error)
{
    int64_t number;
    if (!g_ascii_string_to_signed(id, 10, 1, INT64_MAX, &number, NULL)) {
        fail(error, ERROR_INPUT, "\"%s\" is not a %s's id; sunward %ss lists them", id, kind, kind);
        return NULL;
    }
    return g_strdup_printf("/v1/%ss/%" PRId64 "%s", kind, number, suffix);
}

char *client_name_path(const char *kind, const char *name)
{
    g_autofree char *escaped = name ? g_uri_escape_string(name, NULL, FALSE) : NULL;
    return g_strconcat("/v1/", kind, name ? "s/" : "s", escaped, NULL);
}
