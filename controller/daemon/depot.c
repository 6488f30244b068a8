#include "controller/daemon/depot.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "controller/ticker/ticker.h"
#include "datacenter/stores/store_files.h"
#include "sql/files.h"

#define CONNECTION_COUNT 2
#define EXPIRY_INTERVAL_S HOUR_S

struct Depot {
    FilePort port;
    const Fleet *fleet;
    GAsyncQueue *idle_databases;
    Ticker *sweeper;
};

/* A connection, for one step of one stream. */
typedef struct {
    GAsyncQueue *idle;
    Database *database;
} Loan;

static void loan_return(Loan *loan)
{
    g_async_queue_push_front(loan->idle, loan->database);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loan, loan_return)

static Loan loan_take(GAsyncQueue *idle)
{
    return (Loan){idle, g_async_queue_pop(idle)};
}

typedef struct {
    FileStream stream;
    GAsyncQueue *idle_databases;
    StoredFile file;
    int64_t offset;
    GBytes *chunk; /* the last that was fetched, or NULL */
    size_t chunk_left;
} Reading;

static bool fetch_chunk(Reading *self, GError **error)
{
    g_auto(Loan) loan = loan_take(self->idle_databases);
    g_bytes_unref(self->chunk);
    self->chunk = database_connect(loan.database, error)
                      ? files_read_chunk(loan.database, &self->file, self->offset, error)
                      : NULL;
    self->chunk_left = self->chunk ? g_bytes_get_size(self->chunk) : 0;
    return self->chunk != NULL;
}

static gssize read_some(FileStream *stream, void *buffer, size_t size, GError **error)
{
    Reading *self = (Reading *)stream;
    if (self->offset == stream->size_bytes) {
        return 0;
    }
    if (self->chunk_left == 0 && !fetch_chunk(self, error)) {
        return -1;
    }
    size_t chunk_size;
    const char *bytes = g_bytes_get_data(self->chunk, &chunk_size);
    size_t count = MIN(size, self->chunk_left);
    memcpy(buffer, bytes + chunk_size - self->chunk_left, count);
    self->chunk_left -= count;
    self->offset += (int64_t)count;
    return (gssize)count;
}

static void reading_free(FileStream *stream)
{
    g_bytes_unref(((Reading *)stream)->chunk);
    g_async_queue_unref(((Reading *)stream)->idle_databases);
    g_free(stream);
}

static FileStream *open_input(Depot *depot, const JobSpec *spec, const JobFile *input,
                              GError **error)
{
    g_autoptr(GAsyncQueue) idle_databases = g_async_queue_ref(depot->idle_databases);
    g_auto(Loan) loan = loan_take(idle_databases);
    FileKey key;
    StoredFile file;
    if (!files_key_of_input(spec, input, &key, error) || !database_connect(loan.database, error) ||
        !files_find(loan.database, &key, &file, error)) {
        return NULL;
    }
    Reading *self = g_new(Reading, 1);
    *self = (Reading){
        .stream = {file.size_bytes, .read = read_some, .free = reading_free},
        .idle_databases = g_async_queue_ref(idle_databases),
        .file = file,
    };
    return &self->stream;
}

/* The bytes gather in a scratch file, so that a slow guest holds no transaction open. */
typedef struct {
    FileStream stream;
    GAsyncQueue *idle_databases;
    DataSettings limits; /* without its stores */
    int64_t job_id;
    char *project;
    char *name;
    int scratch;
} Writing;

static bool write_some(FileStream *stream, const void *bytes, size_t size, GError **error)
{
    Writing *self = (Writing *)stream;
    stream->size_bytes += (int64_t)size;
    if (stream->size_bytes > API_FILE_LIMIT_BYTES) {
        return fail(error, ERROR_FAILED,
                    "%s is larger than the %d bytes that the API takes; send it to a store",
                    self->name, API_FILE_LIMIT_BYTES);
    }
    return write_all(self->scratch, bytes, size) ||
           fail(error, ERROR_FAILED, "%s cannot be buffered: %s", self->name, g_strerror(errno));
}

