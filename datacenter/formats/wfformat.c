#include "datacenter/formats/wfformat.h"

#include <math.h>

#include "models/job_spec.h"

#define TASKS_PATH "workflow.specification.tasks"

/* The parts of a document, each by its id. */
typedef struct {
    WfFormatUse use;
    json_t *runs;
    json_t *files;
    json_t *writers; /* a task's id, by the id of a file that it writes */
    json_t *jobs;    /* those made so far */
} Index;

static void index_clear(Index *index)
{
    json_decref(index->runs);
    json_decref(index->files);
    json_decref(index->writers);
    json_decref(index->jobs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Index, index_clear)

bool wfformat_is(const json_t *json)
{
    return json_is_object(json_object_get(json, "workflow"));
}

static const char *id_of(const json_t *item)
{
    return json_string_value(json_object_get(item, "id"));
}

static json_t *by_id(const json_t *list)
{
    json_t *items = json_object();
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_object_set(items, id_of(json_array_get(list, i)), json_array_get(list, i));
    }
    return items;
}

static bool check_ids(const json_t *task, const char *place, GError **error)
{
    for (const char *const *key =
             (const char *[]){"parents", "children", "inputFiles", "outputFiles", NULL};
         *key; key++) {
        const json_t *list = json_object_get(task, *key);
        bool is_valid = !list || json_is_array(list);
        for (size_t i = 0; is_valid && i < json_array_size(list); i++) {
            is_valid = json_is_string(json_array_get(list, i));
        }
        if (!is_valid) {
            return fail_field(error, place, *key, "must be a list of ids");
        }
    }
    return id_of(task) || fail_field(error, place, "id", "is required");
}

static json_t *read_command(const json_t *run, WfFormatUse use)
{
    const json_t *recorded = json_object_get(run, "command");
    json_t *program = json_object_get(recorded, "program");
    if (use == WFFORMAT_TO_SIMULATE || !program) {
        return use == WFFORMAT_TO_SIMULATE ? json_pack("[s]", "true") : NULL;
    }
    json_t *command = json_pack("[O]", program);
    json_array_extend(command, json_object_get(recorded, "arguments"));
    return command;
}

static bool add_job(Index *index, const json_t *task, const char *place, GError **error)
{
    const char *id = id_of(task);
    const json_t *run = json_object_get(index->runs, id);
    json_t *runtime = json_object_get(run, "runtimeInSeconds");
    json_auto_t *command = read_command(run, index->use);
    if (json_object_get(index->jobs, id)) {
        return fail_field(error, place, "id", "an earlier task is also \"%.256s\"", id);
    }
    if (!json_is_number(runtime) || !command) {
        return fail_field(error, place, "", "\"%.256s\" has no %s in workflow.execution.tasks", id,
                          json_is_number(runtime) ? "command" : "runtimeInSeconds");
    }
    json_t *parents = json_object_get(task, "parents");
    json_t *job = json_pack("{ss sO sO so}", "name", id, "command", command, "runtime_s", runtime,
                            "after", parents ? json_copy(parents) : json_array());
    double cores = ceil(json_number_value(json_object_get(run, "coreCount")));
    double memory_gib = json_number_value(json_object_get(run, "memoryInBytes")) / BYTES_PER_GIB;
    json_object_set_new(job, "cores_per_task", cores > 1 ? number_to_json(cores) : NULL);
    json_object_set_new(job, "memory_gib", memory_gib > 0 ? json_real(memory_gib) : NULL);
    json_object_set_new(index->jobs, id, job);
    const json_t *outputs = json_object_get(task, "outputFiles");
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        json_object_set(index->writers, json_string_value(json_array_get(outputs, i)),
                        json_object_get(task, "id"));
    }
    return true;
}

