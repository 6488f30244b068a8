#include "sql/world.h"

#include "sql/leadership.h"
#include "sql/query.h"

bool world_read_versions(Database *database, WorldVersions *versions, GError **error)
{
    static const char sql[] = "SELECT configuration_version, fleet_version, series_version,"
                              " (SELECT min(hour) FROM ledger_corrections) AS hour FROM world";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    *versions = (WorldVersions){0};
    FOR_EACH_ROW (row, rows) {
        *versions =
            (WorldVersions){row_int(row, "configuration_version"), row_int(row, "fleet_version"),
                            row_int(row, "series_version"), row_time(row, "hour")};
    }
    return rows != NULL;
}

bool world_begin(Database *database, GError **error)
{
    return query_script(database, "BEGIN; SELECT FROM world FOR UPDATE", error);
}

void world_roll_back(Database *database)
{
    query_script(database, "ROLLBACK", NULL);
}

bool world_has_leader(Database *database, bool *has_leader, GError **error)
{
    static const char sql[] = "SELECT pg_try_advisory_xact_lock(" LEADER_LOCK ") AS is_free";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    *has_leader = rows && !row_bool((Row){rows, 0}, "is_free");
    return rows != NULL;
}

bool world_touch_fleet(Database *database, GError **error)
{
    return query_run(database, "UPDATE world SET fleet_version = fleet_version + 1", NO_VALUES,
                     error) &&
           query_notify(database, NOTICE_WORLD, error);
}

bool world_read_fleet(Database *database, StoredFleet *stored, GError **error)
{
    static const char sql[] =
        "SELECT configuration, configuration_version, (SELECT coalesce(json_object_agg(name,"
        " joined::json ORDER BY position), '{}') FROM host_changes) AS hosts FROM world";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    *stored = (StoredFleet){0};
    FOR_EACH_ROW (row, rows) {
        *stored = (StoredFleet){g_strdup(row_text(row, "configuration")),
                                row_int(row, "configuration_version"), row_json(row, "hosts")};
    }
    return rows != NULL;
}

void stored_fleet_clear(StoredFleet *stored)
{
    g_free(stored->text);
    json_decref(stored->hosts);
}

bool world_save_configuration(Database *database, const char *text, GError **error)
{
    static const char sql[] =
        "UPDATE world SET configuration = $1, configuration_version = configuration_version + 1";
    return query_run(database, sql, VALUES(as_text(text)), error);
}

bool world_save_host(Database *database, const char *name, const json_t *change, GError **error)
{
    g_autofree char *joined = json_is_object(change) ? json_to_text(change) : NULL;
    return query_run(database, "DELETE FROM host_changes WHERE name = $1", VALUES(as_text(name)),
                     error) &&
           (!change ||
            query_run(database, "INSERT INTO host_changes (name, joined) VALUES ($1, $2)",
                      VALUES(as_text(name), as_text(joined)), error));
}

bool world_forget_host(Database *database, const char *name, GError **error)
{
    static const char sql[] = "WITH status AS (DELETE FROM hosts WHERE name = $1)"
                              " DELETE FROM host_records WHERE name = $1";
    return query_run(database, sql, VALUES(as_text(name)), error);
}

#define DIGEST "sha256(convert_to($2, 'UTF8'))"

bool world_was_offered(Database *database, const char *controller, const char *text, bool *was,
                       GError **error)
{
    static const char sql[] =
        "SELECT FROM offered_configurations WHERE controller = $1 AND digest = " DIGEST;
    g_autoptr(PGresult) rows =
        query(database, sql, VALUES(as_text(controller), as_text(text)), error);
    *was = PQntuples(rows) > 0;
    return rows != NULL;
}

bool world_note_offer(Database *database, const char *controller, const char *text, GError **error)
{
    static const char sql[] = "INSERT INTO offered_configurations VALUES ($1, " DIGEST ")"
                              " ON CONFLICT (controller) DO UPDATE SET digest = excluded.digest";
    return query_run(database, sql, VALUES(as_text(controller), as_text(text)), error);
}
