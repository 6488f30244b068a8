#include "sql/status.h"

#include "sql/events.h"
#include "sql/ledger.h"
#include "sql/tallies.h"

json_t *status_read(Database *database, GError **error)
{
    static const char sql[] =
        "SELECT settled_until, jobs.*,"
        " (SELECT count(*) FROM vms WHERE state = 'running') AS vms_running,"
        " (SELECT count(*) FROM vms WHERE state = 'missing') AS vms_missing,"
        " (SELECT count(*) FROM migrations WHERE state = 'running') AS migrations_running,"
        " (SELECT count(*) FROM migrations WHERE state = 'failed'"
        "  AND started > now() - interval '1 hour') AS migrations_failed_last_hour,"
        " (SELECT count(*) FROM plans WHERE state = 'pending') AS plans_pending,"
        " (SELECT count(*) FROM tokens WHERE revoked IS NULL"
        "  AND expires BETWEEN now() AND now() + interval '14 days'"
        "  AND expires > created + interval '28 days') AS tokens_expiring"
        " FROM installation, (SELECT"
        "  count(*) FILTER (WHERE state IN ('new', 'queued')) AS jobs_queued,"
        "  count(*) FILTER (WHERE state = 'planned') AS jobs_planned,"
        "  count(*) FILTER (WHERE state = 'running') AS jobs_running,"
        "  count(*) FILTER (WHERE state = 'suspended') AS jobs_suspended,"
        "  count(*) FILTER (WHERE greatest(planned_end, now()) > deadline) AS jobs_at_risk"
        "  FROM jobs WHERE state < 'succeeded') AS jobs";
    static const char *const counts[] = {
        "jobs_queued",    "jobs_planned",       "jobs_running",
        "jobs_suspended", "jobs_at_risk",       "vms_running",
        "vms_missing",    "migrations_running", "migrations_failed_last_hour",
        "plans_pending",  "tokens_expiring",
    };
    EventCounts ended;
    g_autoptr(PGresult) rows =
        events_read_counts(database, &ended, error) ? query(database, sql, NO_VALUES, error) : NULL;
    if (!rows) {
        return NULL;
    }
    Row row = {rows, 0};
    json_t *status =
        json_pack("{so so sI sI}", "time", time_to_json(wall_clock()), "settled_until",
                  time_to_json(row_time(row, "settled_until")), "jobs_succeeded",
                  (json_int_t)ended.jobs_succeeded, "jobs_failed", (json_int_t)ended.jobs_failed);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        json_object_set_new(status, counts[i], json_integer(row_int(row, counts[i])));
    }
    return status;
}

json_t *status_read_ledger(Database *database, GError **error)
{
    static const char sql[] =
        "WITH sums AS (SELECT site, " TALLY_SUMS " FROM ledger_by_site WHERE span_s = 604800"
        "  GROUP BY site ORDER BY site),"
        " peaks AS (INSERT INTO counter_peaks AS old"
        "  SELECT site, energy_j, measured_j, carbon_g, water_l FROM sums"
        "  ON CONFLICT (site) DO UPDATE SET"
        "   most_energy_j = greatest(old.most_energy_j, excluded.most_energy_j),"
        "   most_measured_j = greatest(old.most_measured_j, excluded.most_measured_j),"
        "   most_carbon_g = greatest(old.most_carbon_g, excluded.most_carbon_g),"
        "   most_water_l = greatest(old.most_water_l, excluded.most_water_l) RETURNING *)"
        " SELECT * FROM sums JOIN peaks USING (site) ORDER BY site";
    static const char *const peaks[] = {"most_energy_j", "most_measured_j", "most_carbon_g",
                                        "most_water_l"};
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    Tally total = {0};
    FOR_EACH_ROW (row, rows) {
        Tally tally = row_tally(row);
        tally_add(&total, &tally);
    }
    json_t *sites = rows ? json_array() : NULL;
    FOR_EACH_ROW (row, rows) {
        Tally tally = row_tally(row);
        json_t *site = figures_to_json(&tally.figures, &total.figures);
        json_object_set_new(site, "site", json_string(row_text(row, "site")));
        for (size_t i = 0; i < G_N_ELEMENTS(peaks); i++) {
            json_object_set_new(site, peaks[i], json_real(row_number(row, peaks[i])));
        }
        json_array_append_new(sites, site);
    }
    return sites;
}
