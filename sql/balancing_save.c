#include "sql/balancing.h"
#include "sql/query.h"

/* A record that differs only in its usage is not written again. */
static const char vms_sql[] =
    "WITH given AS (SELECT * FROM unnest($1, $2, $3::vm_state[], $4, $5, $6, $7, $8)"
    "  AS given (uuid, name, state, host, site, record, used_ghz, usage)),"
    " records AS (INSERT INTO vms (uuid, name, state, host, site, record)"
    "  SELECT uuid, name, state, host, site, record FROM given"
    "  WHERE record IS DISTINCT FROM (SELECT record FROM vms WHERE uuid = given.uuid)"
    "  ON CONFLICT (uuid) DO UPDATE SET name = excluded.name, state = excluded.state,"
    "   host = excluded.host, site = excluded.site, record = excluded.record)"
    " INSERT INTO vm_usage (uuid, used_ghz, usage) SELECT uuid, used_ghz, usage FROM given"
    " ON CONFLICT (uuid) DO UPDATE SET used_ghz = excluded.used_ghz, usage = excluded.usage";

/* By id, so that a VM's last move has ended before its next is open. */
static const char migrations_sql[] =
    "INSERT INTO migrations"
    "  (id, vm_uuid, state, source, destination, started, ended, keeps_disks, record)"
    " SELECT * FROM unnest($1, $2, $3::migration_state[], $4, $5, $6, $7, $8, $9) ORDER BY 1"
    " ON CONFLICT (id) DO UPDATE SET state = excluded.state, source = excluded.source,"
    "  destination = excluded.destination, started = excluded.started, ended = excluded.ended,"
    "  keeps_disks = excluded.keeps_disks, record = excluded.record";

/* A fleet that is only observed gets a plan each round, for ever. */
static const char plans_sql[] =
    "WITH old AS (DELETE FROM plans WHERE lapsed AND created < now() - interval '7 days')"
    " INSERT INTO plans (id, state, created, lapsed, move_count, record, moves)"
    " SELECT * FROM unnest($1, $2::plan_state[], $3, $4, $5, $6, $7)"
    " ON CONFLICT (id) DO UPDATE SET state = excluded.state, lapsed = excluded.lapsed,"
    "  move_count = excluded.move_count, record = excluded.record, moves = excluded.moves";

static const char hosts_sql[] =
    "INSERT INTO host_records (name, record) SELECT * FROM unnest($1, $2)"
    " ON CONFLICT (name) DO UPDATE SET record = excluded.record";

static Value text_in(const json_t *json, const char *key)
{
    return as_text(json_string_value(json_object_get(json, key)));
}

/* Removes the member, and returns it as JSON text. */
static char *cut_out(json_t *json, const char *key)
{
    char *text = json_to_text(json_object_get(json, key));
    json_object_del(json, key);
    return text;
}

static void add_vm(Batch *batch, const Fleet *fleet, const void *element)
{
    const VmRecord *vm = element;
    json_auto_t *json = vm_record_to_json(vm, fleet);
    g_autofree char *usage = cut_out(json, "usage");
    json_object_del(json, "used_ghz");
    g_autofree char *record = json_to_text(json);
    batch_add(batch, VALUES(as_text(vm->uuid), as_text(vm->vm->name), text_in(json, "state"),
                            text_in(json, "host"), text_in(json, "site"), as_text(record),
                            as_number(vm->used_ghz), as_text(usage)));
}

static void add_migration(Batch *batch, const Fleet *fleet, const void *element)
{
    const Migration *migration = element;
    json_auto_t *json = migration_to_json(migration, fleet);
    g_autofree char *record = json_to_text(json);
    batch_add(batch,
              VALUES(as_int(migration->id), as_text(migration->vm_uuid), text_in(json, "state"),
                     text_in(json, "from"), text_in(json, "to"), as_time(migration->started),
                     as_time(migration->ended),
                     as_bool(migration->kept_disks && *migration->kept_disks), as_text(record)));
}

static bool has_lapsed(const Plan *plan)
{
    for (int i = 0; i < plan->move_count; i++) {
        if (plan->moves[i].migration) {
            return false;
        }
    }
    return plan->state == PLAN_EXPIRED || plan->state == PLAN_SUPERSEDED;
}

static void add_plan(Batch *batch, const Fleet *fleet, const void *element)
{
    const Plan *plan = element;
    json_auto_t *json = plan_to_json(plan, fleet);
    g_autofree char *moves = cut_out(json, "moves");
    g_autofree char *record = json_to_text(json);
    batch_add(batch, VALUES(as_int(plan->id), text_in(json, "state"), as_time(plan->created),
                            as_bool(has_lapsed(plan)), as_int(plan->move_count), as_text(record),
                            as_text(moves)));
}

static void add_host(Batch *batch, const Fleet *fleet, const void *host)
{
    json_auto_t *json = host_record_to_json(host, fleet);
    g_autofree char *record = json_to_text(json);
    batch_add(batch, VALUES(text_in(json, "host"), as_text(record)));
}

static bool save_control(Database *database, const Control *control, GError **error)
{
    json_auto_t *json = control_to_json(control);
    g_autofree char *record = json_to_text(json);
    return query_run(database, "UPDATE installation SET control = $1", VALUES(as_text(record)),
                     error);
}

bool balancing_save(Database *database, const Fleet *fleet, const BalancingChanges *changes,
                    GError **error)
{
    const struct {
        const GPtrArray *records;
        void (*add)(Batch *batch, const Fleet *fleet, const void *record);
        const char *sql;
    } tables[] = {
        {changes->vms, add_vm, vms_sql},
        {changes->migrations, add_migration, migrations_sql},
        {changes->plans, add_plan, plans_sql},
        {changes->hosts, add_host, hosts_sql},
    };
    for (size_t table = 0; table < G_N_ELEMENTS(tables); table++) {
        g_autoptr(Batch) batch = batch_new();
        for (guint i = 0; i < tables[table].records->len; i++) {
            tables[table].add(batch, fleet, tables[table].records->pdata[i]);
        }
        if (!batch_run(database, tables[table].sql, batch, error)) {
            return false;
        }
    }
    return !changes->control || save_control(database, changes->control, error);
}
