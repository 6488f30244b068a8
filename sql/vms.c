#include "sql/vms.h"

#include "sql/query.h"

#define VMS_WHERE                                                                                  \
    "SELECT record, (SELECT used_ghz FROM vm_usage WHERE uuid = vms.uuid), uuid, host, state"      \
    " FROM vms WHERE state <> 'forgotten' AND "

/* The history's lists share their values: $1 states, $2 below id, $3 limit, $4 VM, $5 keeps disks.
 * The newest of each state come from its index, so a rare state costs no more than others. */
#define NEWEST_BY_STATE(columns, table, type)                                                      \
    "SELECT found.* FROM unnest(string_to_array($1, ',')::" type "[]) AS wanted,"                  \
    " LATERAL (SELECT id, " columns " FROM " table                                                 \
    "  WHERE state >= wanted AND (state, id) < (wanted, $2)"                                       \
    "  ORDER BY state DESC, id DESC LIMIT $3 + 1) AS found ORDER BY id DESC LIMIT $3 + 1"
#define MIGRATIONS_WHERE(condition, order)                                                         \
    "SELECT record FROM migrations WHERE " condition                                               \
    " AND state::text = ANY (string_to_array($1, ',')) ORDER BY " order " LIMIT $3 + 1"

typedef json_t *(*RowReader)(Row row);

static json_t *row_record(Row row)
{
    return row_json(row, "record");
}

static json_t *row_vm(Row row)
{
    json_t *vm = row_record(row);
    json_object_set_new(vm, "used_ghz", number_to_json(row_number(row, "used_ghz")));
    return vm;
}

static json_t *row_plan(Row row)
{
    json_t *plan = row_record(row);
    json_object_set_new(plan, "move_count", json_integer(row_int(row, "move_count")));
    json_object_set_new(plan, "moves", row_json(row, "moves"));
    return plan;
}

static json_t *rows_to_json(const PGresult *rows, RowReader read)
{
    json_t *list = rows ? json_array() : NULL;
    FOR_EACH_ROW (row, rows) {
        json_array_append_new(list, read(row));
    }
    return list;
}

static void refuse_namesakes(const PGresult *rows, const char *name, GError **error)
{
    g_autoptr(GString) choices = g_string_new(NULL);
    FOR_EACH_ROW (row, rows) {
        g_string_append_printf(choices, "%s%s", row.index ? ", " : "", row_text(row, "uuid"));
        if (row_has(row, "host")) {
            g_string_append_printf(choices, " on %s", row_text(row, "host"));
        }
    }
    fail(error, ERROR_CONFLICT, "several VMs are named \"%s\"; give one's UUID: %s", name,
         choices->str);
}

json_t *vms_find(Database *database, const char *name, GError **error)
{
    /* A VM that was replaced by one of the same name does not stand in its way. */
    static const char sql[] =
        "SELECT * FROM (SELECT *, 0 AS rank FROM (" VMS_WHERE "uuid = lower($1)) AS by_uuid"
        " UNION ALL SELECT *, 1 + (state = 'missing')::integer"
        "  FROM (" VMS_WHERE "name = $1 LIMIT 100) AS by_name) AS found"
        " ORDER BY rank FETCH FIRST ROW WITH TIES";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_text(name)), error);
    if (PQntuples(rows) > 1) {
        refuse_namesakes(rows, name, error);
    } else if (rows && PQntuples(rows) == 0) {
        fail(error, ERROR_NOT_FOUND, "no VM is named \"%s\"", name);
    }
    return PQntuples(rows) == 1 ? row_vm((Row){rows, 0}) : NULL;
}

json_t *vms_list(Database *database, const VmPage *page, GError **error)
{
    static const char sql[] =
        VMS_WHERE "(name, uuid) > (coalesce((SELECT name FROM vms WHERE uuid = $1), ''), $1)"
                  " AND ($2 IS NULL OR host = $2) AND ($3 IS NULL OR site = $3)"
                  " ORDER BY name, uuid LIMIT $4 + 1";
    g_autoptr(PGresult) rows =
        query(database, sql,
              VALUES(as_text(page->after_uuid ? page->after_uuid : ""), as_text(page->host),
                     as_text(page->site), as_int(page->limit)),
              error);
    return rows_to_json(rows, row_vm);
}

json_t *migrations_read(Database *database, int64_t id, GError **error)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT record FROM migrations WHERE id = $1", VALUES(as_int(id)), error);
    return rows_found(rows, "migration", id, error) ? row_record((Row){rows, 0}) : NULL;
}

json_t *plans_read(Database *database, int64_t id, GError **error)
{
    static const char sql[] = "SELECT record, move_count, moves FROM plans WHERE id = $1";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(id)), error);
    return rows_found(rows, "plan", id, error) ? row_plan((Row){rows, 0}) : NULL;
}

static PGresult *query_history(Database *database, const char *sql, const HistoryPage *page,
                               const char *const *state_names, GError **error)
{
    g_autofree char *states = names_in_set(state_names, page->states);
    return query(database, sql,
                 VALUES(as_text(states), as_int(page->below_id), as_int(page->limit),
                        as_text(page->vm_uuid), as_bool(page->keeps_disks)),
                 error);
}

json_t *migrations_list(Database *database, const HistoryPage *page, GError **error)
{
    static const char all_sql[] = NEWEST_BY_STATE("record", "migrations", "migration_state");
    static const char disks_sql[] = MIGRATIONS_WHERE("keeps_disks AND id < $2", "id DESC");
    static const char vm_sql[] =
        MIGRATIONS_WHERE("vm_uuid >= $4 AND (vm_uuid, id) < ($4, $2) AND (keeps_disks OR NOT $5)",
                         "vm_uuid DESC, id DESC");
    const char *sql = page->vm_uuid ? vm_sql : page->keeps_disks ? disks_sql : all_sql;
    g_autoptr(PGresult) rows = query_history(database, sql, page, migration_state_names, error);
    return rows_to_json(rows, row_record);
}

json_t *plans_list(Database *database, const HistoryPage *page, GError **error)
{
    static const char sql[] =
        NEWEST_BY_STATE("record, move_count, NULL AS moves", "plans", "plan_state");
    g_autoptr(PGresult) rows = query_history(database, sql, page, plan_state_names, error);
    return rows_to_json(rows, row_plan);
}

json_t *control_read(Database *database, GError **error)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT control AS record FROM installation", NO_VALUES, error);
    json_t *control = rows ? row_record((Row){rows, 0}) : NULL;
    if (rows && !control) {
        fail(error, ERROR_UNAVAILABLE, "no controller has led yet");
    }
    return control;
}
