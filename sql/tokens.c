#include "sql/tokens.h"

#include "sql/query.h"

#define COLUMNS "id, name, role::text, projects, host, created, expires, revoked"

bool tokens_put(Database *database, const char *holder, const TokenHash *hash, bool *revoked,
                GError **error)
{
    static const char replace[] =
        "UPDATE tokens SET holder = NULL, revoked = coalesce(revoked, now())"
        " WHERE holder = $1 AND hash <> $2";
    static const char add[] =
        "WITH added AS (INSERT INTO tokens (holder, hash, name, role)"
        "  SELECT $1, $2, 'admin.token', 'admin' WHERE NOT EXISTS (SELECT FROM tokens WHERE hash = "
        "$2))"
        " SELECT bool_or(revoked IS NOT NULL) AS revoked FROM tokens WHERE hash = $2";
    const Value *values = VALUES(as_text(holder), as_bytes(hash, sizeof *hash));
    g_autoptr(PGresult) rows =
        query_run(database, replace, values, error) ? query(database, add, values, error) : NULL;
    *revoked = rows && row_bool((Row){rows, 0}, "revoked");
    return rows != NULL;
}

static char **row_projects(Row row)
{
    return row_has(row, "projects") ? g_strsplit(row_text(row, "projects"), ",", -1) : NULL;
}

static json_t *row_to_json(Row row)
{
    g_auto(GStrv) names = row_projects(row);
    json_t *projects = names ? json_array() : NULL;
    for (char **name = names; name && *name; name++) {
        json_array_append_new(projects, json_string(*name));
    }
    const char *state = row_has(row, "revoked")                    ? "revoked"
                        : row_time(row, "expires") <= wall_clock() ? "expired"
                                                                   : "valid";
    return json_pack("{sI ss ss so? ss? ss so so so}", "id", (json_int_t)row_int(row, "id"), "name",
                     row_text(row, "name"), "role", row_text(row, "role"), "projects", projects,
                     "host", row_text(row, "host"), "state", state, "created",
                     time_to_json(row_time(row, "created")), "expires",
                     time_to_json(row_time(row, "expires")), "revoked",
                     time_to_json(row_time(row, "revoked")));
}

json_t *tokens_add(Database *database, const Caller *caller, const TokenHash *hash, GError **error)
{
    static const char sql[] = "INSERT INTO tokens (hash, name, role, projects, host, expires)"
                              " VALUES ($1, $2, $3::role, $4, $5, $6) RETURNING " COLUMNS;
    g_autofree char *projects = caller_project_list(caller);
    g_autoptr(PGresult) rows = query(database, sql,
                                     VALUES(as_bytes(hash, sizeof *hash), as_text(caller->name),
                                            as_text(role_names[caller->role]), as_text(projects),
                                            as_text(caller->host), as_time(caller->expires)),
                                     error);
    return rows ? row_to_json((Row){rows, 0}) : NULL;
}

json_t *tokens_revoke(Database *database, int64_t id, GError **error)
{
    static const char sql[] =
        "UPDATE tokens SET revoked = coalesce(revoked, now()) WHERE id = $1 RETURNING " COLUMNS;
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(id)), error);
    return rows_found(rows, "token", id, error) ? row_to_json((Row){rows, 0}) : NULL;
}

json_t *tokens_list(Database *database, int64_t below_id, int limit, GError **error)
{
    static const char sql[] =
        "SELECT " COLUMNS " FROM tokens WHERE id < $1 ORDER BY id DESC LIMIT $2";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(below_id), as_int(limit)), error);
    json_t *list = rows ? json_array() : NULL;
    FOR_EACH_ROW (row, rows) {
        json_array_append_new(list, row_to_json(row));
    }
    return list;
}

bool tokens_version(Database *database, int64_t *version, GError **error)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT version FROM tokens_version", NO_VALUES, error);
    *version = rows ? row_int((Row){rows, 0}, "version") : 0;
    return rows != NULL;
}

static Caller *row_caller(Row row)
{
    Caller *caller = caller_new();
    *caller = (Caller){
        .id = row_int(row, "id"),
        .name = g_strdup(row_text(row, "name")),
        .role = row_choice(row, "role", role_names),
        .projects = row_projects(row),
        .host = g_strdup(row_text(row, "host")),
        .expires = row_time(row, "expires"),
        .revoked = row_has(row, "revoked"),
    };
    return caller;
}

GHashTable *tokens_read(Database *database, GError **error)
{
    static const char sql[] = "SELECT hash, " COLUMNS " FROM tokens ORDER BY revoked NULLS FIRST";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    if (!rows) {
        return NULL;
    }
    GHashTable *callers = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)caller_unref);
    FOR_EACH_ROW (row, rows) {
        g_hash_table_insert(callers, g_bytes_new(row_text(row, "hash"), sizeof(TokenHash)),
                            row_caller(row));
    }
    return callers;
}
