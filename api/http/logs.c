#include "sql/logs.h"

#include "api/http/documents.h"
#include "api/http/handlers.h"

#define STREAM_COUNT 2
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

static bool reply_streams(Request *request, const JobRecord *job, const LogQuery *query,
                          GError **error)
{
    bool complete = job_state_is_final(job->state);
    json_auto_t *json = json_pack("{sI ss si si sb}", "id", (json_int_t)job->id, "state",
                                  job_state_names[job->state], "task", query->task, "tasks",
                                  count_tasks(job), "complete", complete);
    for (OutputStream stream = 0; stream < STREAM_COUNT; stream++) {
        g_autoptr(GString) log = read_stream(request, job, query, stream, error);
        if (!log) {
            return false;
        }
        if (!complete) {
            hold_back_partial_character(log);
        }
        g_autofree char *text = g_utf8_make_valid(log->str, (gssize)log->len);
        put(json, stream_names[stream], json_string_nocheck(text));
        put(json, offset_names[stream], json_integer(query->offsets[stream] + (int64_t)log->len));
    }
    return reply_json(request, MHD_HTTP_OK, g_steal_pointer(&json));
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
