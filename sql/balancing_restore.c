#include "sql/balancing.h"
#include "sql/query.h"

/* "id + 0" keeps the planner from reading a whole table through its key for the order. */
static const char *const selections[RECORD_KIND_COUNT] = {
    [RECORD_CONTROL] = "SELECT control AS record FROM installation WHERE control IS NOT NULL",
    [RECORD_HOST] = "SELECT record FROM host_records ORDER BY name",
    [RECORD_VM] = "SELECT record, used_ghz, usage FROM vms JOIN vm_usage USING (uuid)"
                  " WHERE state <> 'forgotten' ORDER BY name, uuid",
    [RECORD_MIGRATION] = "SELECT record FROM migrations WHERE id IN ("
                         " SELECT id FROM migrations WHERE state <= 'running'"
                         " UNION SELECT id FROM migrations WHERE keeps_disks"
                         " UNION SELECT id FROM migrations WHERE started >= $1) ORDER BY id + 0",
    [RECORD_PLAN] = "SELECT record, moves FROM plans WHERE state <= 'running' ORDER BY id + 0",
};

/* With the members that are stored beside it. */
static json_t *row_record(Row row, RecordKind kind)
{
    json_t *record = row_json(row, "record");
    if (kind == RECORD_VM) {
        json_object_set_new(record, "used_ghz", number_to_json(row_number(row, "used_ghz")));
        json_object_set_new(record, "usage", row_json(row, "usage"));
    } else if (kind == RECORD_PLAN) {
        json_object_set_new(record, "moves", row_json(row, "moves"));
    }
    return record;
}

bool balancing_restore(Database *database, Time now, RecordVisitor visit, void *context,
                       GError **error)
{
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        g_autoptr(PGresult) rows =
            query(database, selections[kind], VALUES(as_time(now - DAY_S)), error);
        if (!rows) {
            return false;
        }
        FOR_EACH_ROW (row, rows) {
            json_auto_t *record = row_record(row, kind);
            if (!visit(context, kind, record, error)) {
                if (error && (*error)->code != ERROR_CONFLICT) {
                    g_prefix_error(error, "the stored record %.100s: ", row_text(row, "record"));
                }
                return false;
            }
        }
    }
    return true;
}
