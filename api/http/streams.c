#include "api/http/streams.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "api/http/connections.h"
#include "api/http/handlers.h"
#include "controller/ticker/ticker.h"
#include "models/locking.h"
#include "sql/events.h"

#define FOLLOWER_LIMIT 256
#define POLL_US (200 * G_TIME_SPAN_MILLISECOND)
#define HEARTBEAT_US (15 * G_TIME_SPAN_SECOND) /* only a write finds that a client has gone */
#define BLOCK_BYTES 8192
#define RESUME_HEADER "Last-Event-ID"

/* Counted, since the reader may hold one whose client has just gone. */
typedef struct {
    Streams *streams;
    struct MHD_Connection *connection;
    char *authorization;
    int64_t token_id;
    int64_t after_id; /* the reader's own, like the next */
    gint64 last_written_us;
    /* Under the mutex: */
    GString *unsent;
    size_t sent_bytes;
    bool is_suspended;
    bool has_ended;
} Follower;

struct Streams {
    Database *database;
    Auth *auth;
    Ticker *reader;
    GMutex mutex;
    GPtrArray *followers;
    bool is_closed;
};

static void follower_clear(void *box)
{
    Follower *follower = box;
    g_free(follower->authorization);
    g_string_free(follower->unsent, TRUE);
}

static void follower_unref(void *follower)
{
    g_atomic_rc_box_release_full(follower, follower_clear);
}

/* With the mutex held. */
static void wake(Follower *follower)
{
    if (follower->is_suspended) {
        follower->is_suspended = false;
        MHD_resume_connection(follower->connection);
    }
}

static void write_events(GString *text, const EventPage *page, const Caller *caller,
                         int64_t *after_id)
{
    if (page->first_id > *after_id + 1) {
        g_string_append_printf(text, "event: gap\ndata: {\"missed\":%" PRId64 "}\n\n",
                               page->first_id - *after_id - 1);
    }
    int64_t id = page->first_id;
    for (const char *line = page->lines->str, *end; (end = strchr(line, '\n'));
         line = end + 1, id++) {
        const char *kind = strchr(line, '\t') + 1;
        const char *data = strchr(kind, '\t') + 1;
        g_autofree char *project = g_strndup(line, kind - 1 - line);
        if (id > *after_id && caller_sees_project(caller, project)) {
            g_string_append_printf(text, "id: %" PRId64 "\nevent: %.*s\ndata: %.*s\n\n", id,
                                   (int)(data - 1 - kind), kind, (int)(end - data), data);
        }
        *after_id = MAX(*after_id, id);
    }
}

/* `page` is NULL while the database is away. */
static void feed(Follower *follower, const EventPage *page)
{
    g_autoptr(Caller) caller = auth_identify(follower->streams->auth, follower->authorization);
    bool is_welcome = caller && !caller->revoked && caller->expires > wall_clock();
    g_autoptr(GString) text = g_string_new(NULL);
    if (is_welcome && page) {
        write_events(text, page, caller, &follower->after_id);
    }
    gint64 now_us = g_get_monotonic_time();
    if (text->len == 0 && now_us - follower->last_written_us >= HEARTBEAT_US) {
        g_string_append(text, ":\n\n");
    }
    if (text->len > 0 || !is_welcome) {
        follower->last_written_us = now_us;
        LOCK_UNTIL_RETURN(&follower->streams->mutex);
        g_string_append_len(follower->unsent, text->str, (gssize)text->len);
        follower->has_ended |= !is_welcome;
        wake(follower);
    }
}

/* Those who have read all that they were sent, so a slow client holds one page at most. */
static GPtrArray *hungry_followers(Streams *streams)
{
    GPtrArray *hungry = g_ptr_array_new_with_free_func(follower_unref);
    LOCK_UNTIL_RETURN(&streams->mutex);
    for (guint i = 0; i < streams->followers->len; i++) {
        Follower *follower = streams->followers->pdata[i];
        if (follower->is_suspended) {
            g_ptr_array_add(hungry, g_atomic_rc_box_acquire(follower));
        }
    }
    return hungry;
}

/* Most are at the same place, and share a query. Without the database they just wait. */
static gint64 feed_all(void *context)
{
    Streams *streams = context;
    g_autoptr(GPtrArray) hungry = hungry_followers(streams);
    g_autoptr(GString) lines = g_string_new(NULL);
    EventPage page = {.lines = lines};
    int64_t read_after_id = -1;
    bool is_connected = hungry->len > 0 && database_connect(streams->database, NULL);
    for (guint i = 0; i < hungry->len; i++) {
        Follower *follower = hungry->pdata[i];
        if (is_connected && follower->after_id != read_after_id) {
            read_after_id = follower->after_id;
            g_string_truncate(lines, 0);
            is_connected = events_read(streams->database, read_after_id, &page, NULL);
        }
        feed(follower, is_connected ? &page : NULL);
    }
    return POLL_US;
}

