#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "api/cli/display.h"
#include "api/cli/workflow_client.h"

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

static bool print_job(const CliCall *call, Client *client, const json_t *listed, GError **error)
{
    g_autofree char *path = client_id_path("job", number_at(listed, "id").text, "", error);
    Stream output = {"stdout", stdout, 0};
    Stream errors = {"stderr", stderr, 0};
    while (path) {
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

/* One job after another, each after those that it waits for. */
static bool print_workflow(const CliCall *call, Client *client, GError **error)
{
    if (call->json) {
        return fail(error, ERROR_INPUT, "--json takes one job; sunward jobs --workflow lists them");
    }
    json_auto_t *filters = json_pack("{ss}", "workflow", call->arguments[0]);
    json_auto_t *list = client_list("jobs", filters, G_MAXSIZE, error);
    const json_t *jobs = json_object_get(list, "jobs");
    for (size_t i = json_array_size(jobs); i-- > 0;) {
        const json_t *job = json_array_get(jobs, i);
        g_autofree char *label = job_label(job);
        g_autofree char *printable = cli_printable(label);
        g_message("job %s, %s:", number_at(job, "id").text, printable);
        if (!print_job(call, client, job, error)) {
            return false;
        }
    }
    return list != NULL;
}

static bool run(const CliCall *call, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    json_auto_t *found =
        client ? client_call_job_or_workflow(client, NULL, call->arguments[0], error) : NULL;
    return found && (is_workflow(found) ? print_workflow(call, client, error)
                                        : print_job(call, client, found, error));
}

const CliCommand logs_command = {
    .name = "logs",
    .usage = "JOB | WORKFLOW",
    .summary = "Print what a job wrote to its standard output and standard error",
    .example = "sunward logs --follow 1",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
