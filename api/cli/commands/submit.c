#include <stdio.h>

#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/job_files.h"
#include "api/cli/job_source.h"
#include "api/cli/typed.h"
#include "api/cli/workflow_client.h"
#include "datacenter/formats/yaml.h"
#include "models/units.h"

/* Sbatch needs no time either, and an estimate stops nothing. */
#define SCRIPT_RUNTIME_S HOUR_S

/* An option for each field of a job: its name, the field, its reader, its help and its value. */
#define JOB_OPTIONS(OPTION)                                                                        \
    OPTION("runtime", runtime_s, duration, "How long it takes at full speed", "1h30m")             \
    OPTION("cores", cores_per_task, number, "Cores for each task (default 1)", "N")                \
    OPTION("tasks", tasks, number, "Tasks, which start together (default 1)", "N")                 \
    OPTION("memory", memory_gib, memory, "Memory for each task", "8G")                             \
    OPTION("deadline", deadline, time, "When it must have ended; until then it may wait", "+6h")   \
    OPTION("not-before", not_before, time, "When it may start", "22:00")                           \
    OPTION("time-limit", time_limit_s, duration, "Stop it after so long at full speed", "2h")      \
    OPTION("cpu-bound", cpu_bound, number, "The share that slows with the clock (default 1)", "R") \
    OPTION("sites", sites, list, "Where it may run (default anywhere)", "A,B")                     \
    OPTION("home-site", home_site, text, "The site that savings are counted against", "SITE")      \
    OPTION("architecture", architecture, text, "That of its hosts", "x86_64")                      \
    OPTION("labels", labels, list, "What its hosts must have", "A,B")                              \
    OPTION("host-memory", host_memory_gib, memory, "The least that its hosts have", "512G")        \
    OPTION("array", array, text, "A job for each index, with at most so many at once", "0-99%4")   \
    OPTION("after", after, list, "Jobs, arrays or workflows that must succeed first", "ID,ID")     \
    OPTION("priority", priority, number, "Among its project's jobs (default 0)", "N")              \
    OPTION("reservation", reservation, text, "The reservation that it runs in", "NAME")            \
    OPTION("shape", shape, yaml, "Its other sizes, as in docs/shapes.md", "YAML")                  \
    OPTION("retries", retries, number, "Reruns after a lost host (default 3)", "N")                \
    OPTION("image", image, text, "What its VMs boot (default the tiny guest)", "NAME")             \
    OPTION("name", name, text, "A label", "TEXT")                                                  \
    OPTION("project", project, text, "Whom it is accounted to", "NAME")

#define MEMBER(option, field, reader, help, value) char *field;
static struct {
    JOB_OPTIONS(MEMBER)
} given;

static char *idempotency_key;
static char **inputs;
static char **outputs;
static char **variables;
static char **settings;
static gboolean interactive;
static gboolean preemptible;
static gboolean migratable;
static gboolean rerunnable;
static gboolean waits;
static gboolean dry_run;

#define ENTRY(option, field, reader, help, value)                                                  \
    {option, 0, 0, G_OPTION_ARG_STRING, &given.field, help, value},
static const GOptionEntry options[] = {
    JOB_OPTIONS(ENTRY) /* first, in the order of `fields` */
    {"input", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &inputs,
     "A local file, upload:NAME, STORE:FILE or job:ID:FILE, then =PATH; repeat it", "FILE"},
    {"output", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &outputs,
     "A path to return, or STORE:FILE=PATH, then @SIZE; repeat it", "FILE"},
    {"env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &variables,
     "A variable, by default with its value here; repeat it", "NAME[=VALUE]"},
    {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings,
     "Any field of the API's job, in YAML; repeat it", "FIELD=VALUE"},
    {"interactive", 0, 0, G_OPTION_ARG_NONE, &interactive,
     "It may use the cores that are kept for interactive work", NULL},
    {"preemptible", 0, 0, G_OPTION_ARG_NONE, &preemptible, "It may be saved and resumed", NULL},
    {"migratable", 0, 0, G_OPTION_ARG_NONE, &migratable, "It may be moved while it runs", NULL},
    {"rerunnable", 0, 0, G_OPTION_ARG_NONE, &rerunnable,
     "It may be run again while a silent host might still run it", NULL},
    {"wait", 0, 0, G_OPTION_ARG_NONE, &waits, "Wait for its end; fail unless it succeeds", NULL},
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only say where and when it would run", NULL},
    {"idempotency-key", 0, 0, G_OPTION_ARG_STRING, &idempotency_key,
     "A repeat with this key returns the same job; give times in full", "KEY"},
    G_OPTION_ENTRY_NULL,
};

