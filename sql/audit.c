#include "sql/audit.h"

#include "sql/query.h"

void audit_entry_free(void *element)
{
    AuditEntry *entry = element;
    g_free(entry->address);
    g_free(entry->method);
    g_free(entry->path);
    g_string_free(entry->detail, TRUE);
    g_free(entry);
}

bool audit_save(Database *database, const GPtrArray *entries, GError **error)
{
    static const char sql[] =
        "INSERT INTO audit (time, token_id, address, method, path, status, requests, detail)"
        " SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8)";
    g_autoptr(Batch) batch = batch_new();
    for (guint i = 0; i < entries->len; i++) {
        const AuditEntry *entry = entries->pdata[i];
        batch_add(batch,
                  VALUES(as_time(entry->time),
                         null_unless(entry->token_id, as_int(entry->token_id)),
                         as_text(entry->address), as_text(entry->method), as_text(entry->path),
                         as_int(entry->status), as_int(entry->requests),
                         null_unless(entry->detail->len, as_text(entry->detail->str))));
    }
    return batch_run(database, sql, batch, error);
}

static json_t *row_to_json(Row row)
{
    json_t *token_id = row_has(row, "token_id") ? json_integer(row_int(row, "token_id")) : NULL;
    return json_pack("{sI so so? ss? ss ss ss sI sI ss?}", "id", (json_int_t)row_int(row, "id"),
                     "time", time_to_json(row_time(row, "time")), "token_id", token_id, "caller",
                     row_text(row, "name"), "address", row_text(row, "address"), "method",
                     row_text(row, "method"), "path", row_text(row, "path"), "status",
                     (json_int_t)row_int(row, "status"), "requests",
                     (json_int_t)row_int(row, "requests"), "detail", row_text(row, "detail"));
}

json_t *audit_list(Database *database, int64_t below_id, int limit, GError **error)
{
    static const char sql[] =
        "SELECT audit.*, tokens.name FROM audit LEFT JOIN tokens ON tokens.id = token_id"
        " WHERE audit.id < $1 ORDER BY audit.id DESC LIMIT $2";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(below_id), as_int(limit)), error);
    json_t *list = rows ? json_array() : NULL;
    FOR_EACH_ROW (row, rows) {
        json_array_append_new(list, row_to_json(row));
    }
    return list;
}
