#include "sql/past_runs.h"

#include "sql/query.h"

#define RECALLED_JOBS "20000"

bool past_runs_read(Database *database, const Fleet *fleet, RunVisitor visit, void *context,
                    GError **error)
{
    static const char sql[] =
        "SELECT spec, model, job.frequency_ghz, started,"
        " coalesce(epilog_began, exited) AS exited FROM"
        " (SELECT * FROM jobs WHERE state = 'succeeded' ORDER BY state DESC, id DESC"
        "  LIMIT " RECALLED_JOBS ") AS job JOIN attempts ON job_id = id AND number = attempt"
        " WHERE spec LIKE '%\"name\":\"%' AND started IS NOT NULL"
        "  AND course IS NULL ORDER BY exited, id";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    FOR_EACH_ROW (row, rows) {
        json_auto_t *json = row_json(row, "spec");
        g_auto(JobSpec) spec;
        bool decoded = job_spec_from_json(json, &spec, NULL);
        for (int i = 0; decoded && i < fleet->model_count; i++) {
            if (g_strcmp0(fleet->models[i].name, row_text(row, "model")) == 0) {
                visit(context, &spec, (double)(row_time(row, "exited") - row_time(row, "started")),
                      server_top_ghz(&fleet->models[i]) / row_number(row, "frequency_ghz"));
            }
        }
    }
    return rows != NULL;
}
