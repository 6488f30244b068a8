#include "sql/reports.h"

#include "models/course.h"

#define TAKEN_REPORTS "2000"
#define TAKEN_BYTES "4000000"

static const char deliver_sql[] =
    "WITH given AS (SELECT * FROM unnest($1, $2, $3) WITH ORDINALITY"
    "  AS given (host, received, body, position)),"
    " queued AS (INSERT INTO host_reports (host, received, body)"
    "  SELECT host, received, body FROM given ORDER BY position)"
    " SELECT position, (SELECT id::text FROM installation) AS installation,"
    "  (SELECT term FROM installation) AS term, package_limit_w,"
    "  job_id, attempt, first_rank, tasks, cores, frequency_ghz"
    " FROM given LEFT JOIN host_meters ON name = given.host"
    "  LEFT JOIN host_tasks ON host_tasks.host = given.host"
    " ORDER BY position, launched, job_id, first_rank";

bool reports_deliver(Database *database, const Delivery *deliveries, size_t count, Time received,
                     TaskNamer namer, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (const Delivery *delivery = deliveries; delivery < deliveries + count; delivery++) {
        batch_add(batch,
                  VALUES(as_text(delivery->host), as_time(received), as_text(delivery->body)));
    }
    g_autoptr(PGresult) rows = batch_query(database, deliver_sql, batch, error);
    FOR_EACH_ROW (row, rows) {
        HostOrders *orders = deliveries[row_int(row, "position") - 1].orders;
        orders->term = (int)row_int(row, "term");
        orders->package_limit_w = row_number(row, "package_limit_w");
        int64_t job_id = row_int(row, "job_id");
        int first = (int)row_int(row, "first_rank");
        for (int rank = first; rank < first + row_int(row, "tasks"); rank++) {
            g_autofree char *uuid =
                namer(row_text(row, "installation"), job_id, (int)row_int(row, "attempt"), rank);
            host_orders_add_task(orders, job_id, uuid, (int)row_int(row, "cores"),
                                 row_number(row, "frequency_ghz"));
        }
    }
    return rows != NULL;
}

static json_t *row_description(Row row)
{
    if (!row_has(row, "name")) {
        return json_null();
    }
    HostMeterStatus status = row_host_meter(row);
    g_free(status.findings);
    json_t *json = json_pack(
        "{so so so so sb so sb so s[] s[] sn}", "read_until", time_to_json(status.read_until),
        "power_w", number_to_json(status.power_w), "measured_share",
        number_to_json(status.measured_share), "agent_heard", time_to_json(status.agent_heard),
        "agent_silent", wall_clock() >= status.agent_heard + ORDERS_VALID_S, "clock_skew_s",
        number_to_json(status.clock_skew_s), "sets_frequency", status.sets_frequency,
        "ordered_package_limit_w", number_to_json(status.package_limit_w), "abilities", "leases",
        "package_limit_w");
    json_auto_t *findings = row_json(row, "findings");
    json_object_update(json, findings);
    return json;
}

json_t *reports_describe(Database *database, const Host *hosts, int count, GError **error)
{
    static const char sql[] =
        "SELECT name, agent_heard, clock_skew_s, sets_frequency, findings, read_until, power_w,"
        "  measured_share, package_limit_w"
        " FROM unnest($1) WITH ORDINALITY AS given (wanted, position)"
        " LEFT JOIN host_meters ON name = wanted ORDER BY position";
    g_autoptr(Batch) batch = batch_new();
    for (int i = 0; i < count; i++) {
        batch_add(batch, VALUES(as_text(hosts[i].name)));
    }
    g_autoptr(PGresult) rows = batch_query(database, sql, batch, error);
    json_t *descriptions = rows ? json_array() : NULL;
    FOR_EACH_ROW (row, rows) {
        json_array_append_new(descriptions, row_description(row));
    }
    return descriptions;
}

