/* A workflow's storage, and its form as a document. */
#include "models/workflow.h"

#include <string.h>

#define NESTING_LIMIT 16
#define MIB_BYTES ((size_t)1 << 20)
#define BYTE_ORDER_MARK "\uFEFF"

static void member_clear(void *data)
{
    Member *member = data;
    job_spec_clear(&member->spec);
    json_decref(member->json);
}

static void group_clear(void *data)
{
    WorkflowGroup *group = data;
    g_free(group->path);
    g_free(group->prefix);
    g_free(group->name);
    g_strfreev(group->after);
}

static void wait_clear(void *wait)
{
    g_array_unref(((Wait *)wait)->links);
}

static GArray *list_new(guint size, GDestroyNotify clear)
{
    GArray *list = g_array_new(FALSE, FALSE, size);
    g_array_set_clear_func(list, clear);
    return list;
}

Workflow *workflow_new(void)
{
    Workflow *workflow = g_new(Workflow, 1);
    *workflow = (Workflow){
        .members = list_new(sizeof(Member), member_clear),
        .groups = list_new(sizeof(WorkflowGroup), group_clear),
        .waits = list_new(sizeof(Wait), wait_clear),
        .order = list_new(sizeof(int), NULL),
        .names = g_hash_table_new(g_str_hash, g_str_equal),
    };
    WorkflowGroup whole = {.path = g_strdup(""), .prefix = g_strdup(""), .parent = NO_INDEX};
    g_array_append_val(workflow->groups, whole);
    return workflow;
}

void workflow_free(Workflow *workflow)
{
    if (workflow) {
        g_array_unref(workflow->members);
        g_array_unref(workflow->groups);
        g_array_unref(workflow->waits);
        g_array_unref(workflow->order);
        g_hash_table_unref(workflow->names);
        g_free(workflow);
    }
}

Member *workflow_add(Workflow *workflow, int group, int position, Time submitted)
{
    Member blank = {.submitted = submitted, .group = group, .position = position};
    g_array_append_val(workflow->members, blank);
    for (; group != NO_INDEX; group = workflow_group(workflow, group)->parent) {
        workflow_group(workflow, group)->end = (int)workflow->members->len;
    }
    return workflow_member(workflow, workflow->members->len - 1);
}

GArray *member_indices(const Member *member)
{
    GArray *indices = member->spec.array ? list_new(sizeof(int), NULL) : NULL;
    if (indices) {
        job_array_parse(member->spec.array, &(JobArray){0}, indices, NULL);
    }
    return indices;
}

bool workflow_grow(Workflow *workflow, size_t bytes, GError **error)
{
    workflow->size_bytes += bytes;
    return workflow->size_bytes <= WORKFLOW_SIZE_LIMIT_MIB * MIB_BYTES ||
           fail_field(error, "", "jobs",
                      "would take more than the limit of %d MiB; only an array holds its script "
                      "and env once for all its jobs",
                      WORKFLOW_SIZE_LIMIT_MIB);
}

static char *item_path(const WorkflowGroup *group, int position)
{
    return g_strdup_printf("%s%sjobs[%d]", group->path, *group->path ? "." : "", position);
}

static bool blame_path(const char *path, GError **error)
{
    if (*path) {
        g_prefix_error(error, "%s.", path);
    }
    return false;
}

bool workflow_blame(const Workflow *workflow, const Member *member, GError **error)
{
    if (!error || member->position == NO_INDEX) {
        return false;
    }
    const char *name =
        member->json ? json_string_value(json_object_get(member->json, "name")) : member->spec.name;
    if (name) {
        g_autofree char *message = (*error)->message;
        (*error)->message = g_strdup_printf("%s (job \"%.256s\")", message, name);
    }
    if (!member->json || (*error)->code != ERROR_FIELD) {
        return false;
    }
    g_autofree char *path = item_path(workflow_group(workflow, member->group), member->position);
    return blame_path(path, error);
}

void job_json_tidy_script(json_t *job)
{
    const json_t *script = json_object_get(job, "script");
    const char *text = json_string_value(script);
    if (!text || strlen(text) != json_string_length(script)) {
        return;
    }
    if (!json_object_get(job, "command")) {
        json_object_set_new(job, "command", json_pack("[s]", "script"));
    }
    size_t mark = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    /* Only the first line tells, since a script with plain line ends may mean the others. */
    const char *line_end = strchr(text, '\n');
    bool has_returns = line_end && line_end > text && line_end[-1] == '\r';
    if (mark || has_returns) {
        g_auto(GStrv) lines = g_strsplit(text + mark, "\r\n", has_returns ? -1 : 1);
        g_autofree char *mended = g_strjoinv("\n", lines);
        json_object_set_new(job, "script", json_string(mended));
    }
}

bool workflow_is_needed(const json_t *json)
{
    size_t index;
    json_t *input;
    json_array_foreach (json_object_get(json, "inputs"), index, input) {
        if (json_is_string(json_object_get(input, "job"))) {
            return true;
        }
    }
    const json_t *array = json_object_get(json, "array");
    return json_array_size(json) > 0 || json_object_get(json, "jobs") ||
           (array && !json_is_null(array)) || json_array_size(json_object_get(json, "after")) > 0;
}

/* What a list hands down to its items. */
typedef struct {
    int group;
    int depth;
    json_t *defaults;
    size_t inherited_bytes;
    Time not_before;
    Time deadline;
    Time submitted;
} Scope;

static void bind_time(json_t *json, const char *key, Time *own, Time bound)
{
    *own = bound;
    if (bound != TIME_NEVER) {
        json_object_set_new_nocheck(json, key, time_to_json(bound));
    }
}

