#include "models/course.h"
#include "sql/progress.h"
#include "sql/query.h"

/* States are compared as text, or the planner might read the index on state for each row. */
static const char jobs_sql[] =
    "WITH given AS (SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)"
    "  WITH ORDINALITY AS given (id, state, site, model, driver, planned_start, planned_end,"
    "   frequency_ghz, attempt, reason, course, held_cores, planned_shares, position)),"
    " saved AS (UPDATE jobs SET state = given.state::job_state, site = given.site,"
    "   model = given.model, driver = given.driver, planned_start = given.planned_start,"
    "   planned_end = given.planned_end, frequency_ghz = given.frequency_ghz,"
    "   attempt = given.attempt, reason = given.reason, course = given.course,"
    "   held_cores = given.held_cores, planned_shares = given.planned_shares"
    "  FROM given WHERE jobs.id = given.id AND jobs.state::text <> 'cancelled' RETURNING position)"
    " SELECT position FROM given EXCEPT SELECT position FROM saved";

static const char attempts_sql[] =
    "INSERT INTO attempts (job_id, number, site, shares, frequency_ghz, launched, ready, started,"
    "  exited, ended, outcome, exit_code, epilog_began)"
    " SELECT * FROM unnest($1, $2, $3, $4::json[], $5, $6, $7, $8, $9, $10, $11::outcome[], $12,"
    "  $13)"
    " ON CONFLICT (job_id, number) DO UPDATE SET ready = excluded.ready,"
    "  epilog_began = excluded.epilog_began,"
    "  site = coalesce(nullif(excluded.site, ''), attempts.site),"
    "  shares = CASE excluded.site WHEN '' THEN attempts.shares ELSE excluded.shares END,"
    "  frequency_ghz = coalesce(nullif(excluded.frequency_ghz, 0), attempts.frequency_ghz),"
    "  started = excluded.started, exited = excluded.exited, ended = excluded.ended,"
    "  outcome = excluded.outcome, exit_code = excluded.exit_code WHERE attempts.ended IS NULL";

static const char explanations_sql[] =
    "INSERT INTO explanations (job_id, explanation) SELECT * FROM unnest($1, $2)"
    " ON CONFLICT (job_id) DO UPDATE SET explanation = excluded.explanation";

static const Pool *placed_pool(const Fleet *fleet, const Job *job)
{
    return job->placement.pool == NO_INDEX ? NULL : &fleet->pools[job->placement.pool];
}

static char *planned_shares_to_text(const Fleet *fleet, const Job *job)
{
    json_auto_t *shares = job->state == JOB_PLANNED && job->planned_shares
                              ? shares_to_json(fleet, job->planned_shares, job->planned_share_count,
                                               job_task_vcpus(job))
                              : NULL;
    return json_to_text(shares);
}

static void add_job(Batch *batch, const Fleet *fleet, const Job *job)
{
    const Pool *pool = placed_pool(fleet, job);
    const Placement *placement = &job->placement;
    json_auto_t *json = job->course ? course_to_json(fleet, job->course) : NULL;
    g_autofree char *course = json ? json_to_text(json) : NULL;
    g_autofree char *planned_shares = planned_shares_to_text(fleet, job);
    batch_add(batch,
              VALUES(as_int(job->id), as_text(job_state_names[job->state]),
                     as_text(pool ? fleet->sites[pool->site].name : NULL),
                     as_text(pool ? pool->model->name : NULL),
                     as_text(pool ? driver_names[pool->driver] : NULL), as_time(placement->start),
                     as_time(placement->end),
                     null_unless(placement->frequency_ghz > 0, as_number(placement->frequency_ghz)),
                     as_int(job->attempt.number), as_text(job->reason), as_text(course),
                     as_int((int64_t)job_tasks(job) * job_task_cores(job)),
                     as_text(planned_shares)));
}

static char *shares_to_text(const Fleet *fleet, const Job *job)
{
    json_auto_t *shares =
        shares_to_json(fleet, job->attempt.shares, job->attempt.share_count, job_task_vcpus(job));
    return json_to_text(shares);
}

/* The site, the shares and the frequency are its last; a job without a placement leaves them. */
static void add_attempt(Batch *batch, const Fleet *fleet, const Job *job)
{
    const Pool *pool = placed_pool(fleet, job);
    const Attempt *attempt = &job->attempt;
    g_autofree char *shares = shares_to_text(fleet, job);
    batch_add(batch,
              VALUES(as_int(job->id), as_int(attempt->number),
                     as_text(pool ? fleet->sites[pool->site].name : ""), as_text(shares),
                     as_number(job->placement.frequency_ghz), as_time(attempt->launched),
                     as_time(attempt->ready), as_time(attempt->started), as_time(attempt->exited),
                     as_time(attempt->ended), as_text(outcome_names[attempt->outcome]),
                     null_unless(attempt->outcome == OUTCOME_EXITED, as_int(attempt->exit_code)),
                     null_unless(attempt->epilog_began != 0, as_time(attempt->epilog_began))));
}

static bool save_details(Database *database, const Fleet *fleet, const GPtrArray *jobs,
                         GHashTable *withdrawn, GError **error)
{
    g_autoptr(Batch) attempts = batch_new();
    g_autoptr(Batch) explanations = batch_new();
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (g_hash_table_contains(withdrawn, job)) {
            continue;
        }
        if (job->attempt.launched != TIME_NEVER) {
            add_attempt(attempts, fleet, job);
        }
        if (job->explanation) {
            g_autofree char *explanation = json_to_text(job->explanation);
            batch_add(explanations, VALUES(as_int(job->id), as_text(explanation)));
        }
    }
    return batch_run(database, attempts_sql, attempts, error) &&
           batch_run(database, explanations_sql, explanations, error);
}

bool progress_save(Database *database, const Fleet *fleet, const GPtrArray *jobs,
                   GHashTable *withdrawn, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (guint i = 0; i < jobs->len; i++) {
        add_job(batch, fleet, jobs->pdata[i]);
    }
    g_autoptr(PGresult) unsaved = batch_query(database, jobs_sql, batch, error);
    FOR_EACH_ROW (row, unsaved) {
        g_hash_table_add(withdrawn, jobs->pdata[row_int(row, "position") - 1]);
    }
    return unsaved && save_details(database, fleet, jobs, withdrawn, error);
}

static bool run_on_ids(Database *database, const char *sql, const GArray *ids, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (guint i = 0; i < ids->len; i++) {
        batch_add(batch, VALUES(as_int(g_array_index(ids, int64_t, i))));
    }
    return batch_run(database, sql, batch, error);
}

bool progress_claim_new(Database *database, const GArray *ids, GError **error)
{
    return run_on_ids(
        database, "UPDATE jobs SET state = 'queued' WHERE id = ANY ($1) AND state::text = 'new'",
        ids, error);
}

bool progress_claim_cancels(Database *database, const GArray *ids, GError **error)
{
    return run_on_ids(database, "UPDATE jobs SET cancel_claimed = true WHERE id = ANY ($1)", ids,
                      error);
}
