#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "api/cli/client.h"
#include "api/cli/display.h"

#define POLL_INTERVAL_US (250 * G_TIME_SPAN_MILLISECOND)
#define UTF8_INCOMPLETE ((gunichar)-2)

static gboolean follow;
static int task;

static const GOptionEntry options[] = {
    {"follow", 'f', 0, G_OPTION_ARG_NONE, &follow, "Keep printing until the job ends", NULL},
    {"task", 0, 0, G_OPTION_ARG_INT, &task, "Of this task, counted from 0 (default 0)", "N"},
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    const char *name;
    FILE *file;
    size_t offset;
} Stream;

/* A guest must not steer the terminal. Returns how much was shown, which leaves out the start of
 * a character that is not all there yet. */
static size_t show_on_terminal(const GString *log, bool complete, FILE *file)
{
    size_t shown = 0;
    while (shown < log->len) {
        const char *next = log->str + shown;
        size_t left = log->len - shown;
        gunichar character = g_utf8_get_char_validated(next, (gssize)left);
        if (character == UTF8_INCOMPLETE && !complete && strlen(next) == left) {
            break;
        }
        bool valid = g_unichar_validate(character);
        size_t size = valid ? (size_t)(g_utf8_next_char(next) - next) : 1;
        if (valid && (!g_unichar_iscntrl(character) || g_ascii_isspace(*next))) {
            fwrite(next, 1, size, file);
        } else {
            fputc('?', file);
        }
        shown += size;
    }
    return shown;
}

static bool copy_stream(Client *client, const char *job_path, Stream *stream, bool complete,
                        GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/logs?task=%d&raw=%s&%s_offset=%zu", job_path, task,
                                            stream->name, stream->name, stream->offset);
    g_autoptr(GString) log = client_fetch(client, &(ClientRequest){.path = path}, error);
    if (!log) {
        return false;
    }
    stream->offset += isatty(fileno(stream->file)) ? show_on_terminal(log, complete, stream->file)
                                                   : fwrite(log->str, 1, log->len, stream->file);
    return fflush(stream->file) == 0 || fail(error, ERROR_FAILED, "cannot write the output");
}

static bool print_json(Client *client, const char *job_path, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/logs?task=%d", job_path, task);
    json_auto_t *logs = client_call(client, &(ClientRequest){.path = path}, error);
    if (logs) {
        cli_print_json(logs);
    }
    return logs != NULL;
}

static void note_other_tasks(const json_t *job)
{
    int tasks = (int)json_integer_value(json_object_get(job, "tasks"));
    if (tasks > 1) {
        g_message("this is task %d; --task chooses from 0 to %d", task, tasks - 1);
    }
}

static bool run(const CliCall *call, GError **error)
{
    g_autofree char *path = client_id_path("job", call->arguments[0], "", error);
    g_autoptr(Client) client = path ? client_new(error) : NULL;
    Stream output = {"stdout", stdout, 0};
    Stream errors = {"stderr", stderr, 0};
    while (client) {
        json_auto_t *job = client_call(client, &(ClientRequest){.path = path}, error);
        bool complete = has_ended(job);
        if (!job || (!call->json && (!copy_stream(client, path, &output, complete, error) ||
                                     !copy_stream(client, path, &errors, complete, error)))) {
            return false;
        }
        if (complete || !follow) {
            note_other_tasks(job);
            return !call->json || print_json(client, path, error);
        }
        client_be_patient(client);
        g_usleep(POLL_INTERVAL_US);
    }
    return false;
}

const CliCommand logs_command = {
    .name = "logs",
    .usage = "JOB",
    .summary = "Print what a job wrote to its standard output and standard error",
    .example = "sunward logs --follow 1",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
