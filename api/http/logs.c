#include "sql/logs.h"

#include "api/http/handlers.h"
#include "api/http/sheet.h"
#include "api/http/spool.h"

#define STREAM_COUNT 2
#define SPOOLED_FROM_BYTES (1 << 20)
#define NOT_RAW (-1)
#define UTF8_INCOMPLETE ((gunichar)-2)
#define UTF8_LENGTH_LIMIT 4

typedef struct {
    int task;
    int raw; /* an OutputStream, or NOT_RAW */
    int offsets[STREAM_COUNT];
} LogQuery;

static const char *const stream_names[] = {"stdout", "stderr", NULL};
static const char *const offset_names[] = {"stdout_offset", "stderr_offset"};

static const Field query_fields[] = {
    {FIELD(LogQuery, task, FIELD_INT), .max = INT_MAX},
    {FIELD(LogQuery, raw, FIELD_CHOICE), .choices = stream_names},
    {"stdout_offset", offsetof(LogQuery, offsets[STREAM_STDOUT]), FIELD_INT, .max = INT_MAX},
    {"stderr_offset", offsetof(LogQuery, offsets[STREAM_STDERR]), FIELD_INT, .max = INT_MAX},
    {0},
};

static GString *read_stream(const Request *request, const JobRecord *job, const LogQuery *query,
                            OutputStream stream, GError **error)
{
    const AttemptRecord *last = job_record_attempt(job);
    OutputChunk from = {
        .job_id = job->id,
        .attempt = last ? last->attempt.number : 0,
        .rank = query->task,
        .stream = stream,
        .offset = query->offsets[stream],
    };
    return logs_read(request->database, &from, error);
}

/* Leaves a character that is not all there yet for the next read. */
static void hold_back_partial_character(GString *log)
{
    for (gsize tail = 1; tail < UTF8_LENGTH_LIMIT && tail <= log->len; tail++) {
        const char *start = log->str + log->len - tail;
        if (!memchr(start, '\0', tail) &&
            g_utf8_get_char_validated(start, (gssize)tail) == UTF8_INCOMPLETE) {
            g_string_truncate(log, log->len - tail);
            return;
        }
    }
}

/* A moldable job has the tasks that it was launched with. */
static int count_tasks(const JobRecord *job)
{
    const AttemptRecord *attempt = job_record_attempt(job);
    json_auto_t *spec = attempt ? NULL : json_loads(job->spec, 0, NULL);
    json_int_t tasks = json_integer_value(json_object_get(spec, "tasks"));
    for (size_t i = 0; attempt && i < json_array_size(attempt->shares); i++) {
        tasks += json_integer_value(json_object_get(json_array_get(attempt->shares, i), "tasks"));
    }
    return (int)tasks;
}

static void write_logs(Sheet *sheet, const JobRecord *job, const LogQuery *query,
                       GString *const *logs)
{
    bool complete = job_state_is_final(job->state);
    sheet_number(sheet, "id", (double)job->id);
    sheet_text(sheet, "state", job_state_names[job->state]);
    sheet_number(sheet, "task", query->task);
    sheet_number(sheet, "tasks", count_tasks(job));
    sheet_flag(sheet, "complete", complete);
    for (OutputStream stream = 0; stream < STREAM_COUNT; stream++) {
        if (!complete) {
            hold_back_partial_character(logs[stream]);
        }
        sheet_bytes(sheet, stream_names[stream], logs[stream]);
        sheet_number(sheet, offset_names[stream],
                     (double)(query->offsets[stream] + logs[stream]->len));
    }
}

static bool reply_streams(Request *request, const JobRecord *job, const LogQuery *query,
                          GError **error)
{
    g_autoptr(GString) output = read_stream(request, job, query, STREAM_STDOUT, error);
    g_autoptr(GString) errors =
        output ? read_stream(request, job, query, STREAM_STDERR, error) : NULL;
    if (!errors) {
        return false;
    }
    GString *const logs[] = {[STREAM_STDOUT] = output, [STREAM_STDERR] = errors};
    Sheet sheet;
    if (output->len + errors->len < SPOOLED_FROM_BYTES) {
        sheet_begin_reply(&sheet);
        write_logs(&sheet, job, query, logs);
        return reply_sheet(request, MHD_HTTP_OK, &sheet);
    }
    g_autoptr(FILE) spool = spool_open(error);
    if (!spool) {
        return false;
    }
    sheet = (Sheet){.file = spool};
    sheet_open(&sheet, NULL, '{');
    write_logs(&sheet, job, query, logs);
    sheet_close(&sheet, '}');
    return reply_spool(request, "application/json", spool, error);
}

/* The job is read first, so that output is never called complete while some is missing. */
bool get_logs(Request *request, GError **error)
{
    LogQuery query = {.raw = NOT_RAW};
    g_auto(JobRecord) job = {0};
    if (!request_query(request, query_fields, &query, error) ||
        !jobs_read(request->database, request->id, &job, error)) {
        return false;
    }
    int tasks = count_tasks(&job);
    if (query.task >= tasks) {
        return fail_field(error, "", "task", "must be from 0 to %d for this job", tasks - 1);
    }
    if (query.raw == NOT_RAW) {
        return reply_streams(request, &job, &query, error);
    }
    GString *log = read_stream(request, &job, &query, query.raw, error);
    if (!log) {
        return false;
    }
    size_t size = log->len;
    return reply_bytes(request, MHD_HTTP_OK, "application/octet-stream", g_string_free(log, FALSE),
                       size);
}
