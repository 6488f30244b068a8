#include "api/http/auditor.h"

#include <inttypes.h>
#include <string.h>

#include "api/http/handlers.h"
#include "api/http/page.h"
#include "controller/ticker/ticker.h"
#include "models/locking.h"
#include "sql/audit.h"

#define GATHER_US (250 * G_TIME_SPAN_MILLISECOND)
#define STRANGER_TICKS 40 /* callers without a token cannot fill the disk */
#define STRANGER_LIMIT 16
#define PENDING_LIMIT 10000 /* while the database is away */
#define PATH_LIMIT_BYTES 200
#define BODY_LIMIT_BYTES 2000
#define DETAIL_LIMIT_BYTES 200000

typedef struct {
    GPtrArray *entries; /* AuditEntry, in order */
    GHashTable *by_key;
    guint limit;
} Pending;

struct Auditor {
    Database *database;
    Ticker *ticker;
    guint ticks;
    GMutex mutex;
    GMutex storing; /* so that a reader of the log waits for entries on their way */
    Pending known;
    Pending strangers;
};

static Pending pending_new(guint limit)
{
    return (Pending){g_ptr_array_new_with_free_func(audit_entry_free),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), limit};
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
    *pending = pending_new(taken.limit);
    g_mutex_unlock(&auditor->mutex);
    bool stored = taken.entries->len == 0 ||
                  (database_connect(database, error) && audit_save(database, taken.entries, error));
    if (!stored) {
        g_mutex_lock(&auditor->mutex);
        g_ptr_array_extend_and_steal(taken.entries, pending->entries);
        pending->entries = g_ptr_array_ref(taken.entries);
        g_mutex_unlock(&auditor->mutex);
    }
    pending_clear(&taken);
    return stored;
}

static bool store_all(Auditor *auditor, Database *database, GError **error)
{
    return store(auditor, &auditor->strangers, database, error) &&
           store(auditor, &auditor->known, database, error);
}

static gint64 store_gathered(void *context)
{
    Auditor *auditor = context;
    if (++auditor->ticks % STRANGER_TICKS == 0) {
        store(auditor, &auditor->strangers, auditor->database, NULL);
    }
    store(auditor, &auditor->known, auditor->database, NULL);
    return GATHER_US;
}

Auditor *auditor_new(const char *database_url)
{
    Auditor *auditor = g_new0(Auditor, 1);
    auditor->database = database_new(database_url);
    auditor->known = pending_new(PENDING_LIMIT);
    auditor->strangers = pending_new(STRANGER_LIMIT);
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
    pending_clear(&auditor->known);
    pending_clear(&auditor->strangers);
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
    return request->caller && request->route.role != ROLE_VIEWER &&
           strcmp(request->route.method, "GET") != 0 &&
           !(request->route.role == ROLE_AGENT && has_succeeded(request));
}

static char *cut_text(const char *text, size_t limit_bytes)
{
    return g_utf8_make_valid(text, (gssize)MIN(strlen(text), limit_bytes));
}

/* Past the limit, requests are only counted. */
static AuditEntry *find_entry(Pending *pending, const Request *request, const char *key)
{
    AuditEntry *entry = g_hash_table_lookup(pending->by_key, key);
    bool overflows = !entry && pending->entries->len >= pending->limit;
    if (overflows) {
        entry = g_ptr_array_index(pending->entries, pending->entries->len - 1);
        entry = *entry->method ? NULL : entry;
    }
    if (entry) {
        return entry;
    }
    entry = g_new(AuditEntry, 1);
    *entry = (AuditEntry){
        .time = wall_clock(),
        .token_id = request->caller && !overflows ? request->caller->id : 0,
        .address = g_strdup(overflows ? "" : request->address),
        .method = g_strdup(overflows ? "" : request->route.method),
        .path = cut_text(overflows ? "" : request->path, PATH_LIMIT_BYTES),
        .status = overflows ? 0 : request->status,
        .detail = g_string_new(overflows ? "too many requests to tell apart" : NULL),
    };
    g_ptr_array_add(pending->entries, entry);
    if (!overflows) {
        g_hash_table_insert(pending->by_key, g_strdup(key), entry);
    }
    return entry;
}

/* What was made, or what an operator asked for. A job's body may hold secrets, as may any that was
 * refused. */
static char *detail_of(const Request *request, bool is_operation)
{
    if (!has_succeeded(request)) {
        return NULL;
    }
    if (is_operation && request->body->len > 0) {
        return cut_text(request->body->str, BODY_LIMIT_BYTES);
    }
    return g_strdup(MHD_get_response_header(request->response, MHD_HTTP_HEADER_LOCATION));
}

void auditor_note(Auditor *auditor, const Request *request)
{
    if (!is_audited(request)) {
        return;
    }
    bool is_operation = request->route.role <= ROLE_OPERATOR && request->database;
    g_autofree char *detail = detail_of(request, is_operation);
    g_autofree char *key =
        g_strdup_printf("%" PRId64 " %s %s %u %s", request->caller ? request->caller->id : 0,
                        request->address, request->route.method, request->status, request->path);
    Pending *pending = request->caller ? &auditor->known : &auditor->strangers;
    g_mutex_lock(&auditor->mutex);
    AuditEntry *entry = find_entry(pending, request, key);
    entry->requests++;
    if (detail && *entry->method) {
        g_string_append_printf(entry->detail, "%s%s", entry->detail->len ? " " : "", detail);
    }
    if (entry->detail->len > DETAIL_LIMIT_BYTES) {
        g_hash_table_remove(pending->by_key, key);
    }
    g_mutex_unlock(&auditor->mutex);
    if (is_operation) {
        store(auditor, pending, request->database, NULL);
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
