#include "datacenter/web/web.h"

#include <arpa/inet.h>
#include <string.h>

#define CONNECT_TIMEOUT_S 10L
#define STALL_TIMEOUT_S 60L
#define LONG_STALL_TIMEOUT_S 3600L
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define HTTP_OK 200
#define HTTP_REDIRECTION 300

typedef char CurlText;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CurlText, curl_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

struct Web {
    WebSettings settings;
    CURL *curl;
    CURLU *url;
    struct curl_slist *headers;
    WebReply reply;
};

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    Web *web = context;
    if (size * count > web->settings.limit_bytes - web->reply.body->len) {
        return 0;
    }
    g_string_append_len(web->reply.body, bytes, (gssize)(size * count));
    return size * count;
}

static int is_stopping(void *stopping, G_GNUC_UNUSED curl_off_t to_get,
                       G_GNUC_UNUSED curl_off_t got, G_GNUC_UNUSED curl_off_t to_send,
                       G_GNUC_UNUSED curl_off_t sent)
{
    return g_atomic_int_get((const int *)stopping);
}

Web *web_new(const WebSettings *settings)
{
    Web *web = g_new(Web, 1);
    CURL *curl = curl_easy_init();
    *web = (Web){.settings = *settings, .curl = curl, .reply.body = g_string_new(NULL)};
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "sunward/" SUNWARD_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L); /* a VM may be named ".." */
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, settings->timeout_s);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, web);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopping);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, settings->stopping);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, (long)!settings->stopping);
    if (settings->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    return web;
}

void web_free(Web *web)
{
    if (web) {
        curl_easy_cleanup(web->curl);
        curl_url_cleanup(web->url);
        curl_slist_free_all(web->headers);
        g_string_free(web->reply.body, TRUE);
        g_free(web);
    }
}

CURL *web_handle(const Web *web)
{
    return web->curl;
}

static bool is_https(const char *url)
{
    return g_ascii_strncasecmp(url, "https://", strlen("https://")) == 0;
}

static bool is_loopback(CURLU *url)
{
    g_autoptr(CurlText) host = NULL;
    struct in_addr address;
    return curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
           (g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "[::1]") ||
            (inet_pton(AF_INET, host, &address) == 1 &&
             ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET));
}

static CURLU *parse_url(const char *text, bool carries_secret, GError **error)
{
    g_autoptr(CURLU) url = curl_url();
    if (!(is_https(text) || g_ascii_strncasecmp(text, "http://", strlen("http://")) == 0) ||
        curl_url_set(url, CURLUPART_URL, text, CURLU_DISALLOW_USER | CURLU_PATH_AS_IS) !=
            CURLUE_OK) {
        fail(error, ERROR_INPUT,
             "an address must look like https://HOST:PORT, with no password in it");
        return NULL;
    }
    if (carries_secret && !is_https(text) && !is_loopback(url)) {
        fail(error, ERROR_INPUT,
             "an address beyond loopback must be https, or the secret would travel unencrypted");
        return NULL;
    }
    return g_steal_pointer(&url);
}

bool web_check_url(const char *url, bool carries_secret, GError **error)
{
    g_autoptr(CURLU) parsed = parse_url(url, carries_secret, error);
    return parsed != NULL;
}

static void set_body(Web *web, const WebRequest *request)
{
    curl_off_t size = request->content ? (curl_off_t)g_bytes_get_size(request->content) : -1;
    curl_easy_setopt(web->curl, CURLOPT_POSTFIELDSIZE_LARGE, size);
    if (request->content) {
        curl_easy_setopt(web->curl, CURLOPT_POSTFIELDS,
                         size > 0 ? g_bytes_get_data(request->content, NULL) : "");
    } else {
        curl_easy_setopt(web->curl, CURLOPT_COPYPOSTFIELDS, request->json);
        curl_easy_setopt(web->curl, CURLOPT_HTTPGET, (long)!request->json);
    }
}

