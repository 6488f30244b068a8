#include "sql/ledger.h"

#include "sql/tallies.h"

#define ADD_FLAG(column) column " = stored." column " OR excluded." column
#define ADD_NUMBER(column) column " = stored." column " + excluded." column
#define TALLY_ADDITIONS TALLY_EACH(ADD_FLAG, ADD_NUMBER, ADD_NUMBER)

#define STEP_START "date_bin($3 * interval '1 second', start, '1970-01-05Z')"

// clang-format off
#define KIND_GROUP "CASE owner WHEN 'idle' THEN '(idle)' ELSE '(' || owner || 's)' END"

static const char save_sql[] =
    "WITH entry AS (SELECT *, CASE owner"
    "   WHEN 'job' THEN coalesce((SELECT project FROM jobs WHERE id = job_id), '')"
    "   ELSE " KIND_GROUP " END AS project"
    "  FROM unnest($1, $2, $3::owner_kind[], $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15,"
    "   $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28)"
    "   AS given (start, host, owner, job_id, vm_uuid, site, from_s, to_s, operating_saved, "
    TALLY_COLUMNS ")),"
    " by_host AS (INSERT INTO ledger AS stored"
    "   (span_s, start, host, owner, job_id, vm_uuid, site, project, unreported, operating_saved, "
    TALLY_COLUMNS ")"
    "  SELECT 3600, start, host, owner, job_id, vm_uuid, site, project,"
    "   range_agg(int4range(from_s::integer, to_s::integer)), sum(operating_saved), " TALLY_SUMS
    "  FROM entry GROUP BY start, host, owner, job_id, vm_uuid, site, project"
    "  ON CONFLICT (start, host, owner, job_id, vm_uuid, site) DO UPDATE SET "
    ADD_NUMBER("unreported") "," ADD_NUMBER("operating_saved") "," TALLY_ADDITIONS ")"
    " INSERT INTO ledger_by_site AS stored (span_s, start, site, project, " TALLY_COLUMNS ")"
    " SELECT span_s, date_bin(span_s * interval '1 second', start, 'epoch'), site, project,"
    "  " TALLY_SUMS " FROM entry, (VALUES (3600), (86400)) AS spans (span_s) GROUP BY 1, 2, 3, 4"
    " ON CONFLICT (span_s, start, site, project) DO UPDATE SET " TALLY_ADDITIONS;

/* The reports share their values: $1 from, $2 to, $3 step, $4 site, $5 grouping, $6 row limit,
 * $7 and $8 the whole days within the period, $9 job, $10 group limit, $11 rank by revenue,
 * $12 VM. */
#define REPORT(group, rows)                                                                        \
    "SELECT *, CASE $5 WHEN 4 THEN (SELECT name FROM vms WHERE uuid = report.name) END AS vm FROM" \
    " (SELECT " STEP_START " AS start, (" group ") COLLATE \"C\" AS name, " TALLY_SUMS             \
    " FROM (" rows ") AS chosen WHERE $4 IS NULL OR site = $4 GROUP BY 1, 2 ORDER BY 1, 2"         \
    " LIMIT $6) AS report"
#define GROUP_NAME(others) "CASE $5 WHEN 0 THEN NULL WHEN 1 THEN site WHEN 2 THEN project" others " END"
#define SUMS_WHERE "SELECT * FROM ledger_by_site WHERE "
#define IN_PERIOD " start >= $1 AND start < $2"

/* Whether a row has a group of its own by job or by VM, and that group. */
#define IS_GROUPED "owner = CASE $5 WHEN 3 THEN 'job' ELSE 'vm' END::owner_kind"
#define OWNER_NAME "CASE owner WHEN 'job' THEN job_id::text ELSE vm_uuid END"

static const char by_site_sql[] =
    REPORT(GROUP_NAME(""),
           SUMS_WHERE "span_s = 3600 AND start >= $1 AND start < $7 UNION ALL "
           SUMS_WHERE "span_s = 86400 AND start >= $7 AND start < $8 UNION ALL "
           SUMS_WHERE "span_s = 3600 AND start >= $8 AND start < $2");

/* The period is kept from the planner, which might otherwise take its index and not the owner's. */
static const char one_owner_sql[] =
    "WITH own AS MATERIALIZED (SELECT * FROM ledger WHERE job_id = $9 AND job_id <> 0"
    " UNION ALL SELECT * FROM ledger WHERE vm_uuid = $12 AND vm_uuid <> '') "
    REPORT(GROUP_NAME(" ELSE CASE WHEN " IS_GROUPED " THEN " OWNER_NAME " ELSE " KIND_GROUP " END"),
           "SELECT * FROM own WHERE" IN_PERIOD);

static const char by_owner_sql[] =
    "WITH largest AS MATERIALIZED (SELECT " OWNER_NAME " AS name FROM ledger WHERE" IN_PERIOD
    "  AND " IS_GROUPED " AND ($4 IS NULL OR site = $4) GROUP BY owner, job_id, vm_uuid"
    "  ORDER BY sum(CASE WHEN $11 THEN revenue ELSE carbon_g END) DESC, job_id, vm_uuid LIMIT $10) "
    REPORT("CASE WHEN NOT " IS_GROUPED " THEN " KIND_GROUP
           " WHEN " OWNER_NAME " IN (SELECT name FROM largest) THEN " OWNER_NAME
           " ELSE '(other)' END",
           "SELECT * FROM ledger WHERE" IN_PERIOD);
// clang-format on

void tally_add(Tally *sum, const Tally *part)
{
    figures_add(&sum->figures, &part->figures);
    sum->modelled |= part->modelled;
    sum->simulated |= part->simulated;
    sum->synthetic |= part->synthetic;
    sum->estimated |= part->estimated;
}