static bool commit(FileStream *stream, GError **error)
{
    Writing *self = (Writing *)stream;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(self->scratch, FALSE, error);
    if (!mapped) {
        return false;
    }
    g_autoptr(GBytes) content = g_mapped_file_get_bytes(mapped);
    g_auto(Loan) loan = loan_take(self->idle_databases);
    FileKey key = {self->project, self->job_id, self->name};
    json_auto_t *saved = database_connect(loan.database, error)
                             ? files_save(loan.database, &self->limits, &key, content, error)
                             : NULL;
    return saved != NULL;
}

static void writing_free(FileStream *stream)
{
    Writing *self = (Writing *)stream;
    close(self->scratch);
    g_async_queue_unref(self->idle_databases);
    g_free(self->project);
    g_free(self->name);
    g_free(self);
}

static FileStream *open_output(Depot *depot, const FileTicket *ticket, const JobFile *output,
                               GError **error)
{
    int scratch = scratch_file_open(error);
    if (scratch < 0) {
        return NULL;
    }
    Writing *self = g_new(Writing, 1);
    *self = (Writing){
        .stream = {.write = write_some, .commit = commit, .free = writing_free},
        .idle_databases = g_async_queue_ref(depot->idle_databases),
        .limits.project_limit_gib = depot->fleet->data->project_limit_gib,
        .limits.keep_s = depot->fleet->data->keep_s,
        .job_id = ticket->job_id,
        .project = g_strdup(ticket->spec->project),
        .name = g_strdup(output->path),
        .scratch = scratch,
    };
    return &self->stream;
}

static FileStream *open_stream(FilePort *port, const FileTicket *ticket, GError **error)
{
    Depot *depot = (Depot *)port;
    const JobFile *file = job_file(ticket->spec->data, ticket->direction, ticket->index);
    bool is_input = ticket->direction == DIRECTION_INPUT;
    if (!file->store) {
        return is_input ? open_input(depot, ticket->spec, file, error)
                        : open_output(depot, ticket, file, error);
    }
    /* Asked again, since the configuration may have changed while the job waited. */
    const Store *store = store_for_file(depot->fleet, ticket->spec, ticket->direction, file, error);
    if (!store) {
        return NULL;
    }
    if (is_input) {
        return store_file_read(depot->fleet, store, file->file, error);
    }
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, ticket->job_id);
    g_autoptr(GString) name = g_string_new(file->file);
    g_string_replace(name, JOB_ID_PLACEHOLDER, id, 0);
    return store_file_write(depot->fleet, store, name->str, error);
}

static gint64 sweep_interval_us(const Depot *depot)
{
    return MIN(depot->fleet->data->keep_s, EXPIRY_INTERVAL_S) * G_TIME_SPAN_SECOND;
}

static gint64 sweep(void *context)
{
    Depot *depot = context;
    g_auto(Loan) loan = loan_take(depot->idle_databases);
    g_autoptr(GError) error = NULL;
    if (!database_connect(loan.database, &error) || !files_expire(loan.database, &error)) {
        g_warning("expired files were not deleted: %s", error->message);
    }
    database_disconnect(loan.database);
    return sweep_interval_us(depot);
}

Depot *depot_new(const Fleet *fleet, const Database *database)
{
    Depot *depot = g_new(Depot, 1);
    *depot = (Depot){
        .port.open = open_stream,
        .fleet = fleet,
        .idle_databases = g_async_queue_new_full((GDestroyNotify)database_free),
    };
    for (int i = 0; i < CONNECTION_COUNT; i++) {
        g_async_queue_push(depot->idle_databases, database_new_like(database));
    }
    /* The first comes soon, or a leader that is restarted often would never sweep. */
    gint64 first_wait_us = MIN(sweep_interval_us(depot), G_TIME_SPAN_MINUTE);
    depot->sweeper = ticker_start("expiry", first_wait_us, sweep, depot);
    return depot;
}

void depot_free(Depot *depot)
{
    ticker_stop(depot->sweeper);
    g_async_queue_unref(depot->idle_databases);
    g_free(depot);
}

FilePort *depot_port(Depot *depot)
{
    return &depot->port;
}
