#include "sql/activity.h"

#include <math.h>

#include "sql/job_rows.h"

#define OF_PROJECTS " AND ($3 IS NULL OR project = ANY(string_to_array($3, ',')))"
#define LOAD_COLUMNS "site, start, it_energy_j, measured_j, modelled, simulated"

/* One statement, so that the plan begins just where the ledger ends. */
static const char load_sql[] =
    "SELECT site, start, NULL::timestamptz AS finish, it_energy_j::float8 AS amount,"
    "  NULL AS model, NULL AS driver, NULL::float8 AS frequency_ghz, measured_j, modelled, "
    "simulated"
    " FROM (SELECT " LOAD_COLUMNS " FROM ledger_by_kind WHERE $3 IS NULL AND span_s = 3600"
    "   AND project = '" GROUP_OF_JOBS "'"
    "  UNION ALL SELECT " LOAD_COLUMNS " FROM ledger_by_site WHERE $3 IS NOT NULL AND span_s = 3600"
    "   AND project = ANY((SELECT string_to_array($3, ','))::text[])) AS used"
    " WHERE start >= $1 AND start < $2"
    " UNION ALL SELECT site, greatest(planned_start, (SELECT settled_until FROM installation)),"
    "  greatest(planned_end, now()), sum(held_cores), model, driver, frequency_ghz,"
    "  NULL, NULL, NULL"
    " FROM jobs WHERE state BETWEEN 'planned' AND 'suspended' AND planned_start < $2"
    "  AND held_cores IS NOT NULL" OF_PROJECTS " GROUP BY 1, 2, 3, 5, 6, 7";

#define RUN_COLUMNS "id, state::text, spec, deadline"

static const char runs_sql[] =
    "WITH over AS (SELECT " RUN_COLUMNS ", attempts.site, coalesce(started, launched) AS start,"
    "   least(exited, ended) AS finish, attempts.frequency_ghz, held_cores AS cores"
    "  FROM attempts JOIN jobs ON id = job_id WHERE ended > $1 AND ended <= $2" OF_PROJECTS
    "  ORDER BY ended DESC LIMIT $4 + 1),"
    " open AS (SELECT " RUN_COLUMNS ", site, planned_start, greatest(planned_end, now()),"
    "   frequency_ghz, held_cores FROM jobs WHERE state BETWEEN 'planned' AND 'suspended'"
    "   AND planned_start < $2 AND greatest(planned_end, now()) > $1" OF_PROJECTS
    "  ORDER BY planned_start, id LIMIT $4 + 1)"
    " SELECT id, state, spec::json ->> 'name' AS name, site, start, finish, frequency_ghz, cores,"
    "  finish > deadline AS late,"
    "  greatest((SELECT count(*) FROM over), (SELECT count(*) FROM open)) > $4 AS truncated"
    " FROM ((SELECT * FROM over LIMIT $4) UNION ALL (SELECT * FROM open LIMIT $4)) AS runs"
    " ORDER BY start, id";

static const char hosts_sql[] =
    "SELECT host, sum(share.cores)::float8 AS cores, attempts.frequency_ghz,"
    "  NULL::float8 AS used_ghz, NULL::float8 AS power_w, NULL::float8 AS measured_share,"
    "  false AS is_asleep" FROM_BUSY_SHARES " GROUP BY host, attempts.frequency_ghz"
    " UNION ALL SELECT host, NULL, NULL, sum(used_ghz), NULL, NULL, false"
    " FROM vms JOIN vm_usage USING (uuid) WHERE state = 'running' GROUP BY host"
    " UNION ALL SELECT name, NULL, NULL, NULL, power_w, measured_share, false FROM host_meters"
    " WHERE read_until > now() - interval '5 minutes'"
    " UNION ALL SELECT name, NULL, NULL, NULL, NULL, NULL, true FROM host_records"
    " WHERE record::json ->> 'power' = 'asleep'";

void load_clear(Load *load)
{
    g_free(load->used_j);
    g_free(load->planned_j);
}

static void spread(double *hours_j, const ActivityQuery *asked, Row row, double power_w)
{
    Time end = MIN(row_time(row, "finish"), asked->to);
    for (Time time = MAX(row_time(row, "start"), asked->from); time < end;) {
        Time until = MIN(time_floor(time, HOUR_S) + HOUR_S, end);
        hours_j[(time - asked->from) / HOUR_S] += power_w * (double)(until - time);
        time = until;
    }
}

