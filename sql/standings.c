#include "sql/standings.h"

#include "sql/query.h"

static const char save_sql[] =
    "WITH latest AS (SELECT DISTINCT ON (kind, name) kind, name, record"
    "  FROM unnest($1, $2, $3) WITH ORDINALITY AS given (kind, name, record, position)"
    "  ORDER BY kind, name, position DESC),"
    " gone AS (DELETE FROM standings WHERE (kind, name) IN"
    "  (SELECT kind, name FROM latest WHERE record IS NULL))"
    " INSERT INTO standings SELECT * FROM latest WHERE record IS NOT NULL"
    " ON CONFLICT (kind, name) DO UPDATE SET record = excluded.record";

bool standings_save(Database *database, const json_t *rows, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        const json_t *record = json_object_get(row, "record");
        g_autofree char *text = json_is_null(record) ? NULL : json_to_text(record);
        batch_add(batch,
                  VALUES(as_text(json_string_value(json_object_get(row, "kind"))),
                         as_text(json_string_value(json_object_get(row, "name"))), as_text(text)));
    }
    return batch_run(database, save_sql, batch, error);
}

json_t *standings_read(Database *database, const char *kind, GError **error)
{
    static const char sql[] = "SELECT * FROM standings WHERE $1 IS NULL OR kind = $1 ORDER BY name";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_text(kind)), error);
    json_t *list = rows ? json_array() : NULL;
    FOR_EACH_ROW (row, rows) {
        json_array_append_new(list,
                              json_pack("{ss ss so}", "kind", row_text(row, "kind"), "name",
                                        row_text(row, "name"), "record", row_json(row, "record")));
    }
    return list;
}

json_t *standings_count_jobs(Database *database, const char *projects, GError **error)
{
    static const char sql[] =
        "SELECT coalesce(project, '') AS project,"
        " count(*) FILTER (WHERE state <> 'running') AS waiting,"
        " count(*) FILTER (WHERE state = 'running') AS running,"
        " sum(held_cores) FILTER (WHERE state = 'running') AS cores"
        " FROM jobs WHERE state < 'succeeded'"
        " AND ($1 IS NULL OR project = ANY ((SELECT string_to_array($1, ','))::text[])) GROUP BY 1";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_text(projects)), error);
    json_t *counts = rows ? json_object() : NULL;
    FOR_EACH_ROW (row, rows) {
        json_object_set_new(counts, row_text(row, "project"),
                            json_pack("{sI sI sI}", "waiting_jobs",
                                      (json_int_t)row_int(row, "waiting"), "running_jobs",
                                      (json_int_t)row_int(row, "running"), "running_cores",
                                      (json_int_t)row_int(row, "cores")));
    }
    return counts;
}
