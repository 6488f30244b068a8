#include "api/http/auditor.h"

#include <inttypes.h>
#include <string.h>

#include "api/http/handlers.h"
#include "api/http/page.h"
#include "controller/ticker/ticker.h"
#include "models/locking.h"
#include "sql/audit.h"

#define GATHER_US (250 * G_TIME_SPAN_MILLISECOND)
#define PERIOD_TICKS 40
#define REFUSAL_LIMIT 50    /* entries of one token in a period, so that none can fill the disk */
#define STRANGER_LIMIT 16   /* likewise without a valid token */
#define PENDING_LIMIT 10000 /* while the database is away */
#define REFUSED_PATH_LIMIT_BYTES 200
#define TEXT_LIMIT_BYTES 2000
#define DETAIL_LIMIT_BYTES 200000

typedef struct {
    GPtrArray *entries; /* AuditEntry, in order */
    GHashTable *by_key;
    guint storing_count; /* of those that are taken out, and may come back */
} Pending;

struct Auditor {
    Database *database;
    Ticker *ticker;
    guint ticks;
    GMutex mutex;
    GMutex storing; /* so that a reader of the log waits for entries on their way */
    Pending detailed;
    Pending surplus;      /* for each token, a count of the requests past a limit */
    GHashTable *refusals; /* the count of their entries in this period, by token */
};

static Pending pending_new(guint storing_count)
{
    return (Pending){g_ptr_array_new_with_free_func(audit_entry_free),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), storing_count};
}

static void pending_clear(Pending *pending)
{
    g_ptr_array_unref(pending->entries);
    g_hash_table_unref(pending->by_key);
}

/* What cannot be stored goes back in front, for the next try. */
static bool store(Auditor *auditor, Pending *pending, Database *database, GError **error)
{
    LOCK_UNTIL_RETURN(&auditor->storing);
    g_mutex_lock(&auditor->mutex);
    Pending taken = *pending;
    *pending = pending_new(taken.entries->len);
    g_mutex_unlock(&auditor->mutex);
    bool stored = taken.entries->len == 0 ||
                  (database_connect(database, error) && audit_save(database, taken.entries, error));
    g_mutex_lock(&auditor->mutex);
    pending->storing_count = 0;
    if (!stored) {
        g_ptr_array_extend_and_steal(taken.entries, pending->entries);
        pending->entries = g_ptr_array_ref(taken.entries);
    }
    g_mutex_unlock(&auditor->mutex);
    pending_clear(&taken);
    return stored;
}

static bool store_all(Auditor *auditor, Database *database, GError **error)
{
    return store(auditor, &auditor->surplus, database, error) &&
           store(auditor, &auditor->detailed, database, error);
}

static gint64 store_gathered(void *context)
{
    Auditor *auditor = context;
    if (++auditor->ticks % PERIOD_TICKS == 0) {
        g_mutex_lock(&auditor->mutex);
        g_hash_table_remove_all(auditor->refusals);
        g_mutex_unlock(&auditor->mutex);
        store(auditor, &auditor->surplus, auditor->database, NULL);
    }
    store(auditor, &auditor->detailed, auditor->database, NULL);
    return GATHER_US;
}

Auditor *auditor_new(const char *database_url)
{
    Auditor *auditor = g_new0(Auditor, 1);
    auditor->database = database_new(database_url);
    auditor->detailed = pending_new(0);
    auditor->surplus = pending_new(0);
    auditor->refusals = g_hash_table_new(NULL, NULL);
    g_mutex_init(&auditor->mutex);
    g_mutex_init(&auditor->storing);
    auditor->ticker = ticker_start("audit", GATHER_US, store_gathered, auditor);
    return auditor;
}

void auditor_free(Auditor *auditor)
{
    ticker_stop(auditor->ticker);
    g_autoptr(GError) error = NULL;
    if (!store_all(auditor, auditor->database, &error)) {
        g_warning("the last entries of the audit log are lost: %s", error->message);
    }
    pending_clear(&auditor->detailed);
    pending_clear(&auditor->surplus);
    g_hash_table_unref(auditor->refusals);
    g_mutex_clear(&auditor->mutex);
    g_mutex_clear(&auditor->storing);
    database_free(auditor->database);
    g_free(auditor);
}

static bool has_succeeded(const Request *request)
{
    return request->status < MHD_HTTP_BAD_REQUEST;
}

static bool is_audited(const Request *request)
{
    if (request->status == MHD_HTTP_UNAUTHORIZED || request->status == MHD_HTTP_FORBIDDEN) {
        return true;
    }
    return request->caller && !route_only_reads(&request->route) &&
           !(request->route.role == ROLE_AGENT && has_succeeded(request));
}

static char *cut_text(const char *text, size_t limit_bytes)
{
    return g_utf8_make_valid(text, (gssize)MIN(strlen(text), limit_bytes));
}

