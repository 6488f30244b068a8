#include "api/http/body.h"

#define MIB ((size_t)1 << 20)
#define DEFAULT_LIMIT_BYTES MIB
#define DROPPED_LIMIT_BYTES (128 * MIB)
#define HELD_LIMIT_MIB 256
#define SPOOLED_LIMIT_MIB 4096
#define SMALL_BYTES 16384 /* always welcome, so that large ones cannot shut others out */
#define NESTING_LIMIT 64
#define CONTAINER_LIMIT 1000000
#define VALUE_LIMIT 3000000

Bodies bodies_new(void)
{
    return (Bodies){quota_new(HELD_LIMIT_MIB * MIB), quota_new(HELD_LIMIT_MIB * MIB),
                    quota_new(SPOOLED_LIMIT_MIB * MIB)};
}

void bodies_clear(Bodies *bodies)
{
    quota_free(bodies->received);
    quota_free(bodies->replies);
    quota_free(bodies->spooled_replies);
}

static size_t limit_bytes(const Request *request)
{
    return request->route.body_limit_bytes ? request->route.body_limit_bytes : DEFAULT_LIMIT_BYTES;
}

static guint64 announced_bytes(const Request *request)
{
    const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? g_ascii_strtoull(length, NULL, 10) : 0;
}

static void refuse_size(Request *request)
{
    g_autofree char *detail =
        g_strdup_printf("the body is larger than the limit of %zu bytes", limit_bytes(request));
    reply_problem(request, MHD_HTTP_CONTENT_TOO_LARGE, NULL, detail);
}

void body_admit(Request *request)
{
    const char *encoding = request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (encoding && g_ascii_strcasecmp(encoding, "identity") != 0) {
        reply_problem(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, MHD_HTTP_HEADER_CONTENT_ENCODING,
                      "send the body uncompressed");
    } else if (announced_bytes(request) > limit_bytes(request)) {
        refuse_size(request);
    }
}

bool body_is_worth_reading(const Request *request)
{
    return !request->response || (!request_header(request, MHD_HTTP_HEADER_EXPECT) &&
                                  announced_bytes(request) <= DROPPED_LIMIT_BYTES);
}

static void refuse_room(Request *request, const char *what, int limit_mib)
{
    g_autofree char *detail = g_strdup_printf(
        "the large %s under way have reached the limit of %d MiB together", what, limit_mib);
    reply_problem(request, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, detail);
}

static void drop(Request *request)
{
    if (request->hold.bytes > 0) {
        hold_release(&request->hold);
        g_string_free(request->body, TRUE);
        request->body = g_string_new(NULL);
    }
}

bool body_receive(Bodies *bodies, Request *request, const char *bytes, size_t size)
{
    request->received_bytes += size;
    if (request->response) {
        return request->received_bytes <= MAX(DROPPED_LIMIT_BYTES, 2 * limit_bytes(request));
    }
    int64_t token_id = request_token_id(request);
    bool is_large = request->received_bytes > SMALL_BYTES;
    if (request->received_bytes > limit_bytes(request)) {
        refuse_size(request);
    } else if (is_large && !quota_has_room(bodies->received, token_id)) {
        refuse_room(request, "requests", HELD_LIMIT_MIB);
    }
    if (request->response) {
        drop(request);
        return true;
    }
    g_string_append_len(request->body, bytes, (gssize)size);
    if (is_large) {
        hold_add(&request->hold, bodies->received, token_id, size);
    }
    return true;
}

void body_hold_reply(Bodies *bodies, Request *request)
{
    drop(request);
    if (request->reply_bytes <= SMALL_BYTES || request->reply_home == REPLY_CONSTANT) {
        return;
    }
    bool is_spooled = request->reply_home == REPLY_ON_DISK;
    Quota *quota = is_spooled ? bodies->spooled_replies : bodies->replies;
    int64_t token_id = request_token_id(request);
    if (route_only_reads(&request->route) && !quota_has_room(quota, token_id)) {
        refuse_room(request, "replies", is_spooled ? SPOOLED_LIMIT_MIB : HELD_LIMIT_MIB);
    } else {
        hold_add(&request->hold, quota, token_id, request->reply_bytes);
    }
}

bool body_check_shape(const GString *body, GError **error)
{
    int depth = 0;
    int containers = 0;
    int values = 0;
    bool in_text = false;
    for (const char *at = body->str; at < body->str + body->len; at++) {
        if (in_text) {
            in_text = *at != '"';
            at += *at == '\\';
            continue;
        }
        bool opens = *at == '{' || *at == '[';
        in_text = *at == '"';
        depth += opens - (*at == '}' || *at == ']');
        containers += opens;
        values += opens || *at == ',';
        if (depth > NESTING_LIMIT) {
            return fail(error, ERROR_INPUT, "the body is nested deeper than the limit of %d levels",
                        NESTING_LIMIT);
        }
    }
    return (containers <= CONTAINER_LIMIT && values <= VALUE_LIMIT) ||
           fail(error, ERROR_INPUT,
                "the body has more than the limit of %d objects and lists, or of %d values",
                CONTAINER_LIMIT, VALUE_LIMIT);
}
