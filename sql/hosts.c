#include "sql/hosts.h"

#include "sql/job_rows.h"

static const char save_sql[] =
    "INSERT INTO hosts (name, up, message, since)"
    " SELECT DISTINCT ON (name) name, up, message, since"
    " FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS heard (name, up, message, since, position)"
    " ORDER BY name, position DESC"
    " ON CONFLICT (name) DO UPDATE SET up = excluded.up, message = excluded.message,"
    "  since = CASE WHEN hosts.up = excluded.up THEN hosts.since ELSE excluded.since END";

static void add_host(Batch *batch, const Host *host, bool up, const char *message, Time now)
{
    batch_add(batch, VALUES(as_text(host->name), as_bool(up), as_text(message), as_time(now)));
}

bool hosts_reset(Database *database, const Fleet *fleet, Time now, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (const Host *host = fleet->hosts; host < fleet->hosts + fleet->host_count; host++) {
        bool up = fleet->pools[host->pool].driver == DRIVER_SIMULATED;
        add_host(batch, host, up, up ? NULL : HOST_CONNECTING, now);
    }
    return batch_run(database, save_sql, batch, error);
}

bool hosts_save(Database *database, const Fleet *fleet, const GArray *events, Time now,
                GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (guint i = 0; i < events->len; i++) {
        const Event *event = &g_array_index(events, Event, i);
        if (event->kind == EVENT_HOST_UP || event->kind == EVENT_HOST_DOWN) {
            add_host(batch, &fleet->hosts[event->host], event->kind == EVENT_HOST_UP,
                     event->message, now);
        }
    }
    return batch_run(database, save_sql, batch, error);
}

static void status_clear(void *status)
{
    g_free(((HostStatus *)status)->message);
}

#define STATUSES(of_hosts, of_shares)                                                              \
    "SELECT name, up, message, since, 0::bigint AS cores,"                                         \
    " NOT up AND record::json ->> 'power' NOT IN ('on', 'wake_failed') AS is_resting"              \
    " FROM hosts LEFT JOIN host_records USING (name)" of_hosts                                     \
    " UNION ALL SELECT host, NULL, NULL, NULL, sum(cores), NULL" FROM_BUSY_SHARES of_shares        \
    " GROUP BY host"

GArray *hosts_read(Database *database, const Fleet *fleet, const Host *only, GError **error)
{
    /* Looking for a name in the text is much quicker than parsing it. */
    static const char one_sql[] =
        STATUSES(" WHERE name = $1", " AND strpos(shares::text, '\"' || $1 || '\"') > 0");
    g_autoptr(PGresult) rows = only ? query(database, one_sql, VALUES(as_text(only->name)), error)
                                    : query(database, STATUSES("", ""), NO_VALUES, error);
    if (!rows) {
        return NULL;
    }
    GArray *statuses = g_array_new(FALSE, FALSE, sizeof(HostStatus));
    g_array_set_clear_func(statuses, status_clear);
    for (int host = 0; host < fleet->host_count; host++) {
        g_array_append_vals(statuses, &(HostStatus){.since = TIME_NEVER}, 1);
    }
    FOR_EACH_ROW (row, rows) {
        int host = fleet_find_host(fleet, row_text(row, "name"));
        if (host == NO_INDEX) {
            continue;
        }
        HostStatus *status = &g_array_index(statuses, HostStatus, host);
        status->busy_cores += (int)row_int(row, "cores");
        if (row_has(row, "up")) {
            status->up = row_bool(row, "up");
            status->is_resting = row_bool(row, "is_resting");
            status->message = g_strdup(row_text(row, "message"));
            status->since = row_time(row, "since");
        }
    }
    return statuses;
}

static json_t *row_tenancy(Row row)
{
    json_auto_t *record = row_json(row, "record");
    const char *power = json_string_value(json_object_get(record, "power"));
    json_t *staying = json_object_get(record, "staying");
    return json_pack(
        "{ss sO? sO* sb sb sO? so so so}", "power", power ? power : power_state_names[POWER_ON],
        "power_error", json_object_get(record, "power_error"), "known",
        json_object_get(record, "known"), "fenced", json_is_true(json_object_get(record, "fenced")),
        "drained", json_is_true(json_object_get(record, "drained")), "waits_for",
        json_object_get(record, "waits_for"), "staying",
        json_is_array(staying) ? json_incref(staying) : json_array(), "vms", row_json(row, "vms"),
        "migrations", row_json(row, "migrations"));
}

json_t *hosts_read_tenancies(Database *database, const Host *hosts, int count, GError **error)
{
    static const char sql[] =
        "WITH open AS MATERIALIZED"
        "  (SELECT id, source, destination FROM migrations WHERE state <= 'running')"
        " SELECT (SELECT record FROM host_records WHERE name = wanted),"
        "  to_json(ARRAY(SELECT name FROM vms WHERE host = wanted AND state <= 'paused'"
        "   ORDER BY name)) AS vms,"
        "  to_json(ARRAY(SELECT id FROM open WHERE wanted IN (source, destination)"
        "   ORDER BY id)) AS migrations"
        " FROM unnest($1) WITH ORDINALITY AS given (wanted, position) ORDER BY position";
    g_autoptr(Batch) batch = batch_new();
    for (int i = 0; i < count; i++) {
        batch_add(batch, VALUES(as_text(hosts[i].name)));
    }
    g_autoptr(PGresult) rows = batch_query(database, sql, batch, error);
    json_t *tenancies = rows ? json_array() : NULL;
    FOR_EACH_ROW (row, rows) {
        json_array_append_new(tenancies, row_tenancy(row));
    }
    return tenancies;
}
