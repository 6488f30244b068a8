#include "api/cli/sbatch.h"

#include <stdio.h>
#include <string.h>

#include "api/cli/cli.h"
#include "api/cli/sbatch_lines.h"
#include "api/cli/slurm_time.h"
#include "datacenter/formats/file.h"
#include "models/codec.h"

#define SCRIPT_LIMIT_MIB 1
#define COUNT_LIMIT 1000000
#define BYTE_ORDER_MARK "\uFEFF"

typedef struct {
    const char *path;
    const Directive *directive; /* the one that is being read */
    json_t *job;
    json_t *sizes; /* those that make the job's size between them, by their option */
    bool waits;
    bool is_refused;
} Script;

static void warn(const Script *script, const char *problem)
{
    const Directive *directive = script->directive;
    g_autofree char *written = cli_printable(directive->written);
    g_warning("%s:%d: %s %s", script->path, directive->line, written, problem);
}

static json_t *read_count(const char *text, GError **error)
{
    int64_t count;
    if (!g_ascii_string_to_signed(text, 10, 1, COUNT_LIMIT, &count, NULL)) {
        fail(error, ERROR_INPUT, "\"%s\" is not a whole number from 1 to %d", text, COUNT_LIMIT);
        return NULL;
    }
    return json_integer(count);
}

/* Of a range, the least. */
static json_t *read_nodes(const char *text, GError **error)
{
    g_autofree char *least = g_strndup(text, strcspn(text, "-"));
    return read_count(*least ? least : text, error);
}

static json_t *read_memory(const char *text, GError **error)
{
    bool has_unit = !*text || !g_ascii_isdigit(text[strlen(text) - 1]);
    g_autofree char *size = g_strconcat(text, has_unit ? "" : "M", NULL);
    return typed_memory(size, error);
}

static bool take_time(Script *script, const char *value, GError **error)
{
    json_auto_t *limit = slurm_duration(value, error);
    json_object_del(script->job, "time_limit_s");
    json_object_del(script->job, "runtime_s");
    if (json_integer_value(limit) > 0) {
        json_object_set(script->job, "time_limit_s", limit);
        json_object_set(script->job, "runtime_s", limit);
    }
    return limit != NULL;
}

static bool take_memory(Script *script, const char *value, GError **error)
{
    json_t *memory = read_memory(value, error);
    if (memory && json_number_value(memory) == 0) {
        warn(script, "is not honoured: 0 asks for a whole node's memory; give a size");
    }
    return json_object_set_new(script->sizes, script->directive->name, memory) == 0;
}

static bool take_export(Script *script, const char *value, G_GNUC_UNUSED GError **error)
{
    json_t *env = json_object();
    json_object_set_new(script->job, "env", env);
    g_auto(GStrv) items = g_strsplit(value, ",", -1);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        if (g_ascii_strcasecmp(*item, "ALL") == 0) {
            warn(script, "is not honoured for ALL: only variables that are named leave this shell");
        } else if (**item && g_ascii_strcasecmp(*item, "NONE") != 0) {
            json_object_set_new(env, pair[0], json_string(pair[1] ? pair[1] : g_getenv(pair[0])));
        }
    }
    return true;
}

static bool take_dependency(Script *script, const char *value, G_GNUC_UNUSED GError **error)
{
    if (!g_regex_match_simple("^afterok(:\\d{1,18})+(,afterok(:\\d{1,18})+)*$", value, 0, 0)) {
        warn(script, "cannot be honoured: only afterok:ID can, and variables are not expanded");
        script->is_refused = true;
        return true;
    }
    json_t *after = json_array();
    g_auto(GStrv) words = g_strsplit_set(value, ":,", -1);
    for (char **word = words; *word; word++) {
        if (g_ascii_isdigit(**word)) {
            json_array_append_new(after, json_integer(g_ascii_strtoll(*word, NULL, 10)));
        }
    }
    return json_object_set_new(script->job, "after", after) == 0;
}