Streams *streams_new(const char *database_url, Auth *auth)
{
    Streams *streams = g_new0(Streams, 1);
    streams->database = database_new(database_url);
    streams->auth = auth;
    streams->followers = g_ptr_array_new_with_free_func(follower_unref);
    g_mutex_init(&streams->mutex);
    streams->reader = ticker_start("events", POLL_US, feed_all, streams);
    return streams;
}

void streams_close(Streams *streams)
{
    ticker_stop(streams->reader);
    LOCK_UNTIL_RETURN(&streams->mutex);
    streams->is_closed = true;
    for (guint i = 0; i < streams->followers->len; i++) {
        wake(streams->followers->pdata[i]);
    }
}

void streams_free(Streams *streams)
{
    g_ptr_array_unref(streams->followers);
    g_mutex_clear(&streams->mutex);
    database_free(streams->database);
    g_free(streams);
}

static ssize_t on_read(void *context, G_GNUC_UNUSED uint64_t position, char *buffer, size_t size)
{
    Follower *follower = context;
    LOCK_UNTIL_RETURN(&follower->streams->mutex);
    size = MIN(size, follower->unsent->len - follower->sent_bytes);
    if (size > 0) {
        memcpy(buffer, follower->unsent->str + follower->sent_bytes, size);
        follower->sent_bytes += size;
        return (ssize_t)size;
    }
    if (follower->has_ended || follower->streams->is_closed) {
        return MHD_CONTENT_READER_END_OF_STREAM;
    }
    g_string_truncate(follower->unsent, 0);
    follower->sent_bytes = 0;
    follower->is_suspended = true;
    MHD_suspend_connection(follower->connection);
    return 0;
}

static void on_gone(void *context)
{
    Streams *streams = ((Follower *)context)->streams;
    LOCK_UNTIL_RETURN(&streams->mutex);
    g_ptr_array_remove_fast(streams->followers, context);
}

static bool read_start(const Request *request, int64_t *after_id, GError **error)
{
    static const Field query_fields[] = {{.name = "after", .kind = FIELD_NUMBER, .max = 9e15}, {0}};
    const char *resumed = request_header(request, RESUME_HEADER);
    double after = INFINITY;
    EventCounts counts;
    if (!request_query(request, query_fields, &after, error) ||
        (resumed && !codec_decode_text(query_fields, resumed, &after, error)) ||
        !events_read_counts(request->database, &counts, error)) {
        return false;
    }
    *after_id = (int64_t)MIN(after, (double)counts.last_id);
    return true;
}

/* With the mutex held. */
static bool has_room(const Streams *streams, int64_t token_id, GError **error)
{
    if (streams->followers->len >= FOLLOWER_LIMIT) {
        return fail(error, ERROR_UNAVAILABLE, "the limit of %d open streams is reached",
                    FOLLOWER_LIMIT);
    }
    guint own = 0;
    for (guint i = 0; i < streams->followers->len; i++) {
        own += ((const Follower *)streams->followers->pdata[i])->token_id == token_id;
    }
    return own < token_share_of(FOLLOWER_LIMIT) ||
           fail(error, ERROR_UNAVAILABLE, "the limit of %u open streams for one token is reached",
                own);
}

bool get_events(Request *request, GError **error)
{
    Streams *streams = request->streams;
    int64_t after_id;
    if (!read_start(request, &after_id, error)) {
        return false;
    }
    LOCK_UNTIL_RETURN(&streams->mutex);
    if (!has_room(streams, request->caller->id, error)) {
        return false;
    }
    Follower *follower = g_atomic_rc_box_new(Follower);
    *follower = (Follower){
        .streams = streams,
        .connection = request->connection,
        .authorization = g_strdup(request_header(request, MHD_HTTP_HEADER_AUTHORIZATION)),
        .token_id = request->caller->id,
        .after_id = after_id,
        .last_written_us = g_get_monotonic_time(),
        .unsent = g_string_new("retry: 2000\n\n"),
    };
    g_ptr_array_add(streams->followers, follower);
    reply_response(request, MHD_HTTP_OK, "text/event-stream",
                   MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, on_read,
                                                     follower, on_gone));
    return true;
}
