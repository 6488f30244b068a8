#include "sql/installation.h"

#include "sql/query.h"

/* Ids have never been given out this fast, and at this pace they stay exact in JSON for 2,800
 * years. It is the clock that sets the floor, so restoring one backup twice is safe too. */
#define ID_FLOOR "(extract(epoch FROM now() - '2025-01-01Z') * 100000)::bigint"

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

bool installation_notice_restore(Database *database, GError **error)
{
    static const char sql[] =
        "UPDATE installation SET home = present_home(),"
        " last_restored_job_id = (SELECT coalesce(max(id), 0) FROM jobs)"
        " WHERE home <> present_home()"
        " RETURNING setval('jobs_id_seq', greatest(nextval('jobs_id_seq'), " ID_FLOOR ")) AS id";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    FOR_EACH_ROW (row, rows) {
        g_message("the database has been restored or promoted; job ids go on after "
                  "%" G_GINT64_FORMAT ", so that none is used twice",
                  row_int(row, "id"));
    }
    return rows != NULL;
}

bool installation_save_settled(Database *database, Time settled_until, GError **error)
{
    return query_run(database, "UPDATE installation SET settled_until = $1",
                     VALUES(as_time(settled_until)), error);
}

bool installation_save_booked(Database *database, Time booked_until, GError **error)
{
    return query_run(database, "UPDATE installation SET booked_until = $1",
                     VALUES(as_time(booked_until)), error);
}

bool installation_save_status(Database *database, const json_t *status, int64_t policy_version,
                              GError **error)
{
    g_autofree char *text = json_to_text(status);
    return query_run(database, "UPDATE installation SET status = $1::json, policy_version = $2",
                     VALUES(as_text(text), as_int(policy_version)), error) &&
           query_notify(database, NOTICE_ANSWER, error);
}
