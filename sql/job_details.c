#include "sql/job_details.h"

#include "sql/query.h"

bool job_details_add(Database *database, int64_t id, json_t *document, GError **error)
{
    static const char sql[] =
        "SELECT shared, to_json(coalesce(cohorts.parents, jobs.parents, '{}'))::text AS parents"
        " FROM jobs LEFT JOIN cohorts ON cohorts.id = cohort_id WHERE jobs.id = $1";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(id)), error);
    if (!rows_found(rows, "job", id, error)) {
        return false;
    }
    json_auto_t *shared = row_json((Row){rows, 0}, "shared");
    json_object_update(document, shared);
    json_object_set_new(document, "parents", row_json((Row){rows, 0}, "parents"));
    return true;
}
