#include <inttypes.h>

#include "sql/query.h"
#include "sql/workflows.h"

#define SENT_BYTES 32768 /* the database stores so much while the next is made */

static const char workflow_sql[] =
    "INSERT INTO workflows (id, kind, name, project, submitted, deadline, job_count,"
    "  critical_path_s, idempotency_key, digest) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
    " ON CONFLICT (idempotency_key) DO NOTHING RETURNING id";

static const char jobs_sql[] =
    "COPY jobs (id, submitted, spec, project, deadline, workflow_id, cohort_id, parents,"
    " array_index, head_s, tail_s, due) FROM STDIN (FORMAT binary)";

static const char cohorts_sql[] = "COPY cohorts (id, parents, shared) FROM STDIN (FORMAT binary)";

typedef struct {
    Database *database;
    WorkflowSubmission *submission;
    const Workflow *workflow;
    GHashTable *outside;   /* an Outside, by its id */
    int64_t *wait_cohorts; /* for each wait that is shared, once it is stored */
    GString *jobs;
    GString *cohorts;
    GArray *parents; /* int64_t: those of the member at hand */
    GString *room;   /* for their value */
    int64_t link_count;
} Writer;

/* A job, array or workflow that was submitted before. */
typedef struct {
    int64_t id;
    GArray *jobs; /* int64_t */
} Outside;

static void outside_free(void *data)
{
    g_array_unref(((Outside *)data)->jobs);
    g_free(data);
}

