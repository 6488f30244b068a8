#include "api/http/workflows.h"

#include "api/http/data.h"
#include "api/http/documents.h"
#include "api/http/handlers.h"
#include "api/http/page.h"
#include "datacenter/formats/wfformat.h"
#include "models/admission.h"
#include "sql/files.h"
#include "sql/workflows.h"

static const Field list_fields[] = {PAGE_FIELDS, {0}};

/* A workflow is seen and cancelled as one, so it has one project. */
static bool admit_member(Request *request, Member *member, const Member *first, json_t *sizes,
                         GError **error)
{
    JobSpec *spec = &member->spec;
    bool names_project = spec->project != NULL;
    if (!caller_settle_project(request->caller, &spec->project, error)) {
        return false;
    }
    if (g_strcmp0(spec->project, first->spec.project) != 0) {
        return fail_field(error, "", "project", "must be the same for all jobs of a submission");
    }
    if (spec->project && !names_project) {
        json_object_set_new(member->json, "project", json_string(spec->project));
    }
    return admission_check(request->fleet, spec, error) &&
           (!spec->reservation || reservation_check_job(request, spec, error)) &&
           inputs_measure(request, spec, sizes, error);
}

/* `known` holds what has been looked up, by name. */
static bool drop_missing_uploads(const Request *request, const char *project, json_t *inputs,
                                 json_t *known, GError **error)
{
    for (size_t i = json_array_size(inputs); i-- > 0;) {
        const char *name = text_in(json_array_get(inputs, i), "upload");
        if (name && !json_object_get(known, name)) {
            g_autoptr(GError) cause = NULL;
            StoredFile file;
            if (!files_find(request->database, &(FileKey){project, .name = name}, &file, &cause) &&
                cause->code != ERROR_NOT_FOUND) {
                g_propagate_error(error, g_steal_pointer(&cause));
                return false;
            }
            json_object_set_new(known, name, json_boolean(!cause));
        }
        if (name && json_is_false(json_object_get(known, name))) {
            json_array_remove(inputs, i);
        }
    }
    return true;
}

/* A record lists programs among its files, so one that was not uploaded is left to the image. */
static json_t *read_record(const Request *request, const json_t *record, GError **error)
{
    json_auto_t *document = wfformat_to_workflow(record, WFFORMAT_TO_RUN, error);
    g_autofree char *project = g_strdup(text_in(document, "project"));
    json_auto_t *known = json_object();
    const json_t *jobs = json_object_get(document, "jobs");
    bool read = document && caller_settle_project(request->caller, &project, error);
    for (size_t i = 0; read && i < json_array_size(jobs); i++) {
        json_t *inputs = json_object_get(json_array_get(jobs, i), "inputs");
        read = drop_missing_uploads(request, project, inputs, known, error);
    }
    return read ? g_steal_pointer(&document) : NULL;
}

static Workflow *read_workflow(Request *request, json_t *json, GError **error)
{
    json_auto_t *document =
        wfformat_is(json) ? read_record(request, json, error) : json_incref(json);
    g_autoptr(Workflow) workflow =
        document ? workflow_from_json(document, wall_clock(), error) : NULL;
    if (!workflow) {
        return NULL;
    }
    json_auto_t *sizes = json_object();
    for (guint i = 0; i < workflow->members->len; i++) {
        Member *member = workflow_member(workflow, i);
        if (!admit_member(request, member, workflow_member(workflow, 0), sizes, error)) {
            workflow_blame(workflow, member, error);
            return NULL;
        }
    }
    workflow->takes_ids = true;
    return workflow_link(workflow, error) ? g_steal_pointer(&workflow) : NULL;
}

static WorkflowKind kind_of(const Request *request, const Workflow *workflow)
{
    const Member *first = workflow_member(workflow, 0);
    if (first->position == NO_INDEX && first->array.count > 0) {
        return KIND_ARRAY;
    }
    return first->position == NO_INDEX && g_str_equal(request->route.path, "/v1/jobs")
               ? KIND_JOB
               : KIND_WORKFLOW;
}

static char *digest_of(const Request *request, const json_t *json)
{
    g_autofree char *text = json_dumps(json, JSON_STYLE | JSON_COMPACT | JSON_SORT_KEYS);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)request->route.path, -1);
    g_checksum_update(checksum, (const guchar *)text, -1);
    return g_strdup(g_checksum_get_string(checksum));
}

