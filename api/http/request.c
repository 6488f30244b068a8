#include "api/http/request.h"

#include <string.h>

#include "api/http/body.h"

#define RETRY_AFTER_S "1"
#define TRIMMED_BYTES                                                                              \
    65536 /* a buffer that grew by doubling must hold no more than it counts for */

/* libmicrohttpd's own decoding would cut a path short at %00, and so name something else. */
static char *decode_path(const char *target)
{
    g_autofree char *path = g_uri_unescape_segment(target, strchr(target, '?'), NULL);
    return path && g_utf8_validate(path, -1, NULL) ? g_steal_pointer(&path) : NULL;
}

Request *request_new(struct MHD_Connection *connection, const char *target, World *world)
{
    Request *request = g_new0(Request, 1);
    request->connection = connection;
    request->world = world;
    request->fleet = world_fleet(world);
    request->path = decode_path(target);
    request->query = g_strdup(strchr(target, '?'));
    return request;
}

void request_free(Request *request)
{
    g_clear_pointer(&request->response, MHD_destroy_response);
    if (request->body) {
        g_string_free(request->body, TRUE);
    }
    hold_release(&request->hold);
    g_free(request->path);
    g_free(request->query);
    json_decref(request->reservations);
    g_free(request->name);
    g_clear_pointer(&request->caller, caller_unref);
    json_decref(request->spec);
    g_free(request->submission.spec_json);
    g_free(request->submission.project);
    g_free(request->submission.idempotency_key);
    fleet_free(request->fleet);
    g_free(request);
}

bool request_refresh(Request *request, GError **error)
{
    bool refreshed = world_refresh(request->world, request->database, error);
    fleet_free(request->fleet);
    request->fleet = world_fleet(request->world);
    return refreshed;
}

int64_t request_token_id(const Request *request)
{
    return request->caller ? request->caller->id : 0;
}

const char *request_header(const Request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

typedef struct {
    const Field *fields;
    void *target;
    uint64_t seen; /* a bit for each field */
    GError *error;
} QueryReader;

static enum MHD_Result read_parameter(void *context, G_GNUC_UNUSED enum MHD_ValueKind kind,
                                      const char *key, size_t key_size, const char *value,
                                      size_t value_size)
{
    QueryReader *reader = context;
    const Field *field = strlen(key) == key_size ? codec_find(reader->fields, key) : NULL;
    if (!field) {
        return key_size == 0 || fail_field(&reader->error, "", key, "unknown query parameter");
    }
    uint64_t bit = UINT64_C(1) << (field - reader->fields);
    bool is_repeated = reader->seen & bit;
    if (is_repeated && field->kind != FIELD_TEXTS) {
        return fail_field(&reader->error, "", key, "is given twice");
    }
    reader->seen |= bit;
    if (!value || strlen(value) != value_size) {
        return fail_field(&reader->error, "", key, "needs a value, without NUL");
    }
    char **list = is_repeated ? G_STRUCT_MEMBER(char **, reader->target, field->offset) : NULL;
    g_autofree char *earlier = list ? g_strjoinv(" ", list) : NULL;
    g_autofree char *text = earlier ? g_strjoin(" ", earlier, value, NULL) : g_strdup(value);
    /* The plus of an offset, typed as it is, arrives as a space. */
    char *offset = field->kind == FIELD_TIME ? strrchr(text, ' ') : NULL;
    if (offset && memchr(text, ':', offset - text)) {
        *offset = '+';
    }
    return codec_decode_text(field, text, reader->target, &reader->error);
}

bool request_query(const Request *request, const Field *fields, void *target, GError **error)
{
    QueryReader reader = {.fields = fields, .target = target};
    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, read_parameter,
                                &reader);
    if (reader.error) {
        g_propagate_error(error, reader.error);
    }
    return !reader.error;
}

bool request_no_query(const Request *request, GError **error)
{
    return request_query(request, (const Field[]){{0}}, NULL, error);
}