/* Recorded files may have absolute paths, and a job's lie below its working directory. */
static json_t *file_entry(const Index *index, const char *id, bool is_input, const char *task)
{
    const char *path = id;
    while (*path == '/' || g_str_has_prefix(path, "./")) {
        path++;
    }
    json_t *size = json_object_get(json_object_get(index->files, id), "sizeInBytes");
    json_t *entry = json_pack("{ss sO*}", "path", path, "size_bytes", size);
    json_t *writer = json_object_get(index->writers, id);
    if (is_input && writer && !g_str_equal(json_string_value(writer), task)) {
        json_object_set(entry, "job", writer);
    } else if (is_input) {
        json_object_set_new(entry, "upload", json_string(path));
    }
    return entry;
}

static json_t *file_entries(const Index *index, const json_t *task, bool is_input)
{
    const json_t *ids = json_object_get(task, is_input ? "inputFiles" : "outputFiles");
    json_auto_t *seen = json_object();
    json_t *entries = json_array_size(ids) > 0 ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        if (!json_object_get(seen, id)) {
            json_object_set(seen, id, json_true());
            json_array_append_new(entries, file_entry(index, id, is_input, id_of(task)));
        }
    }
    return entries;
}

/* An edge counts from whichever end names it. */
static bool connect_job(const Index *index, const json_t *task, const char *place, GError **error)
{
    json_t *job = json_object_get(index->jobs, id_of(task));
    json_object_set_new(job, "inputs", file_entries(index, task, true));
    json_object_set_new(job, "outputs", file_entries(index, task, false));
    const json_t *children = json_object_get(task, "children");
    for (size_t i = 0; i < json_array_size(children); i++) {
        const char *child = json_string_value(json_array_get(children, i));
        if (json_array_append(json_object_get(json_object_get(index->jobs, child), "after"),
                              json_object_get(task, "id")) != 0) {
            return fail_field(error, place, "children", "no task has the id \"%.256s\"", child);
        }
    }
    return true;
}

static void drop_repeats(json_t *job)
{
    const json_t *after = json_object_get(job, "after");
    json_auto_t *seen = json_object();
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(after); i++) {
        json_t *name = json_array_get(after, i);
        if (!json_object_get(seen, json_string_value(name))) {
            json_object_set(seen, json_string_value(name), json_true());
            json_array_append(kept, name);
        }
    }
    json_object_set_new(job, "after", kept);
}

static bool read_tasks(Index *index, const json_t *tasks, GError **error)
{
    if (json_array_size(tasks) == 0) {
        return fail_field(error, "", TASKS_PATH, "must list the tasks, as in WfFormat 1.5");
    }
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        g_autofree char *place = g_strdup_printf(TASKS_PATH "[%zu]", i);
        if (!check_ids(json_array_get(tasks, i), place, error) ||
            !add_job(index, json_array_get(tasks, i), place, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        g_autofree char *place = g_strdup_printf(TASKS_PATH "[%zu]", i);
        if (!connect_job(index, json_array_get(tasks, i), place, error)) {
            return false;
        }
    }
    return true;
}

json_t *wfformat_to_workflow(const json_t *json, WfFormatUse use, GError **error)
{
    const json_t *workflow = json_object_get(json, "workflow");
    const json_t *specification = json_object_get(workflow, "specification");
    g_auto(Index) index = {
        .use = use,
        .runs = by_id(json_object_get(json_object_get(workflow, "execution"), "tasks")),
        .files = by_id(json_object_get(specification, "files")),
        .writers = json_object(),
        .jobs = json_object(),
    };
    if (!read_tasks(&index, json_object_get(specification, "tasks"), error)) {
        return NULL;
    }
    json_t *jobs = json_array();
    const char *id;
    json_t *job;
    json_object_foreach (index.jobs, id, job) {
        drop_repeats(job);
        json_array_append(jobs, job);
    }
    json_t *document = json_pack("{so}", "jobs", jobs);
    /* A job's own keys beside the record, such as a deadline, are the workflow's. */
    for (const Field *field = job_spec_fields; field->name; field++) {
        json_object_set(document, field->name, json_object_get(json, field->name));
    }
    return document;
}