/* In the order in which they were written, which need not be that of their ids. */
static json_t *ids_to_json(const WorkflowSubmission *submission)
{
    json_t *ids = json_array();
    for (guint i = 0; i < submission->workflow->members->len; i++) {
        const Member *member = workflow_member(submission->workflow, i);
        int end = MIN(member->first_job + member_job_count(member), (int)submission->ids->len);
        for (int job = member->first_job; job < end; job++) {
            json_array_append_new(ids, json_integer(g_array_index(submission->ids, int64_t, job)));
        }
    }
    return ids;
}

static bool reply_checked(Request *request, const WorkflowSubmission *submission)
{
    const Workflow *workflow = submission->workflow;
    g_autofree char *summary = g_strdup_printf(
        "It would be accepted, as %d job%s whose longest chain takes %.0f s. Each is placed once "
        "it may start.",
        workflow->job_count, workflow->job_count == 1 ? "" : "s",
        workflow_length_s(workflow, &submission->pace));
    return reply_json(request, MHD_HTTP_OK, bare_explanation(summary));
}

static bool reply_stored(Request *request, const WorkflowSubmission *submission, GError **error)
{
    if (submission->kind == KIND_JOB) {
        return reply_stored_job(request, submission->id, submission->is_replayed, error);
    }
    json_t *document = submission->is_replayed
                           ? request_workflow(request, submission->id, error)
                           : workflows_read_new(request->database, submission->id, error);
    if (document) {
        put(document, "ids", ids_to_json(submission));
    }
    return document && reply_json(request, MHD_HTTP_CREATED, document) &&
           reply_location(request, "workflows", submission->id, submission->is_replayed);
}

bool post_workflow(Request *request, GError **error)
{
    bool dry_run;
    json_auto_t *json =
        submission_options(request, &dry_run, error) ? request_json(request, error) : NULL;
    g_autofree char *digest =
        json && request_header(request, IDEMPOTENCY_HEADER) ? digest_of(request, json) : NULL;
    g_autoptr(Workflow) workflow = json ? read_workflow(request, json, error) : NULL;
    if (!workflow) {
        return false;
    }
    const char *project = workflow_member(workflow, 0)->spec.project;
    g_autofree char *key = submission_key(request, project);
    g_autofree char *visible_projects = caller_project_list(request->caller);
    WorkflowSubmission submission = {
        .workflow = workflow,
        .pace = fleet_pace(request->fleet),
        .kind = kind_of(request, workflow),
        .project = project,
        .visible_projects = visible_projects,
        .idempotency_key = key,
        .digest = digest,
    };
    workflow_time(workflow, &submission.pace);
    bool replied =
        workflows_submit(request->database, &submission, dry_run, error) &&
        (dry_run ? reply_checked(request, &submission) : reply_stored(request, &submission, error));
    g_array_unref(submission.ids);
    return replied;
}

json_t *request_workflow(const Request *request, int64_t id, GError **error)
{
    g_autofree char *projects = caller_project_list(request->caller);
    return workflows_read(request->database, id, projects, error);
}

bool get_workflows(Request *request, GError **error)
{
    g_auto(ListQuery) query = {.limit = PAGE_DEFAULT};
    g_autofree char *projects = caller_project_list(request->caller);
    WorkflowPage page = {.projects = projects};
    if (!request_query(request, list_fields, &query, error) ||
        !list_query_below_id(&query, &page.below_id, error)) {
        return false;
    }
    page.limit = query.limit + 1;
    json_t *workflows = workflows_list(request->database, &page, error);
    return workflows && reply_overfull_page(request, "workflows", workflows, query.limit);
}

bool get_workflow(Request *request, GError **error)
{
    json_t *workflow =
        request_no_query(request, error) ? request_workflow(request, request->id, error) : NULL;
    return workflow && reply_json(request, MHD_HTTP_OK, workflow);
}

bool delete_workflow(Request *request, GError **error)
{
    json_auto_t *before =
        request_no_query(request, error) ? request_workflow(request, request->id, error) : NULL;
    return before && workflows_cancel(request->database, request->id, error) &&
           get_workflow(request, error);
}
