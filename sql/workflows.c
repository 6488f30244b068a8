#include "sql/workflows.h"

#include <inttypes.h>

#include "sql/job_rows.h"

#define LOCK_PAUSE_US (5 * G_TIME_SPAN_MILLISECOND)

#define IS_OPEN "state::text NOT IN ('succeeded', 'failed', 'cancelled')"
#define TO_CANCEL "FROM jobs WHERE workflow_id = $1 AND NOT cancel_requested AND " IS_OPEN

const char *const workflow_kind_names[] = {"job", "array", "workflow", NULL};

static int64_t count_of(const json_t *counts, JobState state)
{
    return json_integer_value(json_object_get(counts, job_state_names[state]));
}

/* It has ended once all of its jobs have, and runs from its first launch until then. */
static JobState state_of(const json_t *counts, int64_t job_count)
{
    int64_t failed = count_of(counts, JOB_FAILED);
    int64_t cancelled = count_of(counts, JOB_CANCELLED);
    int64_t planned = count_of(counts, JOB_PLANNED);
    if (count_of(counts, JOB_SUCCEEDED) + failed + cancelled == job_count) {
        return failed ? JOB_FAILED : cancelled ? JOB_CANCELLED : JOB_SUCCEEDED;
    }
    if (count_of(counts, JOB_QUEUED) + planned + cancelled < job_count) {
        return JOB_RUNNING;
    }
    return planned ? JOB_PLANNED : JOB_QUEUED;
}

static json_t *row_counts(Row row)
{
    json_auto_t *stored = row_json(row, "counts");
    json_t *counts = json_object();
    for (JobState state = 0; job_state_names[state]; state++) {
        int64_t unclaimed =
            state == JOB_QUEUED ? json_integer_value(json_object_get(stored, "new")) : 0;
        json_object_set_new(counts, job_state_names[state],
                            json_integer(count_of(stored, state) + unclaimed));
    }
    return counts;
}

static json_t *row_workflow(Row row)
{
    json_t *counts = row_counts(row);
    json_int_t job_count = row_int(row, "job_count");
    return json_pack("{sI ss ss ss? ss? so so? so sI so}", "id", (json_int_t)row_int(row, "id"),
                     "kind", row_text(row, "kind"), "state",
                     job_state_names[state_of(counts, job_count)], "name", row_text(row, "name"),
                     "project", row_text(row, "project"), "submitted",
                     time_to_json(row_time(row, "submitted")), "deadline",
                     time_to_json(row_time(row, "deadline")), "critical_path_s",
                     number_to_json(row_number(row, "critical_path_s")), "job_count", job_count,
                     "counts", counts);
}

json_t *workflows_list(Database *database, const WorkflowPage *page, GError **error)
{
    static const char sql[] =
        "SELECT *, (SELECT json_object_agg(state, count)::text FROM (SELECT state, count(*)"
        "   FROM jobs WHERE workflow_id = workflows.id GROUP BY state) AS states) AS counts"
        " FROM workflows WHERE id < $1 AND id > $2 AND kind <> 'job'"
        "  AND ($4 IS NULL OR project = ANY(string_to_array($4, ','))) ORDER BY id DESC LIMIT $3";
    g_autoptr(PGresult) rows = query(database, sql,
                                     VALUES(as_int(page->below_id), as_int(page->above_id),
                                            as_int(page->limit), as_text(page->projects)),
                                     error);
    json_t *list = rows ? json_array() : NULL;
    FOR_EACH_ROW (row, rows) {
        json_array_append_new(list, row_workflow(row));
    }
    return list;
}

json_t *workflows_read(Database *database, int64_t id, const char *projects, GError **error)
{
    json_auto_t *list =
        workflows_list(database, &(WorkflowPage){id + 1, id - 1, 1, projects}, error);
    if (list && json_array_size(list) == 0) {
        fail(error, ERROR_NOT_FOUND, "there is no workflow %" PRId64, id);
    }
    return json_incref(json_array_get(list, 0));
}

json_t *workflows_read_new(Database *database, int64_t id, GError **error)
{
    static const char sql[] = "SELECT *, json_build_object('new', job_count)::text AS counts"
                              " FROM workflows WHERE id = $1";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(id)), error);
    return rows_found(rows, "workflow", id, error) ? row_workflow((Row){rows, 0}) : NULL;
}

bool workflows_cancel(Database *database, int64_t id, GError **error)
{
    /* The leader locks many of these rows in another order. Never waiting for one while holding
     * another rules out a deadlock, which might cost the leader its turn. */
    static const char sql[] =
        "WITH cancelled AS (UPDATE jobs SET " JOB_CANCELLATION "  WHERE id IN (SELECT id " TO_CANCEL
        " FOR NO KEY UPDATE SKIP LOCKED) RETURNING id)"
        " SELECT (SELECT count(*) FROM cancelled) = count(*) AS is_done " TO_CANCEL;
    for (;; g_usleep(LOCK_PAUSE_US)) {
        g_autoptr(PGresult) rows = database_begin(database, error)
                                       ? query(database, sql, VALUES(as_int(id)), error)
                                       : NULL;
        if (!rows || !query_notify(database, NOTICE_CANCELS, error) ||
            !database_commit(database, error)) {
            return false;
        }
        if (row_bool((Row){rows, 0}, "is_done")) {
            return true;
        }
    }
}
