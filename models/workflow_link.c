/* From names to a graph, and from the graph to an order. Nothing here recurses.
 *
 * `names` maps a name to its member plus one, to minus its group, or to 0 if several have it. */
#include "models/workflow.h"

#include <math.h>
#include <string.h>

#include "models/compare.h"

#define CYCLE_NAMES_SHOWN 12

static void add_name(Workflow *workflow, char *name, int item)
{
    if (name && !g_hash_table_insert(workflow->names, name, GINT_TO_POINTER(item))) {
        g_hash_table_insert(workflow->names, name, NULL);
    }
}

/* Looks in the group, and then in each that holds it. */
static bool find_name(const Workflow *workflow, int group, const char *name, int *item)
{
    for (; group != NO_INDEX; group = workflow_group(workflow, group)->parent) {
        const char *prefix = workflow_group(workflow, group)->prefix;
        g_autofree char *prefixed = *prefix ? g_strconcat(prefix, name, NULL) : NULL;
        void *value;
        if (g_hash_table_lookup_extended(workflow->names, prefixed ? prefixed : name, NULL,
                                         &value)) {
            *item = GPOINTER_TO_INT(value);
            return true;
        }
    }
    return false;
}

/* A run of links, from `first` up to `end`. */
typedef struct {
    int64_t first;
    int64_t end;
} Target;

typedef struct {
    Workflow *workflow;
    int group; /* where names are looked for */
    const char *field;
    GArray *links;
    int64_t link_total;
} Linker;

static bool resolve(const Linker *linker, const char *name, Target *target, GError **error)
{
    const Workflow *workflow = linker->workflow;
    int item;
    int64_t id;
    if (find_name(workflow, linker->group, name, &item)) {
        const WorkflowGroup *group = item < 0 ? workflow_group(workflow, -item) : NULL;
        *target = group ? (Target){group->first, group->end} : (Target){item - 1, item};
        return item != 0 ||
               fail_field(error, "", linker->field, "several jobs are named \"%.256s\"", name);
    }
    if (workflow->takes_ids &&
        g_ascii_string_to_signed(name + (*name == '#'), 10, 1, INT64_MAX, &id, NULL)) {
        *target = (Target){-id, -id + 1};
        return true;
    }
    return fail_field(error, "", linker->field, "no job %s is named \"%.256s\"%s",
                      workflow->takes_ids ? "of this submission" : "of the workload", name,
                      workflow->takes_ids ? "; give an earlier job by its id" : "");
}

static bool add_links(Linker *linker, const Target *target, GError **error)
{
    if (!linker->links) {
        linker->links = g_array_new(FALSE, FALSE, sizeof(int64_t));
    }
    for (int64_t link = target->first; link < target->end; link++) {
        g_array_append_val(linker->links, link);
        linker->link_total +=
            link < 0 ? 1 : member_job_count(workflow_member(linker->workflow, link));
    }
    return linker->link_total <= WORKFLOW_LINK_LIMIT ||
           fail_field(error, "", linker->field,
                      "makes more than the limit of %d links; put the jobs that wait for the same "
                      "ones in a nested workflow, and give that the `after`",
                      WORKFLOW_LINK_LIMIT);
}

static bool link_after(Linker *linker, char **names, GError **error)
{
    linker->field = "after";
    for (; names && *names; names++) {
        Target target = {0};
        if (!resolve(linker, *names, &target, error) || !add_links(linker, &target, error)) {
            return false;
        }
    }
    return true;
}

/* An input of no stated size has that of the output which it is. */
static bool size_input(JobFile *input, const JobData *producer, GError **error)
{
    for (int i = 0; i < job_file_count(producer, DIRECTION_OUTPUT); i++) {
        const JobFile *output = job_file(producer, DIRECTION_OUTPUT, i);
        if (!output->store && g_str_equal(output->path, input->file)) {
            input->size_bytes = output->size_bytes;
            return true;
        }
    }
    return fail_field(error, "", "inputs", "\"%.256s\" returns no output \"%.256s\" to the API",
                      input->job, input->file);
}