static json_t *typed_yaml(const char *text, GError **error)
{
    return yaml_to_json(text, strlen(text), error);
}

#define FIELD_READER(option, field, reader, help, value) {#field, typed_##reader},
static const struct {
    const char *key;
    TypedReader read;
} fields[] = {JOB_OPTIONS(FIELD_READER)};

static bool apply_options(json_t *spec, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (!typed_set(spec, fields[i].key, &options[i], fields[i].read, error)) {
            return false;
        }
    }
    /* A switch is named as its field is. */
    const gboolean *const switches[] = {&interactive, &preemptible, &migratable, &rerunnable};
    for (const GOptionEntry *option = options; option->long_name; option++) {
        for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
            if (option->arg_data == switches[i] && *switches[i]) {
                json_object_set_new(spec, option->long_name, json_true());
            }
        }
    }
    return job_set_variables(spec, variables, error) && job_set_fields(spec, settings, error);
}

static json_t *read_spec(const CliCall *call, JobSource source, GError **error)
{
    bool script_waits = false;
    json_auto_t *spec = job_source_read(call, source, &script_waits, error);
    if (!spec || !apply_options(spec, error)) {
        return NULL;
    }
    waits |= script_waits && !dry_run;
    if (source == GIVEN_COMMAND && !json_object_get(spec, "runtime_s")) {
        fail(error, ERROR_INPUT, "give --runtime, an estimate such as 10m, before the command");
        return NULL;
    }
    if (source == GIVEN_SCRIPT && !json_object_get(spec, "runtime_s")) {
        g_message("the script gives no --time, so it is planned as an hour; --runtime says better");
        json_object_set_new(spec, "runtime_s", json_integer(SCRIPT_RUNTIME_S));
    }
    return g_steal_pointer(&spec);
}

static void display_id(const json_t *job)
{
    puts(number_at(job, "id").text);
    fflush(stdout);
}

static bool wait_for_end(const CliCall *call, Client *client, const json_t *submitted,
                         GError **error)
{
    if (!call->json) {
        display_id(submitted);
    }
    if (is_workflow(submitted)) {
        return workflow_follow(call, client, number_at(submitted, "id").text, error);
    }
    g_autofree char *path = client_id_path("job", number_at(submitted, "id").text, "", error);
    json_auto_t *job = path ? client_await(client, path, has_ended, error) : NULL;
    if (!job) {
        return false;
    }
    if (call->json) {
        cli_print_json(job);
    }
    if (!g_str_equal(text_at(job, "state"), "succeeded")) {
        return fail(error, ERROR_FAILED, "job %s %s (exit code %s): %s", number_at(job, "id").text,
                    text_at(job, "state"), number_at(job, "exit_code").text,
                    text_at(job, "reason"));
    }
    g_message("job %s succeeded at %s%s", number_at(job, "id").text, text_at(job, "site"),
              flag_at(job, "late") ? ", after its deadline" : "");
    return true;
}

static bool run(const CliCall *call, GError **error)
{
    if (waits && dry_run) {
        return fail(error, ERROR_INPUT, "--dry-run makes no job for --wait to wait for");
    }
    JobSource source = job_source_of(call);
    json_auto_t *spec = read_spec(call, source, error);
    g_autoptr(Client) client = spec ? client_new(error) : NULL;
    if (!client || !job_files_attach(client, spec, inputs, outputs, error)) {
        return false;
    }
    g_autofree char *path = g_strconcat(source == GIVEN_WORKFLOW ? "/v1/workflows" : "/v1/jobs",
                                        dry_run ? "?dry_run=true" : "", NULL);
    ClientRequest request = {"POST", path, spec, .idempotency_key = idempotency_key};
    json_auto_t *reply = client_call(client, &request, error);
    if (reply && waits) {
        return wait_for_end(call, client, reply, error);
    }
    return display_reply(call, g_steal_pointer(&reply), dry_run ? display_explanation : display_id);
}

const CliCommand submit_command = {
    .name = "submit",
    .usage = "SCRIPT [ARGUMENT...] | WORKFLOW.yaml | -- COMMAND [ARGUMENT...]",
    .summary = "Submit a job, an array or a workflow, and print its id",
    .example = "sunward submit --runtime 1h --cores 4 --deadline +6h -- sh -c 'echo hi'",
    .options = options,
    .min_arguments = 1,
    .max_arguments = INT_MAX,
    .options_first = true,
    .run = run,
};
