#include "sql/quotes.h"

#include "sql/query.h"

json_t *quotes_ask(Database *database, const char *spec_json, gint64 deadline_us, GError **error)
{
    static const char collect_sql[] =
        "DELETE FROM quotes WHERE id = $1 AND answer IS NOT NULL RETURNING answer";
    g_autoptr(PGresult) asked =
        query(database, "INSERT INTO quotes (spec) VALUES ($1::json) RETURNING id",
              VALUES(as_text(spec_json)), error);
    if (!asked || !query_notify(database, NOTICE_QUOTES, error)) {
        return NULL;
    }
    int64_t id = row_int((Row){asked, 0}, "id");
    while (database_await_notice(database, deadline_us, error)) {
        g_autoptr(PGresult) rows = query(database, collect_sql, VALUES(as_int(id)), error);
        if (!rows || PQntuples(rows) > 0) {
            return rows ? row_json((Row){rows, 0}, "answer") : NULL;
        }
    }
    return NULL;
}

bool quotes_answer(Database *database, Quoter quoter, void *context, GError **error)
{
    static const char waiting_sql[] =
        "WITH abandoned AS (DELETE FROM quotes WHERE asked < now() - interval '1 minute')"
        " SELECT id, spec FROM quotes WHERE answer IS NULL";
    static const char answer_sql[] =
        "UPDATE quotes SET answer = given.answer::json"
        " FROM unnest($1, $2) AS given (id, answer) WHERE quotes.id = given.id";
    g_autoptr(PGresult) rows = query(database, waiting_sql, NO_VALUES, error);
    g_autoptr(Batch) batch = batch_new();
    FOR_EACH_ROW(row, rows)
    {
        json_auto_t *json = row_json(row, "spec");
        g_auto(JobSpec) spec;
        json_auto_t *answer = job_spec_from_json(json, &spec, NULL) ? quoter(context, &spec) : NULL;
        g_autofree char *text = json_to_text(answer);
        batch_add(batch, VALUES(as_int(row_int(row, "id")), as_text(text)));
    }
    return rows && batch_run(database, answer_sql, batch, error) &&
           query_notify(database, NOTICE_ANSWER, error);
}
