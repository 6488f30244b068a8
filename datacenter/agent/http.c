#include "datacenter/agent/http.h"

#include <math.h>

#include "datacenter/agent/kernel.h"
#include "models/codec.h"

#define TIMEOUT_S 10L
#define REPLY_LIMIT_BYTES (1024UL * 1024)
#define MS_PER_S 1000
#define HTTP_UNAUTHORIZED 401

struct HttpPeer {
    HttpSettings settings;
    CURLM *client;
    Web *web;
    char *secret;
    double refused_until_s; /* of uptime; it ends with the secret */
    bool busy;
};

static bool load_secret(HttpPeer *peer, GError **error)
{
    const char *path = peer->settings.secret_file;
    char *secret = path ? web_read_secret(path, peer->settings.secret_is_login, error) : NULL;
    if (secret) {
        peer->refused_until_s = g_strcmp0(secret, peer->secret) == 0 ? peer->refused_until_s : 0;
        g_free(peer->secret);
        peer->secret = secret;
    }
    return secret || !path;
}

HttpPeer *http_peer_new(CURLM *client, const HttpSettings *settings, GError **error)
{
    HttpPeer *peer = g_new(HttpPeer, 1);
    *peer = (HttpPeer){
        .settings = *settings,
        .client = client,
        .web = web_new(&(WebSettings){.ca_file = settings->ca_file,
                                      .timeout_s = TIMEOUT_S,
                                      .limit_bytes = REPLY_LIMIT_BYTES,
                                      .uses_proxy = true}),
    };
    curl_easy_setopt(web_handle(peer->web), CURLOPT_PRIVATE, peer);
    if (!web_check_url(settings->url, settings->secret_file, error) || !load_secret(peer, error)) {
        http_peer_free(peer);
        return NULL;
    }
    return peer;
}

void http_peer_free(HttpPeer *peer)
{
    if (peer) {
        curl_multi_remove_handle(peer->client, web_handle(peer->web));
        web_free(peer->web);
        g_free(peer->secret);
        g_free(peer);
    }
}

void http_send(HttpPeer *peer, const char *path, const json_t *body)
{
    /* While the file is being replaced, the last secret serves. */
    load_secret(peer, NULL);
    g_autofree char *text = json_dumps(body, JSON_STYLE | JSON_COMPACT);
    bool is_login = peer->settings.secret_is_login;
    WebRequest request = {peer->settings.url, path, .json = text,
                          .login = is_login ? peer->secret : NULL,
                          .bearer = is_login ? NULL : peer->secret};
    peer->busy = web_prepare(peer->web, &request, NULL);
    if (peer->busy) {
        curl_multi_add_handle(peer->client, web_handle(peer->web));
    }
}

bool http_is_busy(const HttpPeer *peer)
{
    return peer->busy;
}

bool http_is_locked_out(HttpPeer *peer)
{
    if (uptime_s() < peer->refused_until_s) {
        load_secret(peer, NULL);
    }
    return uptime_s() < peer->refused_until_s;
}

static void finish(HttpPeer *peer, CURLcode result)
{
    g_autoptr(GError) error = NULL;
    const WebReply *reply = web_finish(peer->web, result, &error);
    curl_multi_remove_handle(peer->client, web_handle(peer->web));
    peer->busy = false;
    if (reply && reply->status == HTTP_UNAUTHORIZED) {
        peer->refused_until_s = uptime_s() + HOUR_S;
    }
    json_auto_t *body = reply ? json_loadb(reply->body->str, reply->body->len, 0, NULL) : NULL;
    if (reply && !web_succeeded(reply)) {
        const char *detail = json_string_value(json_object_get(body, "detail"));
        g_autofree char *printable = g_strescape(detail ? detail : "", "\"");
        fail(&error, ERROR_FAILED, "status %ld%s%.200s", reply->status, detail ? ": " : "",
             printable);
    } else if (reply && !body) {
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