static bool link_inputs(Linker *linker, const JobData *data, GError **error)
{
    linker->field = "inputs";
    for (int i = 0; i < job_file_count(data, DIRECTION_INPUT); i++) {
        JobFile *input = job_file(data, DIRECTION_INPUT, i);
        const char *name = input->job;
        Target target = {0};
        if (!name) {
            continue;
        }
        if (!resolve(linker, name, &target, error) || !add_links(linker, &target, error)) {
            return false;
        }
        if (target.end - target.first > 1 ||
            (target.first >= 0 && workflow_member(linker->workflow, target.first)->array.count)) {
            return fail_field(error, "", "inputs",
                              "\"%.256s\" is more than one job; pass their files through a store",
                              name);
        }
        if (target.first >= 0 && isnan(input->size_bytes) &&
            !size_input(input, workflow_member(linker->workflow, target.first)->spec.data, error)) {
            return false;
        }
    }
    return true;
}

static int compare_links(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static int add_wait(Workflow *workflow, GArray *links)
{
    g_array_sort(links, compare_links);
    int64_t *values = (int64_t *)links->data;
    guint kept = 1;
    for (guint i = 1; i < links->len; i++) {
        if (values[i] != values[kept - 1]) {
            values[kept++] = values[i];
        }
    }
    Wait wait = {.links = g_array_set_size(links, kept)};
    g_array_append_val(workflow->waits, wait);
    return (int)workflow->waits->len - 1;
}

/* What waits for a member of its own group need not also wait for what the group does. */
static bool inherit_links(Linker *linker, const WorkflowGroup *group, GError **error)
{
    for (guint i = 0; i < linker->links->len; i++) {
        int64_t link = g_array_index(linker->links, int64_t, i);
        if (link >= group->first && link < group->end) {
            return true;
        }
    }
    const GArray *inherited = g_array_index(linker->workflow->waits, Wait, group->wait).links;
    for (guint i = 0; i < inherited->len; i++) {
        int64_t link = g_array_index(inherited, int64_t, i);
        if (!add_links(linker, &(Target){link, link + 1}, error)) {
            return false;
        }
    }
    return true;
}

/* Sets `wait` for an item of `holder`, which is NO_INDEX for the workflow itself. */
static bool link_item(Linker *linker, int holder, const JobSpec *spec, int *wait, GError **error)
{
    const WorkflowGroup *group =
        holder == NO_INDEX ? NULL : workflow_group(linker->workflow, holder);
    *wait = group ? group->wait : NO_INDEX;
    linker->group = holder;
    bool linked = link_after(linker, spec->after, error) &&
                  link_inputs(linker, spec->data, error) &&
                  (!linker->links || *wait == NO_INDEX || inherit_links(linker, group, error));
    if (linker->links) {
        *wait = add_wait(linker->workflow, g_steal_pointer(&linker->links));
    }
    return linked;
}

static bool index_items(Workflow *workflow, GError **error)
{
    for (int i = 1; i < (int)workflow->groups->len; i++) {
        add_name(workflow, workflow_group(workflow, i)->name, -i);
    }
    int added_tasks = 0;
    for (int i = 0; i < (int)workflow->members->len; i++) {
        Member *member = workflow_member(workflow, i);
        add_name(workflow, member->spec.name, i + 1);
        if (member->spec.array &&
            !job_array_parse(member->spec.array, &member->array, NULL, error)) {
            return workflow_blame(workflow, member, error);
        }
        workflow->job_count += member_job_count(member);
        added_tasks += member->array.count;
        /* A workload may be as long as its file, but a short file must not grow without end. */
        if ((member->json ? workflow->job_count : added_tasks) > WORKFLOW_JOB_LIMIT) {
            return fail_field(error, "", "jobs", "has more than the limit of %d, arrays included",
                              WORKFLOW_JOB_LIMIT);
        }
    }
    return true;
}

static bool link_items(Workflow *workflow, GError **error)
{
    Linker linker = {.workflow = workflow};
    for (int i = 0; i < (int)workflow->groups->len; i++) {
        WorkflowGroup *group = workflow_group(workflow, i);
        if (!link_item(&linker, group->parent, &(JobSpec){.after = group->after}, &group->wait,
                       error)) {
            g_prefix_error(error, "%s%s", group->path, *group->path ? "." : "");
            return false;
        }
    }
    for (guint i = 0; i < workflow->members->len; i++) {
        Member *member = workflow_member(workflow, i);
        if (!link_item(&linker, member->group, &member->spec, &member->wait, error)) {
            return workflow_blame(workflow, member, error);
        }
        Wait *wait = member_wait(workflow, member);
        if (wait) {
            wait->users++;
        }
    }
    return true;
}

/* `path` ends with a member that waits for `again`, which is on it. */
static bool refuse_cycle(const Workflow *workflow, const GArray *path, int again, GError **error)
{
    guint first = path->len - 1;
    while (g_array_index(path, int, first) != again) {
        first--;
    }
    guint length = path->len - first;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i <= length; i++) {
        const Member *member =
            workflow_member(workflow, g_array_index(path, int, first + i % length));
        if (i < CYCLE_NAMES_SHOWN || i == length) {
            g_string_append_printf(names, "%s%s", i ? " after " : "",
                                   member->spec.name ? member->spec.name : "a job with no name");
        } else if (i == CYCLE_NAMES_SHOWN) {
            g_string_append_printf(names, " after %u more", length - i);
        }
    }
    fail_field(error, "", "after", "forms a cycle: %s", names->str);
    return workflow_blame(workflow, workflow_member(workflow, again), error);
}

