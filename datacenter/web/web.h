/* The one HTTP client. It follows no redirect, sends a secret only over TLS or to this machine, and
 * never quotes a URL in an error, since that may hold a key. */
#pragma once

#include <curl/curl.h>

#include "models/error.h"

#define WEB_TOO_MANY_REQUESTS 429

typedef struct {
    const char *ca_file; /* NULL for the system's authorities */
    long timeout_s;      /* for a whole request; 0 to wait for as long as bytes keep coming */
    size_t limit_bytes;  /* of a reply, once decompressed */
    bool uses_proxy;     /* that of the environment, and only for https */
    const int *stopping; /* may be NULL; once another thread sets it, requests end within 1 s */
} WebSettings;

typedef struct {
    const char *url;
    const char *path;   /* may be NULL; replaces that of `url`, and can name no other host */
    const char *method; /* NULL for GET, or POST with a body */
    const char *json;   /* the body, or NULL */
    const char *login;  /* USER:PASSWORD, or NULL */
    const char *bearer; /* or NULL */
    const char *const *headers; /* NULL, or lines up to a NULL */
    bool holds_secret;          /* in the URL or in `headers` */
    GBytes *content;            /* a body of any bytes in place of `json`, or NULL; not copied */
    bool is_long;               /* its reply may take minutes to begin */
} WebRequest;

typedef struct {
    long status;
    GString *body;
    long retry_after_s; /* 0 if unstated */
} WebReply;

/* Keeps its connection between requests. For one thread at a time. */
typedef struct Web Web;

Web *web_new(const WebSettings *settings);
void web_free(Web *web);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Web, web_free)

/* A reply of any status, valid until the next request. It fails with ERROR_INPUT for a bad URL,
 * ERROR_UNAVAILABLE if a retry may work, and otherwise ERROR_FAILED. */
const WebReply *web_fetch(Web *web, const WebRequest *request, GError **error);

/* The same in two halves, for a caller that runs web_handle in a multi handle between them. */
bool web_prepare(Web *web, const WebRequest *request, GError **error);
const WebReply *web_finish(Web *web, CURLcode result, GError **error);
CURL *web_handle(const Web *web);

bool web_succeeded(const WebReply *reply);

bool web_check_url(const char *url, bool carries_secret, GError **error);

/* Checks a secret, which `name` holds: one line, and with `is_login` USER:PASSWORD. Returns it
 * without the marks that editors add. */
char *web_parse_secret(const char *text, const char *name, bool is_login, GError **error);
char *web_read_secret(const char *path, bool is_login, GError **error);
