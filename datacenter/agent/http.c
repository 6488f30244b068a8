#include "datacenter/agent/http.h"

#include <math.h>
#include <string.h>

#include "datacenter/agent/kernel.h"
#include "models/codec.h"

#define TIMEOUT_S 10L
#define REPLY_LIMIT_BYTES (1024 * 1024)
#define MS_PER_S 1000
#define HTTP_SUCCESS_CLASS 2
#define HTTP_CLASS_SIZE 100

struct HttpPeer {
    HttpSettings settings;
    CURLM *client;
    CURL *transfer;
    CURLU *url;
    struct curl_slist *headers;
    GString *reply;
    bool busy;
};

static size_t collect(char *bytes, size_t size, size_t count, void *data)
{
    GString *reply = data;
    if (reply->len + size * count > REPLY_LIMIT_BYTES) {
        return 0;
    }
    g_string_append_len(reply, bytes, (gssize)(size * count));
    return size * count;
}

static bool load_secret(HttpPeer *peer, GError **error)
{
    const char *path = peer->settings.secret_file;
    g_autofree char *secret = NULL;
    g_autoptr(GError) cause = NULL;
    if (!path) {
        return true;
    }
    if (!g_file_get_contents(path, &secret, NULL, &cause)) {
        return fail(error, ERROR_INPUT, "%s", cause->message);
    }
    bool is_login = peer->settings.secret_is_login;
    g_strstrip(secret);
    if (!*secret || strpbrk(secret, "\r\n") || (is_login && !strchr(secret, ':'))) {
        return fail(error, ERROR_INPUT, "%s must hold one line: %s", path,
                    is_login ? "USER:PASSWORD" : "the token");
    }
    curl_easy_setopt(peer->transfer, CURLOPT_HTTPAUTH, is_login ? CURLAUTH_BASIC : CURLAUTH_BEARER);
    curl_easy_setopt(peer->transfer, is_login ? CURLOPT_USERPWD : CURLOPT_XOAUTH2_BEARER, secret);
    return true;
}

static bool set_url(HttpPeer *peer, GError **error)
{
    const char *url = peer->settings.url;
    if (!(g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://")) ||
        curl_url_set(peer->url, CURLUPART_URL, url, CURLU_DISALLOW_USER) != CURLUE_OK) {
        return fail(error, ERROR_INPUT,
                    "an address must look like https://HOST:PORT, with no password in it");
    }
    return true;
}

HttpPeer *http_peer_new(CURLM *client, const HttpSettings *settings, GError **error)
{
    HttpPeer *peer = g_new(HttpPeer, 1);
    *peer = (HttpPeer){
        .settings = *settings,
        .client = client,
        .transfer = curl_easy_init(),
        .url = curl_url(),
        .headers =
            curl_slist_append(curl_slist_append(NULL, "Content-Type: application/json"), "Expect:"),
        .reply = g_string_new(NULL),
    };
    curl_easy_setopt(peer->transfer, CURLOPT_PRIVATE, peer);
    curl_easy_setopt(peer->transfer, CURLOPT_CURLU, peer->url);
    curl_easy_setopt(peer->transfer, CURLOPT_HTTPHEADER, peer->headers);
    curl_easy_setopt(peer->transfer, CURLOPT_USERAGENT, "sunward-agent/" SUNWARD_VERSION);
    curl_easy_setopt(peer->transfer, CURLOPT_TIMEOUT, TIMEOUT_S);
    curl_easy_setopt(peer->transfer, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(peer->transfer, CURLOPT_WRITEDATA, peer->reply);
    if (settings->ca_file) {
        curl_easy_setopt(peer->transfer, CURLOPT_CAINFO, settings->ca_file);
        curl_easy_setopt(peer->transfer, CURLOPT_CAPATH, NULL);
    }
    if (!set_url(peer, error) || !load_secret(peer, error)) {
        http_peer_free(peer);
        return NULL;
    }
    return peer;
}

void http_peer_free(HttpPeer *peer)
{
    if (peer) {
        curl_multi_remove_handle(peer->client, peer->transfer);
        curl_easy_cleanup(peer->transfer);
        curl_url_cleanup(peer->url);
        curl_slist_free_all(peer->headers);
        g_string_free(peer->reply, TRUE);
        g_free(peer);
    }
}

void http_send(HttpPeer *peer, const char *path, const json_t *body)
{
    /* While the file is being replaced, the last secret serves. */
    load_secret(peer, NULL);
    set_url(peer, NULL);
    if (path) {
        curl_url_set(peer->url, CURLUPART_PATH, path, 0);
    }
    if (body) {
        g_autofree char *text = json_dumps(body, JSON_STYLE | JSON_COMPACT);
        curl_easy_setopt(peer->transfer, CURLOPT_COPYPOSTFIELDS, text);
    }
    g_string_truncate(peer->reply, 0);
    peer->busy = true;
    curl_multi_add_handle(peer->client, peer->transfer);
}

bool http_is_busy(const HttpPeer *peer)
{
    return peer->busy;
}

static void finish(HttpPeer *peer, CURLcode result)
{
    long status = 0;
    curl_easy_getinfo(peer->transfer, CURLINFO_RESPONSE_CODE, &status);
    curl_multi_remove_handle(peer->client, peer->transfer);
    peer->busy = false;
    json_auto_t *body = json_loadb(peer->reply->str, peer->reply->len, 0, NULL);
    g_autoptr(GError) error = NULL;
    if (result != CURLE_OK) {
        fail(&error, ERROR_UNAVAILABLE, "%s", curl_easy_strerror(result));
    } else if (status / HTTP_CLASS_SIZE != HTTP_SUCCESS_CLASS) {
        const char *detail = json_string_value(json_object_get(body, "detail"));
        g_autofree char *printable = g_strescape(detail ? detail : "", "\"");
        fail(&error, ERROR_FAILED, "status %ld%s%.200s", status, detail ? ": " : "", printable);
    } else if (!body) {
        fail(&error, ERROR_FAILED, "the reply is not JSON");
    }
    peer->settings.reply(peer->settings.data, error ? NULL : body, error);
}

bool http_wait(CURLM *client, double until_s, int file)
{
    struct curl_waitfd watched = {.fd = file, .events = CURL_WAIT_POLLIN};
    int count;
    curl_multi_poll(client, &watched, file >= 0,
                    (int)ceil(fmax(until_s - uptime_s(), 0) * MS_PER_S), NULL);
    curl_multi_perform(client, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(client, &count));) {
        char *peer;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &peer);
        finish((HttpPeer *)peer, message->data.result);
    }
    return watched.revents != 0;
}
