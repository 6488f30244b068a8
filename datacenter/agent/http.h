/* JSON requests that run while the agent goes on sampling. */
#pragma once

#include <jansson.h>

#include "datacenter/web/web.h"

/* Gets the reply to a request that succeeded, or else an error. */
typedef void HttpReply(void *data, const json_t *body, const GError *error);

/* One peer, with at most one request under way. */
typedef struct HttpPeer HttpPeer;

typedef struct {
    const char *url;         /* http or https */
    const char *secret_file; /* read for each request, so that it can be replaced; may be NULL */
    bool secret_is_login;    /* USER:PASSWORD, where otherwise it is a bearer token */
    const char *ca_file;     /* NULL for the system's authorities */
    HttpReply *reply;
    void *data;
} HttpSettings;

/* Borrows the settings' texts. */
HttpPeer *http_peer_new(CURLM *client, const HttpSettings *settings, GError **error);
void http_peer_free(HttpPeer *peer);

/* A GET, or with `body` a POST. `path` is NULL, or replaces that of the peer's URL. */
void http_send(HttpPeer *peer, const char *path, const json_t *body);

bool http_is_busy(const HttpPeer *peer);

/* Whether the peer has refused the secret that its file holds now, within the last hour. */
bool http_is_locked_out(HttpPeer *peer);

/* Hands out replies. Returns after one, at `until_s` of uptime, or when `file` (or -1) is
 * readable; true in the last case. */
bool http_wait(CURLM *client, double until_s, int file);
