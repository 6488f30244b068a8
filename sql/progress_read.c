#include <inttypes.h>

#include "models/course.h"
#include "sql/job_rows.h"
#include "sql/step_rows.h"

#define ARRIVALS_PER_PAGE 10000
#define RECALLED_ARRIVALS "100000"

static Job *row_new_job(Database *database, Row row, const JobReader *reader, GError **error)
{
    json_auto_t *json = row_json(row, "spec");
    g_auto(JobSpec) spec;
    if (!job_spec_from_json(json, &spec, error)) {
        g_prefix_error(error, "stored job %" PRId64 ": ", row_int(row, "id"));
        return NULL;
    }
    g_autoptr(Job) job = job_new(row_int(row, "id"), &spec, row_time(row, "submitted"));
    return row_step(database, row, reader, job, error) ? g_steal_pointer(&job) : NULL;
}

static bool visit_new_jobs(Database *database, const PGresult *rows, const JobReader *reader,
                           GError **error)
{
    FOR_EACH_ROW (row, rows) {
        Job *job = row_new_job(database, row, reader, error);
        if (!job) {
            return false;
        }
        reader->visit(reader->context, job);
    }
    return rows != NULL;
}

static int row_pool(Row row, const Fleet *fleet)
{
    int site = fleet_find_site(fleet, row_text(row, "site"));
    if (site == NO_INDEX || !row_has(row, "model")) {
        return NO_INDEX;
    }
    return fleet_find_pool(fleet, site, row_text(row, "model"),
                           row_choice(row, "driver", driver_names));
}

static bool read_hosts_and_course(Row row, const Fleet *fleet, Job *job, GError **error)
{
    json_auto_t *shares = row_json(row, "shares");
    json_auto_t *course = row_json(row, "course");
    json_auto_t *planned = row_json(row, "planned_shares");
    job->planned_shares = shares_from_json(fleet, planned, &job->planned_share_count);
    job->attempt.shares = shares_from_json(fleet, shares, &job->attempt.share_count);
    job->course = course ? course_from_json(fleet, course, error) : NULL;
    return job->course || !course;
}

bool progress_read_open(Database *database, const JobReader *reader, GError **error)
{
    static const char sql[] = "WITH unclaimed AS (UPDATE jobs SET cancel_claimed = false"
                              "  WHERE state BETWEEN 'queued' AND 'suspended' AND cancel_claimed)"
                              " SELECT jobs.*, " JOB_PARENT_FACTS ", " ATTEMPT_COLUMNS " FROM jobs"
                              " LEFT JOIN attempts ON job_id = id AND number = attempt"
                              " WHERE state BETWEEN 'queued' AND 'suspended'"
                              " ORDER BY CASE WHEN state >= 'running' THEN"
                              "  greatest(launched, (course::json->>'held_since')::timestamptz)"
                              " END, id";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    FOR_EACH_ROW (row, rows) {
        Job *job = row_new_job(database, row, reader, error);
        if (!job) {
            return false;
        }
        job->state = row_choice(row, "state", job_state_names);
        job->reason = g_strdup(row_text(row, "reason"));
        job->placement = row_placement(row);
        job->placement.pool = row_pool(row, reader->fleet);
        job->attempt = row_attempt(row);
        if (!read_hosts_and_course(row, reader->fleet, job, error)) {
            job_free(job);
            return false;
        }
        reader->visit(reader->context, job);
    }
    return rows != NULL;
}

bool progress_read_arrivals(Database *database, const JobReader *reader, Time since, GError **error)
{
    static const char sql[] = "SELECT id, spec, submitted FROM jobs"
                              " WHERE id > $1 AND submitted >= $2 AND state <> 'new'"
                              " ORDER BY id LIMIT $3";
    g_autoptr(PGresult) forgotten =
        query(database, "SELECT id FROM jobs ORDER BY id DESC OFFSET " RECALLED_ARRIVALS " LIMIT 1",
              NO_VALUES, error);
    if (!forgotten) {
        return false;
    }
    for (int64_t after = PQntuples(forgotten) ? row_int((Row){forgotten, 0}, "id") : 0;;) {
        g_autoptr(PGresult) rows = query(
            database, sql, VALUES(as_int(after), as_time(since), as_int(ARRIVALS_PER_PAGE)), error);
        if (!visit_new_jobs(database, rows, reader, error)) {
            return false;
        }
        if (PQntuples(rows) < ARRIVALS_PER_PAGE) {
            return true;
        }
        after = row_int((Row){rows, ARRIVALS_PER_PAGE - 1}, "id");
    }
}

bool progress_read_new(Database *database, const JobReader *reader, int limit, GError **error)
{
    /* Written as a range so that only the index on state gives the order. */
    static const char sql[] = "SELECT id, spec, submitted, " STEP_COLUMNS " FROM jobs"
                              " WHERE state <= 'new' ORDER BY state, id LIMIT $1";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(limit)), error);
    return visit_new_jobs(database, rows, reader, error);
}

bool progress_read_cancels(Database *database, GArray *ids, GError **error)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT id FROM jobs WHERE cancel_requested AND NOT cancel_claimed",
              NO_VALUES, error);
    FOR_EACH_ROW (row, rows) {
        g_array_append_vals(ids, &(int64_t){row_int(row, "id")}, 1);
    }
    return rows != NULL;
}