PGresult *reports_take(Database *database, GError **error)
{
    static const char sql[] =
        "WITH oldest AS (SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS before FROM"
        "  (SELECT id, octet_length(body) AS bytes FROM host_reports ORDER BY id"
        "   LIMIT " TAKEN_REPORTS ") AS sizes),"
        " taken AS (DELETE FROM host_reports WHERE id = ANY"
        "  (ARRAY(SELECT id FROM oldest WHERE before < " TAKEN_BYTES ")) RETURNING *)"
        " SELECT host, received, body, (SELECT count(*) = " TAKEN_REPORTS
        "  OR max(before) >= " TAKEN_BYTES " FROM oldest) AS more FROM taken ORDER BY id";
    return query(database, sql, NO_VALUES, error);
}

PGresult *host_meters_read(Database *database, GError **error)
{
    return query(database, "SELECT * FROM host_meters", NO_VALUES, error);
}

HostMeterStatus row_host_meter(Row row)
{
    return (HostMeterStatus){
        .agent_heard = row_time(row, "agent_heard"),
        .clock_skew_s = row_number(row, "clock_skew_s"),
        .sets_frequency = row_bool(row, "sets_frequency"),
        .findings = g_strdup(row_text(row, "findings")),
        .read_until = row_time(row, "read_until"),
        .power_w = row_number(row, "power_w"),
        .measured_share = row_number(row, "measured_share"),
        .package_limit_w = row_number(row, "package_limit_w"),
    };
}

void host_meters_add(Batch *batch, const char *name, const HostMeterStatus *status,
                     const json_t *account)
{
    g_autofree char *text = json_to_text(account);
    batch_add(batch, VALUES(as_text(name), as_time(status->agent_heard),
                            as_number(status->clock_skew_s), as_bool(status->sets_frequency),
                            as_text(status->findings), as_time(status->read_until),
                            as_number(status->power_w), as_number(status->measured_share),
                            as_text(text), as_number(status->package_limit_w)));
}

bool host_meters_save(Database *database, Batch *batch, GError **error)
{
    static const char sql[] =
        "INSERT INTO host_meters SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
        " ON CONFLICT (name) DO UPDATE SET agent_heard = excluded.agent_heard,"
        "  clock_skew_s = excluded.clock_skew_s, sets_frequency = excluded.sets_frequency,"
        "  findings = excluded.findings, read_until = excluded.read_until,"
        "  power_w = excluded.power_w, measured_share = excluded.measured_share,"
        "  account = excluded.account, package_limit_w = excluded.package_limit_w";
    return batch_run(database, sql, batch, error);
}

static void add_tasks(Batch *batch, const Fleet *fleet, const Job *job)
{
    const Attempt *attempt = &job->attempt;
    int rank = 0;
    for (const Share *share = attempt->shares; share < attempt->shares + attempt->share_count;
         rank += share++->tasks) {
        batch_add(batch,
                  VALUES(as_text(fleet->hosts[share->host].name), as_int(job->id), as_int(rank),
                         as_int(attempt->number), as_int(share->tasks), as_int(job_task_vcpus(job)),
                         as_number(job->placement.frequency_ghz), as_time(attempt->launched)));
    }
}

bool host_tasks_save(Database *database, const Fleet *fleet, const GPtrArray *jobs,
                     GHashTable *withdrawn, GError **error)
{
    g_autoptr(Batch) ids = batch_new();
    g_autoptr(Batch) tasks = batch_new();
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        int pool = job->placement.pool;
        if (job->attempt.number == 0 ||
            (pool != NO_INDEX && fleet->pools[pool].driver != DRIVER_LIBVIRT)) {
            continue;
        }
        batch_add(ids, VALUES(as_int(job->id)));
        if (job->state == JOB_RUNNING && job->attempt.outcome == OUTCOME_NONE &&
            !g_hash_table_contains(withdrawn, job)) {
            add_tasks(tasks, fleet, job);
        }
    }
    return batch_run(database, "DELETE FROM host_tasks WHERE job_id = ANY ($1)", ids, error) &&
           batch_run(database,
                     "INSERT INTO host_tasks SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8)",
                     tasks, error);
}
