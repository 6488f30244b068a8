#include "sql/installation.h"

#include "sql/query.h"

bool installation_read(Database *database, Installation *installation, GError **error)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT id::text, settled_until FROM installation", NO_VALUES, error);
    FOR_EACH_ROW (row, rows) {
        g_strlcpy(installation->id, row_text(row, "id"), sizeof installation->id);
        installation->settled_until = row_time(row, "settled_until");
    }
    return rows != NULL;
}

bool installation_set_currency(Database *database, const char *currency, GError **error)
{
    static const char sql[] =
        "UPDATE installation SET currency ="
        " CASE WHEN EXISTS (SELECT FROM ledger_by_site) THEN coalesce(currency, $1) ELSE $1 END"
        " RETURNING currency";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_text(currency)), error);
    if (!rows) {
        return false;
    }
    const char *stored = row_text((Row){rows, 0}, "currency");
    return g_str_equal(stored, currency) ||
           fail_field(error, "", "currency", "is %s, but this database's ledger is kept in %s",
                      currency, stored);
}

bool installation_try_lead(Database *database, bool *leads, GError **error)
{
    static const char sql[] = "SELECT pg_try_advisory_lock(" LEADER_LOCK ") AS leads";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    *leads = rows && row_bool((Row){rows, 0}, "leads");
    return rows != NULL;
}

bool installation_save_settled(Database *database, Time settled_until, GError **error)
{
    return query_run(database, "UPDATE installation SET settled_until = $1",
                     VALUES(as_time(settled_until)), error);
}

bool installation_save_status(Database *database, const json_t *status, int64_t policy_version,
                              GError **error)
{
    g_autofree char *text = json_to_text(status);
    return query_run(database, "UPDATE installation SET status = $1::json, policy_version = $2",
                     VALUES(as_text(text), as_int(policy_version)), error) &&
           query_notify(database, NOTICE_ANSWER, error);
}