static bool take_constraint(Script *script, const char *value, GError **error)
{
    if (strpbrk(value, "|[(*")) {
        warn(script, "is not honoured: hosts can only be required to have all of some labels");
        return true;
    }
    g_autofree char *labels = g_strdelimit(g_strdup(value), "&", ',');
    return json_object_set_new(script->job, "labels", typed_list(labels, error)) == 0;
}

static bool take_requeue(Script *script, G_GNUC_UNUSED const char *value,
                         G_GNUC_UNUSED GError **error)
{
    bool requeues = g_str_equal(script->directive->name, "requeue");
    json_object_set_new(script->job, "rerunnable", json_boolean(requeues));
    json_object_set_new(script->job, "retries", requeues ? json_null() : json_integer(0));
    return true;
}

static bool take_wait(Script *script, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
    script->waits = true;
    return true;
}

#define IN_LOGS "is not honoured: sunward logs shows the output"
#define NO_GPUS "is not honoured: jobs get no GPUs or other devices"
#define NO_MAIL "is not honoured: no mail is sent"

/* A row with nothing but its name asks for what is done anyway. */
static const struct Rule {
    const char *option;
    const char *field; /* of the job */
    const char *size;  /* or else of `sizes` */
    TypedReader read;
    bool (*take)(Script *script, const char *value, GError **error);
    const char *problem;
    bool refuses;
} rules[] = {
    {"account", "project", .read = typed_text},
    {"array", "array", .read = typed_text},
    {"begin", "not_before", .read = slurm_moment},
    {"deadline", "deadline", .read = slurm_moment},
    {"job-name", "name", .read = typed_text},
    {"reservation", "reservation", .read = typed_text},
    {"cpus-per-task", .size = "cpus-per-task", .read = read_count},
    {"nodes", .size = "nodes", .read = read_nodes},
    {"ntasks", .size = "ntasks", .read = read_count},
    {"ntasks-per-node", .size = "ntasks-per-node", .read = read_count},
    {"tasks-per-node", .size = "ntasks-per-node", .read = read_count},
    {"mem", .take = take_memory},
    {"mem-per-cpu", .take = take_memory},
    {"constraint", .take = take_constraint},
    {"dependency", .take = take_dependency},
    {"export", .take = take_export},
    {"no-requeue", .take = take_requeue},
    {"requeue", .take = take_requeue},
    {"time", .take = take_time},
    {"wait", .take = take_wait},
    {.option = "parsable"},
    {"hold", .problem = "cannot be honoured: use --begin or --dependency", .refuses = true},
    {"test-only", .problem = "cannot be honoured: use sunward submit --dry-run", .refuses = true},
    {"cpu-freq", .problem = "is not honoured: the scheduler chooses the frequency"},
    {"partition", .problem = "is not honoured: sunward submit --sites limits where it runs"},
    {"output", .problem = IN_LOGS},
    {"error", .problem = IN_LOGS},
    {"gres", .problem = NO_GPUS},
    {"gpus", .problem = NO_GPUS},
    {"mail-type", .problem = NO_MAIL},
    {"mail-user", .problem = NO_MAIL},
};

static const struct Rule *find_rule(const Directive *directive)
{
    static const struct Rule comment = {
        .problem = "is a comment: directives begin in the first column, before the first command"};
    static const struct Rule unknown = {.problem = "is not an option that Sunward knows of sbatch"};
    static const struct Rule several = {
        .problem = "cannot be honoured: a job has tasks of one size", .refuses = true};
    static const struct Rule other = {.problem = "is not honoured"};
    if (directive->is_comment) {
        return &comment;
    }
    if (!directive->name) {
        bool is_separator =
            g_strv_contains((const char *[]){"hetjob", "packjob", NULL}, directive->written);
        return is_separator ? &several : &unknown;
    }
    for (const struct Rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        if (g_str_equal(rule->option, directive->name)) {
            return rule;
        }
    }
    return &other;
}