static void set_headers(Web *web, const WebRequest *request)
{
    curl_slist_free_all(web->headers);
    web->headers = curl_slist_append(NULL, "Expect:");
    if (request->json) {
        web->headers = curl_slist_append(web->headers, "Content-Type: application/json");
    } else if (request->content) {
        web->headers = curl_slist_append(web->headers, "Content-Type: application/octet-stream");
    }
    for (const char *const *line = request->headers; line && *line; line++) {
        web->headers = curl_slist_append(web->headers, *line);
    }
    curl_easy_setopt(web->curl, CURLOPT_HTTPHEADER, web->headers);
    curl_easy_setopt(web->curl, CURLOPT_HTTPAUTH,
                     request->bearer ? CURLAUTH_BEARER : CURLAUTH_BASIC);
    curl_easy_setopt(web->curl, CURLOPT_USERPWD, request->login);
    curl_easy_setopt(web->curl, CURLOPT_XOAUTH2_BEARER, request->bearer);
}

bool web_prepare(Web *web, const WebRequest *request, GError **error)
{
    g_autoptr(CURLU) url =
        parse_url(request->url, request->holds_secret || request->login || request->bearer, error);
    if (!url) {
        return false;
    }
    if (request->path && curl_url_set(url, CURLUPART_PATH, request->path, 0) != CURLUE_OK) {
        return fail(error, ERROR_INPUT, "the path is not valid");
    }
    bool uses_proxy = web->settings.uses_proxy && is_https(request->url) && !is_loopback(url);
    curl_easy_setopt(web->curl, CURLOPT_PROXY, uses_proxy ? NULL : "");
    curl_easy_setopt(web->curl, CURLOPT_CURLU, url);
    curl_url_cleanup(web->url);
    web->url = g_steal_pointer(&url);
    curl_easy_setopt(web->curl, CURLOPT_LOW_SPEED_TIME,
                     request->is_long ? LONG_STALL_TIMEOUT_S : STALL_TIMEOUT_S);
    set_body(web, request);
    curl_easy_setopt(web->curl, CURLOPT_CUSTOMREQUEST, request->method);
    set_headers(web, request);
    g_string_truncate(web->reply.body, 0);
    return true;
}

const WebReply *web_finish(Web *web, CURLcode result, GError **error)
{
    if (result == CURLE_WRITE_ERROR) {
        fail(error, ERROR_FAILED, "the reply is larger than the limit of %zu bytes",
             web->settings.limit_bytes);
        return NULL;
    }
    if (result != CURLE_OK) {
        bool lasts = result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
        fail(error, lasts ? ERROR_FAILED : ERROR_UNAVAILABLE, "%s", curl_easy_strerror(result));
        return NULL;
    }
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(web->curl, CURLINFO_RETRY_AFTER, &retry_after_s);
    curl_easy_getinfo(web->curl, CURLINFO_RESPONSE_CODE, &web->reply.status);
    web->reply.retry_after_s = MAX(retry_after_s, 0);
    return &web->reply;
}

const WebReply *web_fetch(Web *web, const WebRequest *request, GError **error)
{
    return web_prepare(web, request, error) ? web_finish(web, curl_easy_perform(web->curl), error)
                                            : NULL;
}

bool web_succeeded(const WebReply *reply)
{
    return reply->status >= HTTP_OK && reply->status < HTTP_REDIRECTION;
}

char *web_parse_secret(const char *text, const char *name, bool is_login, GError **error)
{
    text += g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    text += strspn(text, " \t\r\n");
    size_t length = strcspn(text, "\r\n");
    bool has_more = text[length + strspn(text + length, " \t\r\n")] != '\0';
    if (length == 0 || has_more || (is_login && !memchr(text, ':', length))) {
        fail(error, ERROR_INPUT, "%s must hold one line: %s", name,
             is_login ? "USER:PASSWORD" : "the token");
        return NULL;
    }
    /* A password may end in a space. */
    char *secret = g_strndup(text, length);
    return is_login ? secret : g_strchomp(secret);
}

char *web_read_secret(const char *path, bool is_login, GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &text, NULL, &cause)) {
        fail(error, ERROR_INPUT, "%s", cause->message);
        return NULL;
    }
    return web_parse_secret(text, path, is_login, error);
}