/* A query that was accepted says what was meant. Any other may hold a secret. */
static char *path_of(const Request *request)
{
    bool is_accepted = has_succeeded(request);
    g_autofree char *path = g_strconcat(request->path, is_accepted ? request->query : NULL, NULL);
    return cut_text(path, is_accepted ? TEXT_LIMIT_BYTES : REFUSED_PATH_LIMIT_BYTES);
}

static bool is_operation(const Request *request)
{
    return request->route.role <= ROLE_OPERATOR && request->database;
}

/* What was made, or what an operator asked for. A job's body may hold secrets, as may any that was
 * refused. */
static char *detail_of(const Request *request)
{
    if (!has_succeeded(request)) {
        return NULL;
    }
    if (is_operation(request) && request->body->len > 0) {
        return cut_text(request->body->str, TEXT_LIMIT_BYTES);
    }
    return g_strdup(MHD_get_response_header(request->response, MHD_HTTP_HEADER_LOCATION));
}

/* Whether the request may have a new entry, which it counts. No flood hides an operation. */
static bool take_room(Auditor *auditor, const Request *request)
{
    const Pending *detailed = &auditor->detailed;
    bool has_room = detailed->entries->len + detailed->storing_count < PENDING_LIMIT;
    if (has_succeeded(request)) {
        return has_room || is_operation(request);
    }
    void *token = GSIZE_TO_POINTER(request_token_id(request));
    int count = GPOINTER_TO_INT(g_hash_table_lookup(auditor->refusals, token)) + 1;
    g_hash_table_insert(auditor->refusals, token, GINT_TO_POINTER(count));
    return has_room &&
           count <= (request->status == MHD_HTTP_UNAUTHORIZED ? STRANGER_LIMIT : REFUSAL_LIMIT);
}

/* Copies the texts of `model`. */
static AuditEntry *entry_for(Pending *pending, const char *key, const AuditEntry *model)
{
    AuditEntry *entry = g_hash_table_lookup(pending->by_key, key);
    if (!entry) {
        entry = g_new(AuditEntry, 1);
        *entry = (AuditEntry){
            .time = wall_clock(),
            .token_id = model->token_id,
            .address = g_strdup(model->address),
            .method = g_strdup(model->method),
            .path = g_strdup(model->path),
            .status = model->status,
            .detail = g_string_new(NULL),
        };
        g_ptr_array_add(pending->entries, entry);
        g_hash_table_insert(pending->by_key, g_strdup(key), entry);
    }
    return entry;
}

static void count_surplus(Auditor *auditor, int64_t token_id)
{
    g_autofree char *key = g_strdup_printf("%" PRId64, token_id);
    AuditEntry model = {.token_id = token_id, .address = "", .method = "", .path = ""};
    AuditEntry *entry = entry_for(&auditor->surplus, key, &model);
    entry->requests++;
    g_string_assign(entry->detail, "too many requests to tell apart");
}

static void gather(Auditor *auditor, const Request *request)
{
    g_autofree char *detail = detail_of(request);
    g_autofree char *path = path_of(request);
    AuditEntry model = {
        .token_id = request_token_id(request),
        .address = (char *)request->address,
        .method = (char *)request->route.method,
        .path = path,
        .status = request->status,
    };
    g_autofree char *key = g_strdup_printf("%" PRId64 " %s %s %u %s", model.token_id, model.address,
                                           model.method, request->status, path);
    LOCK_UNTIL_RETURN(&auditor->mutex);
    if (!g_hash_table_contains(auditor->detailed.by_key, key) && !take_room(auditor, request)) {
        count_surplus(auditor, model.token_id);
        return;
    }
    AuditEntry *entry = entry_for(&auditor->detailed, key, &model);
    entry->requests++;
    if (detail) {
        g_string_append(g_string_append(entry->detail, entry->detail->len ? " " : ""), detail);
    }
    if (entry->detail->len > DETAIL_LIMIT_BYTES) {
        g_hash_table_remove(auditor->detailed.by_key, key);
    }
}

void auditor_note(Auditor *auditor, const Request *request)
{
    if (!is_audited(request)) {
        return;
    }
    gather(auditor, request);
    if (is_operation(request)) {
        store(auditor, &auditor->detailed, request->database, NULL);
    }
}

bool get_audit(Request *request, GError **error)
{
    static const Field list_fields[] = {PAGE_FIELDS, {0}};
    g_auto(ListQuery) query = {.limit = PAGE_DEFAULT};
    int64_t below_id;
    if (!request_query(request, list_fields, &query, error) ||
        !list_query_below_id(&query, &below_id, error) ||
        !store_all(request->auditor, request->database, error)) {
        return false;
    }
    json_t *entries = audit_list(request->database, below_id, query.limit + 1, error);
    return entries && reply_overfull_page(request, "audit", entries, query.limit);
}
