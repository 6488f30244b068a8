#include "sql/jobs.h"

#include <inttypes.h>

#include "models/explanation.h"
#include "sql/job_rows.h"
#include "sql/step_rows.h"
#include "sql/tallies.h"

#define PAGE_SPEC_BYTES "8000000"

/* A row for each attempt of each of `chosen`, or one if it has none. */
#define RECORDS(chosen)                                                                            \
    "SELECT job.*, " ATTEMPT_COLUMNS ", sums.* FROM (" chosen ") AS job"                           \
    " CROSS JOIN LATERAL (SELECT " TALLY_SUMS " FROM ledger"                                       \
    "  WHERE job_id = job.id AND job_id <> 0) AS sums"                                             \
    " LEFT JOIN attempts ON attempts.job_id = job.id ORDER BY job.id DESC, number"

bool jobs_submit(Database *database, Submission *const *submissions, size_t count, GError **error)
{
    /* One statement with its notice, so that a group costs one round trip. */
    static const char sql[] =
        "WITH given AS MATERIALIZED (SELECT nextval('jobs_id_seq') AS id, *"
        "  FROM unnest($1, $2, $3, $4, $5) AS given (submitted, spec, project, deadline, key)),"
        " stored AS (INSERT INTO jobs (id, submitted, spec, project, deadline, idempotency_key)"
        "  SELECT * FROM given"
        "  ON CONFLICT (idempotency_key) WHERE idempotency_key IS NOT NULL DO NOTHING RETURNING id)"
        " SELECT CASE WHEN key IS NULL OR id IN (SELECT id FROM stored) THEN id END AS id,"
        "  (SELECT pg_notify('sunward_jobs', '')) IS NULL FROM given ORDER BY given.id";
    g_autoptr(Batch) batch = batch_new();
    for (size_t i = 0; i < count; i++) {
        const Submission *job = submissions[i];
        batch_add(batch,
                  VALUES(as_time(job->submitted), as_text(job->spec_json), as_text(job->project),
                         as_time(job->deadline), as_text(job->idempotency_key)));
    }
    g_autoptr(PGresult) rows = batch_query(database, sql, batch, error);
    FOR_EACH_ROW (row, rows) {
        submissions[row.index]->id = row_int(row, "id");
    }
    return rows != NULL;
}

bool jobs_find_by_key(Database *database, Submission *submission, GError **error)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT id, spec = $2 AS same FROM jobs WHERE idempotency_key = $1",
              VALUES(as_text(submission->idempotency_key), as_text(submission->spec_json)), error);
    if (!rows) {
        return false;
    }
    Row row = {rows, 0};
    submission->id = row_int(row, "id");
    return row_bool(row, "same") ||
           fail_field(error, "", "Idempotency-Key",
                      "was used for job %" PRId64 ", which differs from this one", submission->id);
}

bool jobs_cancel(Database *database, int64_t id, GError **error)
{
    static const char sql[] =
        "UPDATE jobs SET " JOB_CANCELLATION
        " WHERE id = $1 AND state::text IN ('new', 'queued', 'planned', 'running', 'suspended')"
        " AND NOT cancel_requested";
    return database_begin(database, error) && query_run(database, sql, VALUES(as_int(id)), error) &&
           query_notify(database, NOTICE_CANCELS, error) && database_commit(database, error);
}

static void attempt_clear(void *element)
{
    AttemptRecord *record = element;
    g_free(record->site);
    json_decref(record->shares);
}

void job_record_clear(JobRecord *record)
{
    g_free(record->spec);
    g_free(record->site);
    g_free(record->reason);
    g_clear_pointer(&record->attempts, g_array_unref);
}

const AttemptRecord *job_record_attempt(const JobRecord *record)
{
    const GArray *attempts = record->attempts;
    return attempts ? &g_array_index(attempts, AttemptRecord, attempts->len - 1) : NULL;
}

static void add_attempt(JobRecord *record, Row row)
{
    if (!record->attempts) {
        record->attempts = g_array_new(FALSE, FALSE, sizeof(AttemptRecord));
        g_array_set_clear_func(record->attempts, attempt_clear);
    }
    AttemptRecord attempt = {
        .attempt = row_attempt(row),
        .site = g_strdup(row_text(row, "attempt_site")),
        .shares = row_json(row, "shares"),
        .frequency_ghz = row_number(row, "attempt_ghz"),
    };
    g_array_append_val(record->attempts, attempt);
}

