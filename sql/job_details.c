#include "sql/job_details.h"

#include "sql/query.h"

bool job_details_add(Database *database, JobRecord *record, GError **error)
{
    static const char sql[] =
        "SELECT shared, to_json(coalesce(cohorts.parents, jobs.parents, '{}'))::text AS parents"
        " FROM jobs LEFT JOIN cohorts ON cohorts.id = cohort_id WHERE jobs.id = $1";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(record->id)), error);
    if (!rows_found(rows, "job", record->id, error)) {
        return false;
    }
    json_auto_t *shared = row_json((Row){rows, 0}, "shared");
    json_auto_t *spec = json_loads(record->spec, 0, NULL);
    json_object_update(spec, shared);
    json_object_set_new(spec, "parents", row_json((Row){rows, 0}, "parents"));
    g_free(record->spec);
    record->spec = json_to_text(spec);
    return true;
}
