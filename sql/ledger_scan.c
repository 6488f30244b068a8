#include "sql/ledger_scan.h"

#include "sql/spans.h"

// clang-format off
#define DECLARE "DECLARE parts NO SCROLL CURSOR FOR " WITH_PIECES

static const char sites_sql[] =
    DECLARE "SELECT NULL::text AS name, 0::bigint AS job_id, '' AS vm_uuid, sums.* FROM piece AS p,"
    " LATERAL (SELECT p.since, site, project, " PART_SUMS " FROM (SELECT p.*) AS"
    SITE_PARTS("ledger_by_site") "  GROUP BY site, project, traits) AS sums";

static const char owners_sql[] =
    DECLARE "SELECT CASE WHEN job_id <> 0"
    "  THEN (SELECT spec::json ->> 'name' FROM jobs WHERE id = job_id)"
    "  ELSE (SELECT name FROM vms WHERE uuid = vm_uuid) END COLLATE \"default\" AS name, sums.*"
    " FROM (SELECT job_id, vm_uuid, since, site, project, " PART_SUMS " FROM"
    PARTS_IN(PART_COLUMNS, "$4")
    "  GROUP BY job_id, vm_uuid, since, site, project, traits ORDER BY job_id, vm_uuid) AS sums"
    " ORDER BY job_id, vm_uuid";
// clang-format on

bool ledger_read_extent(Database *database, Time *from, Time *to, GError **error)
{
    static const char sql[] = "SELECT min(start) AS first, max(start) + interval '1 hour' AS last"
                              " FROM ledger_by_site WHERE span_s = 3600";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    FOR_EACH_ROW (row, rows) {
        *from = row_time(row, "first");
        *to = row_time(row, "last");
    }
    return rows != NULL;
}

bool ledger_read_grid_kwh(Database *database, const LedgerFilter *filter, double *kwh,
                          GError **error)
{
    static const char sql[] =
        "SELECT hour, (SELECT sum(energy_j - onsite_j)::bigint FROM ledger_by_site"
        "  WHERE span_s = 3600 AND start = hour AND site = $3) AS grid_j"
        " FROM generate_series($1, $2 - interval '1 hour', interval '1 hour') AS hour";
    g_autoptr(PGresult) rows =
        query(database, sql,
              VALUES(as_time(filter->from), as_time(filter->to), as_text(filter->site)), error);
    FOR_EACH_ROW (row, rows) {
        kwh[(row_time(row, "hour") - filter->from) / HOUR_S] +=
            (double)row_int(row, "grid_j") / J_PER_KWH;
    }
    return rows != NULL;
}

bool ledger_knows_project(Database *database, const char *project, bool *known, GError **error)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT FROM jobs WHERE project = $1 ORDER BY id LIMIT 1",
              VALUES(as_text(project)), error);
    *known = PQntuples(rows) > 0;
    return rows != NULL;
}

static char *scan_pieces(const LedgerScan *scan)
{
    const Time longest_s[] = {[GROUP_BY_NONE] = WEEK_S,
                              [GROUP_BY_SITE] = WEEK_S,
                              [GROUP_BY_PROJECT] = WEEK_S,
                              [GROUP_BY_JOB] = DAY_S,
                              [GROUP_BY_VM] = FOUR_WEEKS_S};
    json_auto_t *pieces = json_array();
    for (guint i = 1; i < scan->edges->len; i++) {
        spans_cover(pieces, g_array_index(scan->edges, Time, i - 1),
                    g_array_index(scan->edges, Time, i), longest_s[scan->group_by]);
    }
    return json_to_text(pieces);
}

static bool open_cursor(Database *database, const LedgerScan *scan, GError **error)
{
    const LedgerFilter *filter = &scan->filter;
    g_autofree char *pieces = scan_pieces(scan);
    g_autofree char *projects = scan->group_by == GROUP_BY_JOB
                                    ? spans_job_projects(database, filter, error)
                                    : g_strdup("{" GROUP_OF_VMS "}");
    return projects && query_run(database, scan->group_by < GROUP_BY_JOB ? sites_sql : owners_sql,
                                 VALUES(as_text(pieces), as_text(filter->site),
                                        as_text(filter->projects), as_text(projects)),
                                 error);
}

bool ledger_scan(Database *database, const LedgerScan *scan, GError **error)
{
    if (!open_cursor(database, scan, error)) {
        return false;
    }
    for (;;) {
        g_autoptr(PGresult) rows = query(database, "FETCH 5000 FROM parts", NO_VALUES, error);
        if (PQntuples(rows) == 0) {
            return rows && query_script(database, "CLOSE parts", error);
        }
        FOR_EACH_ROW (row, rows) {
            LedgerPart part = {
                .start = row_time(row, "since"),
                .site = row_text(row, "site"),
                .project = row_text(row, "project"),
                .job_id = row_int(row, "job_id"),
                .vm_uuid = row_text(row, "vm_uuid"),
                .name = row_text(row, "name"),
                .tally = row_part_sums(row),
            };
            scan->visit(&part, scan->context);
        }
    }
}