/* Moves `row` on to the next job. */
static JobRecord take_record(Row *row)
{
    JobRecord record = {
        .id = row_int(*row, "id"),
        .spec = row_whole_spec(*row),
        .is_step = row_has(*row, "head_s"),
        .is_task = row_has(*row, "array_index"),
        .workflow = row_int(*row, "workflow_id"),
        .array_index = (int)row_int(*row, "array_index"),
        .submitted = row_time(*row, "submitted"),
        .deadline = row_time(*row, "deadline"),
        .state = row_choice(*row, "state", job_state_names),
        .cancel_requested = row_bool(*row, "cancel_requested"),
        .site = g_strdup(row_text(*row, "site")),
        .placement = row_placement(*row),
        .reason = g_strdup(row_text(*row, "reason")),
        .tally = row_tally(*row),
    };
    for (; row->index < PQntuples(row->result) && row_int(*row, "id") == record.id; row->index++) {
        if (row_has(*row, "number")) {
            add_attempt(&record, *row);
        }
    }
    return record;
}

bool jobs_read(Database *database, int64_t id, JobRecord *record, GError **error)
{
    static const char sql[] = RECORDS("SELECT * FROM jobs WHERE id = $1");
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(id)), error);
    if (!rows_found(rows, "job", id, error)) {
        return false;
    }
    *record = take_record(&(Row){rows, 0});
    return true;
}

static char *state_list(unsigned states)
{
    g_autofree char *list = names_in_set(job_state_names, states);
    return g_strconcat(states & 1U << JOB_QUEUED ? "new," : "", list, NULL);
}

/* The newest $3 of `found`, or fewer if they are large. */
#define PAGE(found)                                                                                \
    RECORDS(                                                                                       \
        "SELECT * FROM (SELECT *, lead(id) OVER newest IS NOT NULL AS more,"                       \
        "  sum(octet_length(spec)) OVER newest - octet_length(spec) AS bytes_before"               \
        " FROM (SELECT found.* FROM " found " AS found"                                            \
        "  ORDER BY id DESC LIMIT $3 + 1) AS page WINDOW newest AS (ORDER BY id DESC)) AS sized"   \
        " WHERE bytes_before < " PAGE_SPEC_BYTES " ORDER BY id DESC LIMIT $3")

/* These two take all filters. $6 begins a name, and $7 asks for the jobs at risk. A subquery is
 * worked out once, and not for each row. */
#define STATES "(SELECT string_to_array($1, ',')::job_state[])::job_state[]"
#define PROJECTS "(SELECT string_to_array($4, ','))::text[]"
#define IS_NAMED                                                                                   \
    " search_name >= (SELECT lower($6)) AND search_name < (SELECT lower($6) || U&'\\+10FFFF')"
#define IS_WANTED                                                                                  \
    " id + 0 < $2 AND (state = ANY(" STATES ")) IS TRUE"                                           \
    " AND ($4 IS NULL OR project = ANY(" PROJECTS "))"                                             \
    " AND ($5 = 0 OR id IN (SELECT id FROM jobs WHERE workflow_id = $5))"
#define NEWEST_IDS(rows, condition)                                                                \
    "(SELECT id FROM " rows " WHERE " condition " AND" IS_WANTED                                   \
    " ORDER BY id + 0 DESC LIMIT $3 + 1)"
#define HAS_FEW(condition) " (SELECT id FROM jobs WHERE " condition " OFFSET 10000 LIMIT 1) IS NULL"
#define IS_NAMED_UNINDEXED " (" IS_NAMED ") IS TRUE"

// clang-format off
/* Joined to `way`, a branch that is not taken starts no parallel workers. */
#define BY_WAY(kind, condition)                                                                    \
    " UNION SELECT id FROM way, LATERAL "                                                          \
    NEWEST_IDS("jobs", "way.kind = '" kind "' AND " condition) " AS found"

static const char at_risk_sql[] = PAGE(
    "(SELECT * FROM jobs WHERE $7 AND id = ANY(ARRAY"
    NEWEST_IDS("jobs", "state < 'succeeded' AND greatest(planned_end, now()) > deadline"
                       " AND ($6 IS NULL OR" IS_NAMED ")") "))");