static void writer_clear(Writer *writer)
{
    g_hash_table_unref(writer->outside);
    g_free(writer->wait_cohorts);
    g_string_free(writer->jobs, TRUE);
    g_string_free(writer->cohorts, TRUE);
    g_array_unref(writer->parents);
    g_string_free(writer->room, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

static bool count_links(Writer *writer, int64_t count, GError **error)
{
    writer->link_count += count;
    return writer->link_count <= WORKFLOW_LINK_LIMIT ||
           fail_field(error, "", "after", "makes more than the limit of %d links",
                      WORKFLOW_LINK_LIMIT);
}

static void take_ids(GArray *ids, const PGresult *rows, int first)
{
    for (Row row = {rows, first}; row.index < PQntuples(rows); row.index++) {
        g_array_append_vals(ids, &(int64_t){row_int(row, "id")}, 1);
    }
}

/* What the caller may not see is refused in the words for what does not exist. */
static bool find_outside(Writer *writer, int64_t id, GError **error)
{
    static const char sql[] = "SELECT id FROM (SELECT id, project FROM jobs WHERE id = $1 UNION ALL"
                              "  SELECT id, project FROM jobs WHERE workflow_id = $1) AS found"
                              " WHERE $2 IS NULL OR project = ANY(string_to_array($2, ','))";
    if (g_hash_table_contains(writer->outside, &id)) {
        return true;
    }
    g_autoptr(PGresult) rows =
        query(writer->database, sql,
              VALUES(as_int(id), as_text(writer->submission->visible_projects)), error);
    if (PQntuples(rows) == 0) {
        return rows && fail_field(error, "", "after", "there is no job %" PRId64, id);
    }
    Outside *outside = g_new(Outside, 1);
    *outside = (Outside){id, g_array_new(FALSE, FALSE, sizeof(int64_t))};
    take_ids(outside->jobs, rows, 0);
    g_hash_table_insert(writer->outside, &outside->id, outside);
    return count_links(writer, outside->jobs->len, error);
}

static bool find_all_outside(Writer *writer, GError **error)
{
    const Workflow *workflow = writer->workflow;
    g_autofree bool *is_done = g_new0(bool, workflow->waits->len + 1);
    for (guint i = 0; i < workflow->members->len; i++) {
        const Member *member = workflow_member(workflow, i);
        if (member->wait == NO_INDEX || is_done[member->wait]) {
            continue;
        }
        is_done[member->wait] = true;
        const GArray *links = member_wait(workflow, member)->links;
        for (guint j = 0; j < links->len && g_array_index(links, int64_t, j) < 0; j++) {
            if (!find_outside(writer, -g_array_index(links, int64_t, j), error)) {
                return workflow_blame(workflow, member, error);
            }
        }
    }
    writer->link_count = 0;
    return true;
}

static int64_t job_id(const Writer *writer, const Member *member, int task)
{
    return g_array_index(writer->submission->ids, int64_t, member->first_job + task);
}

static bool list_parents(Writer *writer, const Member *member, GError **error)
{
    const Wait *wait = member_wait(writer->workflow, member);
    const GArray *ids = writer->submission->ids;
    for (guint i = 0; wait && i < wait->links->len; i++) {
        int64_t link = g_array_index(wait->links, int64_t, i);
        guint count = writer->parents->len;
        if (link < 0) {
            const Outside *outside = g_hash_table_lookup(writer->outside, &(int64_t){-link});
            g_array_append_vals(writer->parents, outside->jobs->data, outside->jobs->len);
        } else {
            const Member *parent = workflow_member(writer->workflow, link);
            g_array_append_vals(writer->parents, &g_array_index(ids, int64_t, parent->first_job),
                                member_job_count(parent));
        }
        if (!count_links(writer, writer->parents->len - count, error)) {
            return false;
        }
    }
    return true;
}

/* Moves what is large out of an array's spec, so that it is stored once. */
static char *take_shared(json_t *spec)
{
    json_auto_t *shared =
        json_pack("{sO sO* sO*}", "array", json_object_get(spec, "array"), "script",
                  json_object_get(spec, "script"), "env", json_object_get(spec, "env"));
    json_object_del(spec, "script");
    json_object_del(spec, "env");
    return json_to_text(shared);
}

/* Sets `cohort` if the member shares one, and otherwise leaves its parents in the writer. */
static bool add_cohort(Writer *writer, Member *member, int64_t *cohort, GError **error)
{
    const Wait *wait = member_wait(writer->workflow, member);
    bool is_array = member->array.count > 0;
    int64_t *shared_cohort =
        !is_array && wait && wait->users > 1 ? &writer->wait_cohorts[member->wait] : NULL;
    g_array_set_size(writer->parents, 0);
    *cohort = shared_cohort ? *shared_cohort : 0;
    if (*cohort) {
        return true;
    }
    if (!list_parents(writer, member, error)) {
        return false;
    }
    if (is_array || shared_cohort) {
        const WorkflowSubmission *submission = writer->submission;
        *cohort = submission->kind == KIND_ARRAY ? submission->id : job_id(writer, member, 0);
        g_autofree char *shared = is_array ? take_shared(member->json) : NULL;
        copy_rows_add(
            writer->cohorts,
            VALUES(as_int(*cohort), as_int_array(writer->parents, writer->room), as_text(shared)));
        g_array_set_size(writer->parents, 0);
    }
    if (shared_cohort) {
        *shared_cohort = *cohort;
    }
    return true;
}

static char *spec_to_text(const Writer *writer, Member *member)
{
    if (job_file_count(member->spec.data, DIRECTION_INPUT) > 0) {
        workflow_number_inputs(writer->workflow, member,
                               (const int64_t *)writer->submission->ids->data);
        json_auto_t *whole = job_spec_to_json(&member->spec);
        json_object_set(member->json, "inputs", json_object_get(whole, "inputs"));
    }
    return json_to_text(member->json);
}

static bool add_member(Writer *writer, Member *member, GError **error)
{
    const WorkflowSubmission *submission = writer->submission;
    int64_t cohort;
    if (!add_cohort(writer, member, &cohort, error)) {
        return false;
    }
    g_autofree char *spec_text = spec_to_text(writer, member);
    Value spec = as_text(spec_text);
    if (!workflow_grow(submission->workflow, spec.size * (member_job_count(member) - 1), error)) {
        return false;
    }
    g_autoptr(GArray) indices = member_indices(member);
    for (int task = 0; task < member_job_count(member); task++) {
        StepTiming timing = member_timing(member, task, &submission->pace);
        uint32_t room;
        Value index = as_narrow_int(indices ? g_array_index(indices, int, task) : 0, &room);
        copy_rows_add(writer->jobs,
                      VALUES(as_int(job_id(writer, member, task)), as_time(member->submitted), spec,
                             as_text(member->spec.project), as_time(member->spec.deadline),
                             null_unless(submission->kind != KIND_JOB, as_int(submission->id)),
                             null_unless(cohort != 0, as_int(cohort)),
                             as_int_array(writer->parents, writer->room),
                             null_unless(indices != NULL, index), as_number(timing.head_s),
                             as_number(timing.tail_s), as_time(timing.due)));
        if (writer->jobs->len >= SENT_BYTES && !copy_send(writer->database, writer->jobs, error)) {
            return false;
        }
    }
    return true;
}

static bool add_members(Writer *writer, GError **error)
{
    Database *database = writer->database;
    if (!query_script(database, jobs_sql, error)) {
        return false;
    }
    for (guint i = 0; i < writer->workflow->order->len; i++) {
        if (!add_member(writer, workflow_in_order(writer->workflow, i), error)) {
            copy_end(database, writer->jobs, NULL);
            return false;
        }
    }
    return copy_end(database, writer->jobs, error) && query_script(database, cohorts_sql, error) &&
           copy_end(database, writer->cohorts, error);
}

/* They are drawn after those outside have been found, and so are higher. */
static bool draw_ids(Database *database, WorkflowSubmission *submission, GError **error)
{
    int own_ids = submission->kind != KIND_JOB;
    g_autoptr(PGresult) rows =
        query(database, "SELECT nextval('jobs_id_seq') AS id FROM generate_series(1, $1)",
              VALUES(as_int(own_ids + submission->workflow->job_count)), error);
    if (rows) {
        submission->id = row_int((Row){rows, 0}, "id");
        take_ids(submission->ids, rows, own_ids);
    }
    return rows != NULL;
}

static bool add_workflow(Database *database, WorkflowSubmission *submission, GError **error)
{
    const Workflow *workflow = submission->workflow;
    const Member *first = workflow_member(workflow, 0);
    Time deadline = first->spec.deadline;
    for (guint i = 1; i < workflow->members->len; i++) {
        deadline = MAX(deadline, workflow_member(workflow, i)->spec.deadline);
    }
    const char *name =
        submission->kind == KIND_WORKFLOW ? workflow_group(workflow, 0)->name : first->spec.name;
    g_autoptr(PGresult) rows =
        query(database, workflow_sql,
              VALUES(as_int(submission->id), as_text(workflow_kind_names[submission->kind]),
                     as_text(name), as_text(submission->project), as_time(first->submitted),
                     as_time(deadline), as_int(workflow->job_count),
                     as_number(workflow_length_s(workflow, &submission->pace)),
                     as_text(submission->idempotency_key), as_text(submission->digest)),
              error);
    submission->is_replayed = rows && PQntuples(rows) == 0;
    return rows != NULL;
}

static bool replay(Database *database, WorkflowSubmission *submission, GError **error)
{
    g_autoptr(PGresult) earlier = query(
        database, "SELECT id, kind, digest = $2 AS same FROM workflows WHERE idempotency_key = $1",
        VALUES(as_text(submission->idempotency_key), as_text(submission->digest)), error);
    if (!earlier) {
        return false;
    }
    Row row = {earlier, 0};
    submission->id = row_int(row, "id");
    if (!row_bool(row, "same")) {
        return fail_field(error, "", "Idempotency-Key",
                          "was used for %s %" PRId64 ", which differs from this one",
                          row_text(row, "kind"), submission->id);
    }
    g_autoptr(PGresult) rows =
        query(database, "SELECT id FROM jobs WHERE workflow_id = $1 ORDER BY id",
              VALUES(as_int(submission->id)), error);
    g_array_set_size(submission->ids, 0);
    take_ids(submission->ids, rows, 0);
    return rows != NULL;
}

bool workflows_submit(Database *database, WorkflowSubmission *submission, bool only_checks,
                      GError **error)
{
    g_auto(Writer) writer = {
        .database = database,
        .submission = submission,
        .workflow = submission->workflow,
        .outside = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, outside_free),
        .wait_cohorts = g_new0(int64_t, submission->workflow->waits->len),
        .jobs = copy_rows_new(),
        .cohorts = copy_rows_new(),
        .parents = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .room = g_string_new(NULL),
    };
    submission->ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    bool is_found = find_all_outside(&writer, error);
    if (!is_found || only_checks) {
        return is_found;
    }
    if (!draw_ids(database, submission, error) || !database_begin(database, error)) {
        return false;
    }
    if (!add_workflow(database, submission, error) ||
        !(submission->is_replayed ? replay(database, submission, error)
                                  : add_members(&writer, error))) {
        query_script(database, "ROLLBACK", NULL);
        return false;
    }
    return query_notify(database, NOTICE_JOBS, error) && database_commit(database, error);
}
