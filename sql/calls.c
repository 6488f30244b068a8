#include "sql/calls.h"

#include "sql/query.h"

/* How much longer a call that has been taken is waited for. */
#define COMMIT_PATIENCE_US (20 * G_TIME_SPAN_SECOND)

static json_t *row_answer(Row row, GError **error)
{
    if (row_has(row, "refusal")) {
        fail(error, row_int(row, "refusal_code"), "%s", row_text(row, "refusal"));
    }
    return row_json(row, "answer");
}

static json_t *await_answer(Database *database, int64_t id, gint64 deadline_us, GError **error)
{
    /* Past the deadline, one that has not been taken is withdrawn. */
    static const char sql[] =
        "DELETE FROM calls WHERE id = $1 AND (answer IS NOT NULL OR refusal IS NOT NULL"
        " OR ($2 AND NOT taken)) RETURNING taken, answer, refusal_code, refusal";
    for (bool late = false;;) {
        bool noticed = database_await_notice(database, deadline_us);
        g_autoptr(PGresult) rows =
            query(database, sql, VALUES(as_int(id), as_bool(!noticed)), error);
        if (!rows) {
            return NULL;
        }
        Row row = {rows, 0};
        if (PQntuples(rows) > 0 && row_bool(row, "taken")) {
            return row_answer(row, error);
        }
        if (PQntuples(rows) > 0 || (late && !noticed)) {
            fail(error, ERROR_UNAVAILABLE, "the leading controller did not answer in time; %s",
                 late ? "the request may have taken effect" : "nothing has changed");
            return NULL;
        }
        if (!noticed) {
            late = true;
            deadline_us = g_get_monotonic_time() + COMMIT_PATIENCE_US;
        }
    }
}

json_t *calls_make(Database *database, CallKind kind, const json_t *body, gint64 deadline_us,
                   GError **error)
{
    static const char sql[] =
        "INSERT INTO calls (kind, body, expires)"
        " VALUES ($1, $2, now() + $3 * interval '1 microsecond') RETURNING id";
    g_autofree char *text = json_to_text(body);
    Value patience_us = as_int(deadline_us - g_get_monotonic_time());
    g_autoptr(PGresult) rows =
        database_listen(database, NOTICE_ANSWER, error)
            ? query(database, sql, VALUES(as_int(kind), as_text(text), patience_us), error)
            : NULL;
    json_t *answer =
        rows && query_notify(database, kind == CALL_FLEET ? NOTICE_WORLD : NOTICE_CALLS, error)
            ? await_answer(database, row_int((Row){rows, 0}, "id"), deadline_us, error)
            : NULL;
    database_listen(database, 0, NULL);
    return answer;
}

static void call_clear(void *element)
{
    Call *call = element;
    json_decref(call->body);
    json_decref(call->answer);
    g_clear_error(&call->refusal);
}

static GArray *take(Database *database, bool for_fleet, GError **error)
{
    static const char sql[] =
        "WITH abandoned AS (DELETE FROM calls WHERE expires < now() - interval '1 minute'),"
        " waiting AS (UPDATE calls SET taken = true"
        "  WHERE NOT taken AND expires > now() AND kind < $1 AND (kind = $2) = $3"
        "  RETURNING id, kind, body)"
        " SELECT * FROM waiting ORDER BY id";
    g_autoptr(PGresult) rows =
        query(database, sql,
              VALUES(as_int(CALL_KIND_COUNT), as_int(CALL_FLEET), as_bool(for_fleet)), error);
    if (!rows) {
        return NULL;
    }
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(Call));
    g_array_set_clear_func(calls, call_clear);
    FOR_EACH_ROW (row, rows) {
        Call call = {row_int(row, "id"), row_int(row, "kind"), .body = row_json(row, "body")};
        g_array_append_val(calls, call);
    }
    return calls;
}

GArray *calls_take(Database *database, GError **error)
{
    return take(database, false, error);
}

GArray *calls_take_for_fleet(Database *database, GError **error)
{
    return take(database, true, error);
}

bool calls_answer(Database *database, const GArray *calls, GError **error)
{
    static const char sql[] =
        "UPDATE calls SET answer = given.answer, refusal_code = code, refusal = given.refusal"
        " FROM unnest($1, $2, $3, $4) AS given (id, answer, code, refusal)"
        " WHERE calls.id = given.id";
    g_autoptr(Batch) batch = batch_new();
    for (guint i = 0; i < calls->len; i++) {
        const Call *call = &g_array_index(calls, Call, i);
        const GError *refusal = call->refusal;
        g_autofree char *answer = json_to_text(call->answer);
        /* A message may quote a text that was cut within a character. */
        g_autofree char *message = refusal ? g_utf8_make_valid(refusal->message, -1) : NULL;
        batch_add(batch, VALUES(as_int(call->id), as_text(answer),
                                null_unless(refusal, as_int(refusal ? refusal->code : 0)),
                                as_text(message)));
    }
    return batch_run(database, sql, batch, error) && query_notify(database, NOTICE_ANSWER, error);
}