json_t *request_json(const Request *request, GError **error)
{
    if (!body_check_shape(request->body, error)) {
        return NULL;
    }
    const char *text = request->body->str;
    size_t skipped = g_str_has_prefix(text, "\uFEFF") ? strlen("\uFEFF") : 0;
    json_error_t problem;
    /* NUL gets through here so that the codec can refuse it by the field's name. */
    json_t *json = json_loadb(text + skipped, request->body->len - skipped,
                              JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    if (!json) {
        fail(error, ERROR_INPUT, "the body is not valid JSON: line %d, column %d: %s", problem.line,
             problem.column, problem.text);
    }
    return json;
}

bool request_body(const Request *request, const Field *fields, void *target, GError **error)
{
    json_auto_t *json = request_no_query(request, error) ? request_json(request, error) : NULL;
    return json && codec_decode(fields, json, "", target, error);
}

/* Refuses a query string. The body may be left out, and only a purge's says anything. */
static bool read_options(const Request *request, VmRequest *asked, GError **error)
{
    static const Field purge_fields[] = {{FIELD(VmRequest, force, FIELD_BOOL)}, {0}};
    static const Field no_fields[] = {{0}};
    return request->body->len == 0
               ? request_no_query(request, error)
               : request_body(request, asked->kind == REQUEST_PURGE ? purge_fields : no_fields,
                              asked, error);
}

json_t *request_core(const Request *request, const VmRequest *asked, GError **error)
{
    json_auto_t *body = codec_encode(vm_request_fields, asked);
    return calls_make(request->database, CALL_REQUEST, body, request->leader_deadline_us, error);
}

bool request_core_by_id(const Request *request, VmRequestKind kind, bool *held, GError **error)
{
    VmRequest asked = {kind, .id = request->id > G_MAXINT ? 0 : (int)request->id};
    if (!read_options(request, &asked, error)) {
        return false;
    }
    g_autoptr(GError) refusal = NULL;
    json_decref(request_core(request, &asked, &refusal));
    *held = !g_error_matches(refusal, SUNWARD_ERROR, ERROR_NOT_FOUND);
    if (refusal && *held) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    return true;
}

void reply_header(Request *request, const char *name, const char *value)
{
    MHD_add_response_header(request->response, name, value);
}

void reply_response(Request *request, unsigned status, const char *type,
                    struct MHD_Response *response)
{
    g_clear_pointer(&request->response, MHD_destroy_response);
    request->status = status;
    request->response = response;
    reply_header(request, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    reply_header(request, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
    reply_header(request, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
}

bool reply_bytes(Request *request, unsigned status, const char *type, char *bytes, size_t size)
{
    request->reply_bytes = size;
    request->reply_home = REPLY_IN_MEMORY;
    bytes = size > TRIMMED_BYTES ? g_realloc(bytes, size) : bytes;
    reply_response(request, status, type,
                   MHD_create_response_from_buffer_with_free_callback(size, bytes, g_free));
    return true;
}

bool reply_constant(Request *request, const char *type, GBytes *bytes)
{
    const void *data = g_bytes_get_data(bytes, &request->reply_bytes);
    request->reply_home = REPLY_CONSTANT;
    reply_response(request, MHD_HTTP_OK, type,
                   MHD_create_response_from_buffer(request->reply_bytes, (void *)data,
                                                   MHD_RESPMEM_PERSISTENT));
    return true;
}

static bool reply_document(Request *request, unsigned status, const char *type, json_t *json)
{
    char *text = json_dumps(json, JSON_STYLE | JSON_COMPACT);
    json_decref(json);
    return reply_bytes(request, status, type, text, strlen(text));
}

bool reply_json(Request *request, unsigned status, json_t *json)
{
    return reply_document(request, status, "application/json", json);
}

void reply_problem(Request *request, unsigned status, const char *field, const char *detail)
{
    g_autofree char *valid_field = field ? g_utf8_make_valid(field, -1) : NULL;
    g_autofree char *valid_detail = g_utf8_make_valid(detail, -1);
    reply_document(request, status, "application/problem+json",
                   json_pack("{ss ss si ss ss?}", "type", "about:blank", "title",
                             MHD_get_reason_phrase_for(status), "status", status, "detail",
                             valid_detail, "field", valid_field));
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE || status == MHD_HTTP_TOO_MANY_REQUESTS) {
        reply_header(request, MHD_HTTP_HEADER_RETRY_AFTER, RETRY_AFTER_S);
    }
}

void reply_error(Request *request, const GError *error)
{
    static const unsigned statuses[] = {
        [ERROR_INPUT] = MHD_HTTP_BAD_REQUEST,
        [ERROR_FIELD] = MHD_HTTP_UNPROCESSABLE_CONTENT,
        [ERROR_NOT_FOUND] = MHD_HTTP_NOT_FOUND,
        [ERROR_CONFLICT] = MHD_HTTP_CONFLICT,
        [ERROR_UNAVAILABLE] = MHD_HTTP_SERVICE_UNAVAILABLE,
        [ERROR_FORBIDDEN] = MHD_HTTP_FORBIDDEN,
        [ERROR_FAILED] = MHD_HTTP_INTERNAL_SERVER_ERROR,
    };
    unsigned status = statuses[error->domain == SUNWARD_ERROR ? error->code : ERROR_FAILED];
    if (status == MHD_HTTP_INTERNAL_SERVER_ERROR) {
        g_warning("%s %s: %s", request->route.method, request->route.path, error->message);
    }
    /* PostgreSQL's words may name its host and user, or quote another project's row. */
    bool may_know = request->caller && caller_has_role(request->caller, ROLE_OPERATOR);
    bool hides_cause = status >= MHD_HTTP_INTERNAL_SERVER_ERROR && !may_know &&
                       (request->route.is_public || strstr(error->message, "database: "));
    g_autofree char *field = error_field(error);
    reply_problem(request, status, field,
                  hides_cause ? "the database is not available" : error->message);
}