/* A common name fills the page from the newest jobs alone. Otherwise it is looked up in its index,
 * unless the states or the projects have few jobs. */
static const char named_sql[] = PAGE(
    "(WITH recent AS MATERIALIZED (SELECT id FROM (SELECT id, state, project, search_name FROM jobs"
    "  WHERE id < $2 ORDER BY id DESC LIMIT 20000) AS newest WHERE" IS_NAMED " AND" IS_WANTED
    "  AND NOT" HAS_FEW(IS_NAMED) " ORDER BY id DESC LIMIT $3 + 1),"
    " way (kind) AS MATERIALIZED (SELECT CASE WHEN (SELECT count(*) FROM recent) > $3 THEN 'recent'"
    "  WHEN NOT 'succeeded' = ANY(" STATES ") AND" HAS_FEW("state = ANY(" STATES ")") " THEN 'state'"
    "  WHEN $4 IS NOT NULL AND" HAS_FEW("project = ANY(" PROJECTS ")") " THEN 'project'"
    "  ELSE 'name' END)"
    " SELECT * FROM jobs WHERE id = ANY(ARRAY(TABLE recent"
    BY_WAY("name", IS_NAMED)
    BY_WAY("state", "state = ANY(" STATES ") AND" IS_NAMED_UNINDEXED)
    BY_WAY("project", "project = ANY(" PROJECTS ") AND" IS_NAMED_UNINDEXED) ")))");
// clang-format on

GArray *jobs_list(Database *database, const JobPage *page, bool *more, GError **error)
{
    static const char of_all[] =
        PAGE("(SELECT * FROM jobs WHERE id < $2 ORDER BY id DESC LIMIT $3 + 1)");
    /* The newest of each state come from its index, so a rare state costs no more than others.
     * Only that index gives the order that the inner query asks for. */
    static const char of_states[] =
        PAGE("unnest(string_to_array($1, ',')::job_state[]) AS wanted,"
             " LATERAL (SELECT * FROM jobs WHERE state >= wanted AND (state, id) < (wanted, $2)"
             "  ORDER BY state DESC, id DESC LIMIT $3 + 1)");
    static const char of_projects[] = PAGE(
        "(SELECT DISTINCT unnest(string_to_array($4, ',')) AS wanted) AS projects,"
        " LATERAL (SELECT * FROM jobs WHERE project = wanted AND id < $2"
        "  AND state = ANY(string_to_array($1, ',')::job_state[]) ORDER BY id DESC LIMIT $3 + 1)");
    static const char of_workflow[] =
        PAGE("(SELECT * FROM jobs WHERE workflow_id = $5 AND id < $2"
             "  AND state::text = ANY(string_to_array($1, ','))"
             "  AND ($4 IS NULL OR project = ANY(string_to_array($4, ',')))"
             "  ORDER BY id DESC LIMIT $3 + 1)");
    const char *sql = page->states == UINT_MAX ? of_all : of_states;
    sql = page->workflow ? of_workflow : page->projects ? of_projects : sql;
    sql = page->only_at_risk ? at_risk_sql : page->name_prefix ? named_sql : sql;
    g_autofree char *states = state_list(page->states);
    g_autoptr(PGresult) rows =
        query(database, sql,
              VALUES(as_text(states), as_int(page->below_id), as_int(page->limit),
                     as_text(page->projects), as_int(page->workflow), as_text(page->name_prefix),
                     as_bool(page->only_at_risk)),
              error);
    if (!rows) {
        return NULL;
    }
    GArray *records = g_array_new(FALSE, FALSE, sizeof(JobRecord));
    g_array_set_clear_func(records, (GDestroyNotify)job_record_clear);
    *more = false;
    for (Row row = {rows, 0}; row.index < PQntuples(rows);) {
        *more = row_bool(row, "more");
        JobRecord record = take_record(&row);
        g_array_append_val(records, record);
    }
    return records;
}

json_t *jobs_explanation(Database *database, int64_t id, GError **error)
{
    static const char sql[] =
        "SELECT coalesce(explanation, to_json(reason)::text, 'null') AS explanation"
        " FROM jobs LEFT JOIN explanations ON job_id = id WHERE id = $1";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(id)), error);
    return rows_found(rows, "job", id, error)
               ? explanation_unpack(row_json((Row){rows, 0}, "explanation"))
               : NULL;
}