bool activity_read_load(Database *database, const Fleet *fleet, const ActivityQuery *asked,
                        Load *load, GError **error)
{
    size_t hours = (asked->to - asked->from) / HOUR_S;
    size_t count = hours * fleet->site_count;
    *load = (Load){(int)hours, g_new0(double, count), .planned_j = g_new0(double, count)};
    g_autoptr(PGresult) rows =
        query(database, load_sql,
              VALUES(as_time(asked->from), as_time(asked->to), as_text(asked->projects)), error);
    FOR_EACH_ROW (row, rows) {
        int site = fleet_find_site(fleet, row_text(row, "site"));
        double amount = row_number(row, "amount");
        if (site != NO_INDEX && !row_has(row, "finish")) {
            load->used_j[site * hours + (row_time(row, "start") - asked->from) / HOUR_S] += amount;
            tally_add(&load->labels, &(Tally){.figures.it_energy_j = (int64_t)amount,
                                              .figures.measured_j = row_int(row, "measured_j"),
                                              .modelled = row_bool(row, "modelled"),
                                              .simulated = row_bool(row, "simulated")});
        } else if (site != NO_INDEX) {
            int pool = fleet_find_pool(fleet, site, row_text(row, "model"),
                                       row_choice(row, "driver", driver_names));
            double core_w = pool == NO_INDEX ? 0
                                             : pool_core_power_w(&fleet->pools[pool],
                                                                 row_number(row, "frequency_ghz"));
            spread(load->planned_j + site * hours, asked, row, amount * core_w);
        }
    }
    return rows != NULL;
}

json_t *activity_read_runs(Database *database, const ActivityQuery *asked, bool *truncated,
                           GError **error)
{
    g_autoptr(PGresult) rows = query(database, runs_sql,
                                     VALUES(as_time(asked->from), as_time(asked->to),
                                            as_text(asked->projects), as_int(asked->limit)),
                                     error);
    json_t *runs = rows ? json_array() : NULL;
    *truncated = false;
    FOR_EACH_ROW (row, rows) {
        *truncated = row_bool(row, "truncated");
        json_t *cores = row_has(row, "cores") ? json_integer(row_int(row, "cores")) : NULL;
        json_array_append_new(
            runs, json_pack("{sI ss? ss ss so so sf so? sb}", "job", (json_int_t)row_int(row, "id"),
                            "name", row_text(row, "name"), "state", row_text(row, "state"), "site",
                            row_text(row, "site"), "start", time_to_json(row_time(row, "start")),
                            "end", time_to_json(row_time(row, "finish")), "frequency_ghz",
                            row_number(row, "frequency_ghz"), "cores", cores, "late",
                            row_bool(row, "late")));
    }
    return runs;
}

static void add_use(HostUse *use, const ServerModel *model, Row row)
{
    use->is_asleep |= row_bool(row, "is_asleep");
    if (row_has(row, "cores")) {
        use->busy_cores += row_number(row, "cores");
        use->scaled_cores +=
            row_number(row, "cores") * server_dvfs_ratio(model, row_number(row, "frequency_ghz"));
    } else if (row_has(row, "used_ghz")) {
        double cores = row_number(row, "used_ghz") / server_top_ghz(model);
        use->busy_cores += cores;
        use->scaled_cores += cores;
    } else if (row_has(row, "power_w")) {
        use->reported_w = row_number(row, "power_w");
        use->is_measured = row_number(row, "measured_share") > 0;
    }
}

HostUse *activity_read_hosts(Database *database, const Fleet *fleet, GError **error)
{
    g_autoptr(PGresult) rows = query(database, hosts_sql, NO_VALUES, error);
    if (!rows) {
        return NULL;
    }
    HostUse *uses = g_new0(HostUse, MAX(fleet->host_count, 1));
    for (int host = 0; host < fleet->host_count; host++) {
        uses[host].reported_w = NAN;
    }
    FOR_EACH_ROW (row, rows) {
        int host = fleet_find_host(fleet, row_text(row, "host"));
        if (host != NO_INDEX) {
            add_use(&uses[host], fleet->pools[fleet->hosts[host].pool].model, row);
        }
    }
    return uses;
}