static Time later_start(Time first, Time second)
{
    return first == TIME_NEVER || second == TIME_NEVER ? MIN(first, second) : MAX(first, second);
}

/* The item's variables join those that it inherits. Its other keys replace theirs. */
static json_t *inherit(const json_t *item, json_t *defaults)
{
    json_t *json = json_copy((json_t *)item);
    json_object_update_missing(json, defaults);
    json_t *own = json_object_get(item, "env");
    json_t *inherited = json_object_get(defaults, "env");
    if (json_is_object(own) && json_is_object(inherited)) {
        json_t *env = json_copy(inherited);
        json_object_update(env, own);
        json_object_set_new(json, "env", env);
    }
    return json;
}

static bool read_member(Workflow *workflow, const Scope *scope, json_t *item, int position,
                        GError **error)
{
    if (workflow->members->len == WORKFLOW_JOB_LIMIT) {
        return fail_field(error, "", "jobs", "has more than the limit of %d", WORKFLOW_JOB_LIMIT);
    }
    Member *member = workflow_add(workflow, scope->group, position, scope->submitted);
    json_t *json = member->json =
        json_object_size(scope->defaults) > 0 ? inherit(item, scope->defaults) : json_incref(item);
    const char *prefix = workflow_group(workflow, scope->group)->prefix;
    const json_t *name = json_object_get(json, "name");
    if (*prefix && json_is_string(name)) {
        json_object_set_new(json, "name", json_sprintf("%s%s", prefix, json_string_value(name)));
    }
    job_json_tidy_script(json);
    JobSpec *spec = &member->spec;
    if (!job_spec_from_json(json, spec, error)) {
        return workflow_blame(workflow, member, error);
    }
    bind_time(json, "deadline", &spec->deadline, MIN(spec->deadline, scope->deadline));
    bind_time(json, "not_before", &spec->not_before,
              later_start(spec->not_before, scope->not_before));
    return job_spec_check(spec, error) || workflow_blame(workflow, member, error);
}

/* Checks a list's own keys as a job's, so that a mistake is blamed where it was made. */
static bool read_heading(const json_t *json, WorkflowGroup *group, Scope *scope, GError **error)
{
    json_auto_t *own = json_copy((json_t *)json);
    json_object_del(own, "jobs");
    json_auto_t *sample = json_pack("{s[s] si}", "command", "true", "runtime_s", 0);
    json_object_update(sample, own);
    g_auto(JobSpec) spec;
    if (!job_spec_from_json(sample, &spec, error)) {
        return blame_path(group->path, error);
    }
    if (json_array_size(json_object_get(json, "jobs")) == 0) {
        return fail_field(error, group->path, "jobs", "must be a list of one or more jobs");
    }
    if (scope->depth > NESTING_LIMIT) {
        return fail_field(error, group->path, "jobs", "is nested more than %d deep", NESTING_LIMIT);
    }
    group->after = g_steal_pointer(&spec.after);
    if (spec.name) {
        group->name = g_strconcat(group->prefix, spec.name, NULL);
    }
    if (spec.name && group->parent != NO_INDEX) {
        g_free(group->prefix);
        group->prefix = g_strconcat(group->name, "/", NULL);
    }
    for (const char *const *key = (const char *[]){"name", "after", "deadline", "not_before", NULL};
         *key; key++) {
        json_object_del(own, *key);
    }
    g_autofree char *own_text = json_dumps(own, JSON_COMPACT);
    scope->inherited_bytes += strlen(own_text) + (group->name ? strlen(group->name) : 0);
    scope->defaults = inherit(own, scope->defaults);
    scope->deadline = MIN(scope->deadline, spec.deadline);
    scope->not_before = later_start(scope->not_before, spec.not_before);
    return true;
}

static Scope open_group(Workflow *workflow, const Scope *outer, int position)
{
    const WorkflowGroup *parent = workflow_group(workflow, outer->group);
    WorkflowGroup group = {
        .path = item_path(parent, position),
        .prefix = g_strdup(parent->prefix),
        .parent = outer->group,
        .first = (int)workflow->members->len,
    };
    Scope inner = *outer;
    inner.group = (int)workflow->groups->len;
    inner.depth++;
    g_array_append_val(workflow->groups, group);
    return inner;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than NESTING_LIMIT
static bool read_group(Workflow *workflow, Scope scope, const json_t *json, GError **error)
{
    if (!read_heading(json, workflow_group(workflow, scope.group), &scope, error)) {
        return false;
    }
    const json_t *items = json_object_get(json, "jobs");
    bool read = true;
    for (int i = 0; read && i < (int)json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        if (!workflow_grow(workflow, scope.inherited_bytes, error)) {
            read = false;
        } else if (!json_is_object(item)) {
            g_autofree char *path = item_path(workflow_group(workflow, scope.group), i);
            read = fail_field(error, path, "", "must be an object");
        } else if (json_object_get(item, "jobs")) {
            read = read_group(workflow, open_group(workflow, &scope, i), item, error);
        } else {
            read = read_member(workflow, &scope, item, i, error);
        }
    }
    json_decref(scope.defaults);
    return read;
}

Workflow *workflow_from_json(json_t *json, Time submitted, GError **error)
{
    g_autoptr(Workflow) workflow = workflow_new();
    json_auto_t *document =
        json_is_array(json) ? json_pack("{sO}", "jobs", json) : json_incref(json);
    Scope scope = {.not_before = TIME_NEVER, .deadline = TIME_NEVER, .submitted = submitted};
    bool read = json_object_get(document, "jobs")
                    ? read_group(workflow, scope, document, error)
                    : read_member(workflow, &scope, document, NO_INDEX, error);
    return read ? g_steal_pointer(&workflow) : NULL;
}