Tally row_tally(Row row)
{
    return (Tally){
        .modelled = row_bool(row, "modelled"),
        .simulated = row_bool(row, "simulated"),
        .synthetic = row_bool(row, "synthetic"),
        .estimated = row_bool(row, "estimated"),
        .figures.it_energy_j = row_int(row, "it_energy_j"),
        .figures.energy_j = row_int(row, "energy_j"),
        .figures.measured_j = row_int(row, "measured_j"),
        .figures.network_j = row_int(row, "network_j"),
        .figures.onsite_j = row_int(row, "onsite_j"),
        .figures.carbon_g = row_number(row, "carbon_g"),
        .figures.water_l = row_number(row, "water_l"),
        .figures.revenue = row_number(row, "revenue"),
        .figures.energy_cost = row_number(row, "energy_cost"),
        .figures.carbon_tax = row_number(row, "carbon_tax"),
        .figures.operating_cost = row_number(row, "operating_cost"),
        .figures.sales_tax = row_number(row, "sales_tax"),
        .figures.corporation_tax = row_number(row, "corporation_tax"),
        .figures.carbon_saved_g = row_number(row, "carbon_saved_g"),
        .figures.cost_saved = row_number(row, "cost_saved"),
    };
}

static void add_entry(Batch *batch, const Fleet *fleet, const LedgerEntry *entry)
{
    const Host *host = &fleet->hosts[entry->host];
    const Site *site = &fleet->sites[fleet->pools[host->pool].site];
    const Figures *figures = &entry->figures;
    Time hour = time_floor(entry->start, HOUR_S);
    /* Energy must stand for some time, or no reading would replace it, and other charges for none.
     */
    Time end = figures->it_energy_j > 0 ? MAX(entry->end, entry->start + 1) : entry->start;
    batch_add(batch,
              VALUES(as_time(hour), as_text(host->name), as_text(owner_kind_names[entry->owner]),
                     as_int(entry->job_id), as_text(entry->vm.text), as_text(site->name),
                     as_int(entry->start - hour), as_int(end - hour),
                     as_number(entry->operating_saved), as_bool(entry->source == SOURCE_MODELLED),
                     as_bool(entry->source == SOURCE_SIMULATED), as_bool(entry->synthetic),
                     as_bool(entry->estimated), as_int(figures->it_energy_j),
                     as_int(figures->energy_j), as_number(figures->carbon_g),
                     as_number(figures->revenue), as_number(figures->energy_cost),
                     as_number(figures->carbon_tax), as_number(figures->operating_cost),
                     as_number(figures->sales_tax), as_number(figures->corporation_tax),
                     as_number(figures->carbon_saved_g), as_number(figures->cost_saved),
                     as_number(figures->water_l), as_int(figures->measured_j),
                     as_int(figures->network_j), as_int(figures->onsite_j)));
}

/* A long outage on a large fleet leaves more entries than one statement should carry. */
#define ENTRIES_PER_STATEMENT 50000

bool ledger_save(Database *database, const Fleet *fleet, const GArray *entries, GError **error)
{
    for (guint first = 0; first < entries->len; first += ENTRIES_PER_STATEMENT) {
        g_autoptr(Batch) batch = batch_new();
        for (guint i = first; i < MIN(entries->len, first + ENTRIES_PER_STATEMENT); i++) {
            add_entry(batch, fleet, &g_array_index(entries, LedgerEntry, i));
        }
        if (!batch_run(database, save_sql, batch, error)) {
            return false;
        }
    }
    return true;
}

static void row_clear(void *row)
{
    g_free(((LedgerRow *)row)->group);
    g_free(((LedgerRow *)row)->vm);
}

static const char *report_sql(const LedgerQuery *request)
{
    if (request->job_id || request->vm_uuid) {
        return one_owner_sql;
    }
    return request->group_by >= GROUP_BY_JOB ? by_owner_sql : by_site_sql;
}

GArray *ledger_read(Database *database, const LedgerQuery *request, GError **error)
{
    Time first_day = time_ceil(request->from, DAY_S);
    Time last_day = time_floor(request->to, DAY_S);
    if (request->step_s % DAY_S != 0 || first_day > last_day) {
        first_day = last_day = request->to;
    }
    g_autoptr(PGresult) rows =
        query(database, report_sql(request),
              VALUES(as_time(request->from), as_time(request->to), as_int(request->step_s),
                     as_text(request->site), as_int(request->group_by), as_int(request->row_limit),
                     as_time(first_day), as_time(last_day), as_int(request->job_id),
                     as_int(request->group_limit), as_bool(request->rank_by_revenue),
                     as_text(request->vm_uuid)),
              error);
    if (!rows) {
        return NULL;
    }
    GArray *report = g_array_sized_new(FALSE, FALSE, sizeof(LedgerRow), PQntuples(rows));
    g_array_set_clear_func(report, row_clear);
    FOR_EACH_ROW (row, rows) {
        LedgerRow sum = {row_time(row, "start"), g_strdup(row_text(row, "name")),
                         g_strdup(row_text(row, "vm")), row_tally(row)};
        g_array_append_val(report, sum);
    }
    return report;
}

bool ledger_carbon_since(Database *database, Time since, double *carbon_g, GError **error)
{
    static const char sql[] = "SELECT coalesce(sum(carbon_g), 0) AS carbon_g FROM ledger_by_site"
                              " WHERE span_s = 3600 AND start >= $1";
    g_autoptr(PGresult) rows =
        query(database, sql, VALUES(as_time(time_floor(since, HOUR_S))), error);
    FOR_EACH_ROW (row, rows) {
        *carbon_g = row_number(row, "carbon_g");
    }
    return rows != NULL;
}