static bool follow(Script *script, GError **error)
{
    const struct Rule *rule = find_rule(script->directive);
    const char *value = script->directive->value;
    if (rule->problem) {
        warn(script, rule->problem);
        script->is_refused |= rule->refuses;
    }
    if (rule->read) {
        return json_object_set_new(rule->field ? script->job : script->sizes,
                                   rule->field ? rule->field : rule->size,
                                   rule->read(value, error)) == 0;
    }
    return !rule->take || rule->take(script, value, error);
}

static json_int_t size_of(const Script *script, const char *option, json_int_t otherwise)
{
    const json_t *size = json_object_get(script->sizes, option);
    return size ? json_integer_value(size) : otherwise;
}

static void set_variable(json_t *job, const char *name, json_int_t value)
{
    if (!json_object_get(job, "env")) {
        json_object_set_new(job, "env", json_object());
    }
    json_object_set_new(json_object_get(job, "env"), name,
                        json_sprintf("%" JSON_INTEGER_FORMAT, value));
}

/* sbatch runs a script once however many tasks it has, and a Sunward task is a machine that runs
 * it. So a node becomes a task, with the cores of all the tasks on that node. */
static bool settle_size(Script *script, GError **error)
{
    json_int_t tasks = size_of(script, "ntasks", 1);
    json_int_t per_node = size_of(script, "ntasks-per-node", tasks);
    json_int_t nodes = size_of(script, "nodes", (tasks + per_node - 1) / per_node);
    tasks = size_of(script, "ntasks", nodes * per_node);
    per_node = (tasks + nodes - 1) / nodes;
    json_int_t cpus = size_of(script, "cpus-per-task", 1);
    json_object_set_new(script->job, "tasks", json_integer(MIN(nodes, tasks)));
    json_object_set_new(script->job, "cores_per_task", json_integer(per_node * cpus));
    if (per_node > 1) {
        set_variable(script->job, "SLURM_NTASKS", tasks);
        set_variable(script->job, "SLURM_CPUS_PER_TASK", cpus);
    }
    if (MIN(nodes, tasks) > 1) {
        g_warning("%s: --nodes: there is no srun, so the script runs on each of the "
                  "%" JSON_INTEGER_FORMAT " nodes; SLURM_NODEID tells them apart",
                  script->path, MIN(nodes, tasks));
    }
    json_t *memory = json_object_get(script->sizes, "mem");
    const json_t *per_cpu = json_object_get(script->sizes, "mem-per-cpu");
    if (memory && per_cpu) {
        return fail_at(error, script->path, 0, "--mem and --mem-per-cpu exclude each other");
    }
    json_object_set_new(script->job, "memory_gib",
                        per_cpu ? json_real(json_number_value(per_cpu) * (double)(per_node * cpus))
                                : json_incref(memory));
    return true;
}

bool sbatch_is_script(const char *path)
{
    if (g_regex_match_simple("\\.(sh|bash|sbatch|slurm)$", path, G_REGEX_RAW, 0)) {
        return true;
    }
    char start[sizeof BYTE_ORDER_MARK "#!"] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    return g_str_has_prefix(start, "#!") || g_str_equal(start, BYTE_ORDER_MARK "#!");
}

json_t *sbatch_read(const char *path, bool *waits, GError **error)
{
    g_autofree char *text = file_read_text(path, SCRIPT_LIMIT_MIB, error);
    g_autoptr(GArray) directives = text ? sbatch_directives(path, text, error) : NULL;
    if (!directives) {
        return NULL;
    }
    g_autofree char *name = g_filename_display_basename(path);
    json_auto_t *job = json_pack("{ss ss}", "name", name, "script", text);
    json_auto_t *sizes = json_object();
    Script script = {path, .job = job, .sizes = sizes};
    for (guint i = 0; i < directives->len; i++) {
        script.directive = &g_array_index(directives, Directive, i);
        if (!follow(&script, error)) {
            g_prefix_error(error, "%s:%d: %s: ", path, script.directive->line,
                           script.directive->written);
            return NULL;
        }
    }
    if (script.is_refused) {
        fail_at(error, path, 0, "not submitted, since it would not start as the script asks");
        return NULL;
    }
    *waits |= script.waits;
    return settle_size(&script, error) ? g_steal_pointer(&job) : NULL;
}