typedef enum {
    UNSEEN,
    ON_PATH,
    ORDERED,
} Mark;

/* How far a wait's links are known to be ordered, and the last submission among those. */
typedef struct {
    guint done;
    Time submitted;
} Progress;

/* A member that it waits for and that is not ordered yet, or NO_INDEX. */
static int next_unordered(const Workflow *workflow, Member *member, const Mark *marks,
                          Progress *progresses)
{
    const Wait *wait = member_wait(workflow, member);
    if (!wait) {
        return NO_INDEX;
    }
    Progress *progress = &progresses[member->wait];
    for (; progress->done < wait->links->len; progress->done++) {
        int64_t link = g_array_index(wait->links, int64_t, progress->done);
        if (link >= 0 && marks[link] != ORDERED) {
            return (int)link;
        }
        if (link >= 0) {
            progress->submitted =
                MAX(progress->submitted, workflow_member(workflow, link)->submitted);
        }
    }
    member->submitted = MAX(member->submitted, progress->submitted);
    return NO_INDEX;
}

static bool order_members(Workflow *workflow, GError **error)
{
    g_autofree Mark *marks = g_new0(Mark, workflow->members->len);
    g_autofree Progress *progresses = g_new0(Progress, workflow->waits->len + 1);
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(int));
    for (int root = 0; root < (int)workflow->members->len; root++) {
        if (marks[root] == UNSEEN) {
            g_array_append_val(path, root);
        }
        while (path->len > 0) {
            int last = g_array_index(path, int, path->len - 1);
            marks[last] = ON_PATH;
            int next = next_unordered(workflow, workflow_member(workflow, last), marks, progresses);
            if (next == NO_INDEX) {
                marks[last] = ORDERED;
                g_array_append_val(workflow->order, last);
                g_array_set_size(path, path->len - 1);
            } else if (marks[next] == ON_PATH) {
                return refuse_cycle(workflow, path, next, error);
            } else {
                g_array_append_val(path, next);
            }
        }
    }
    return true;
}

static int compare_submissions(const void *left, const void *right, void *workflow)
{
    return compare_links(&workflow_member(workflow, *(const int *)left)->submitted,
                         &workflow_member(workflow, *(const int *)right)->submitted);
}

bool workflow_link(Workflow *workflow, GError **error)
{
    if (!index_items(workflow, error) || !link_items(workflow, error) ||
        !order_members(workflow, error)) {
        return false;
    }
    g_array_sort_with_data(workflow->order, compare_submissions, workflow); /* a stable sort */
    int jobs_before = 0;
    for (guint i = 0; i < workflow->order->len; i++) {
        Member *member = workflow_in_order(workflow, i);
        member->first_job = jobs_before;
        jobs_before += member_job_count(member);
    }
    return true;
}

void workflow_number_inputs(const Workflow *workflow, Member *member, const int64_t *ids)
{
    Linker linker = {.workflow = (Workflow *)workflow, .group = member->group};
    for (int i = 0; i < job_file_count(member->spec.data, DIRECTION_INPUT); i++) {
        JobFile *file = job_file(member->spec.data, DIRECTION_INPUT, i);
        Target target = {0};
        if (!file->job || !resolve(&linker, file->job, &target, NULL)) {
            continue;
        }
        const Member *producer = target.first < 0 ? NULL : workflow_member(workflow, target.first);
        g_free(file->job);
        file->job = g_strdup_printf("%" G_GINT64_FORMAT,
                                    producer ? ids[producer->first_job] : -target.first);
    }
}
