#include "sql/corrections.h"

#include "models/quantity.h"
#include "models/step.h"
#include "models/traits.h"
#include "sql/job_rows.h"
#include "sql/tallies.h"

#define PIECE_ROWS 250 /* some tens of milliseconds */

// clang-format off
#define PRICED_EACH(DO)                                                                            \
    DO("carbon_g") "," DO("energy_cost") "," DO("carbon_tax") "," DO("corporation_tax") ","        \
    DO("carbon_saved_g") "," DO("cost_saved") "," DO("energy_j") "," DO("onsite_j") ","            \
    DO("water_l")
#define TAKE_GIVEN(column) column " = given." column

#define ROW_KEY "host, owner, job_id, vm_uuid, site"
#define BEFORE_ALL_KEYS "{\"\",idle,-1,\"\",\"\"}"

static const char find_sql[] =
    "SELECT * FROM ledger_corrections WHERE version <= $1 AND hour ="
    " (SELECT min(hour) FROM ledger_corrections WHERE version <= $1)";

static const char finish_sql[] =
    "WITH advanced AS (UPDATE ledger_corrections SET hour = hour + interval '1 hour'"
    "  WHERE version <= $1 AND hour = $2 AND hour < $3)"
    " DELETE FROM ledger_corrections WHERE version <= $1 AND hour = $2 AND hour >= $3";

static const char read_sql[] =
    "SELECT ledger.*, job.*, run.*, ARRAY[host, owner::text, job_id::text, vm_uuid, site]::text AS key"
    " FROM (SELECT *, ctid::text AS place FROM ledger WHERE start = $1 AND (" ROW_KEY ") >"
    "   (($2::text[])[1], ($2::text[])[2]::owner_kind, ($2::text[])[3]::bigint, ($2::text[])[4],"
    "    ($2::text[])[5])"
    "  ORDER BY " ROW_KEY " LIMIT " G_STRINGIFY(PIECE_ROWS) ") AS ledger LEFT JOIN LATERAL"
    " (SELECT spec, submitted, model, driver, head_s FROM jobs WHERE id = ledger.job_id) AS job"
    " ON true LEFT JOIN LATERAL (SELECT " ATTEMPT_COLUMNS " FROM attempts"
    "  WHERE attempts.job_id = ledger.job_id AND ledger.job_id <> 0"
    "  AND launched < $1 + interval '1 hour' ORDER BY number DESC LIMIT 1) AS run ON true"
    " ORDER BY " ROW_KEY;

static const char save_sql[] =
    "UPDATE ledger SET estimated = given.estimated, traits = given.traits, " PRICED_EACH(TAKE_GIVEN)
    " FROM unnest($1::tid[], $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
    "  AS given (place, estimated, traits, " PRICED_EACH(COLUMN_NAME) ") WHERE ledger.ctid = place";
// clang-format on

/* Cooling and generation are shared by a site's whole load, which the ledger lacks for a cluster.
 */
static bool knows_whole_load(const Fleet *fleet, const Site *site)
{
    for (int i = 0; i < site->pool_count; i++) {
        if (fleet->pools[site->first_pool + i].driver == DRIVER_SLURM) {
            return false;
        }
    }
    return true;
}

/* The ledger does not say when in its first hour a site began, and so what its load was then. */
static bool read_site_energy(Database *database, const Fleet *fleet, Correction *correction,
                             GError **error)
{
    static const char sql[] =
        "SELECT site, sum(it_energy_j) FILTER (WHERE start = $1)::float8 AS it_j,"
        " min(start) = $1 AS is_first FROM ledger_by_site"
        " WHERE span_s = 3600 AND start IN ($1, $1 - interval '1 hour')"
        " GROUP BY site HAVING max(start) = $1";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_time(correction->hour)), error);
    FOR_EACH_ROW (row, rows) {
        int site = fleet_find_site(fleet, row_text(row, "site"));
        if (site == NO_INDEX) {
            continue;
        }
        correction->site_it_j[site] = row_number(row, "it_j");
        if (row_bool(row, "is_first") || !knows_whole_load(fleet, &fleet->sites[site])) {
            correction->stale[site] &= 1U << QUANTITY_CARBON | 1U << QUANTITY_PRICE;
        }
    }
    return rows != NULL;
}

bool corrections_find(Database *database, const Fleet *fleet, int64_t version,
                      Correction *correction, GError **error)
{
    *correction = (Correction){.version = version,
                               .hour = TIME_NEVER,
                               .stale = g_new0(unsigned, fleet->site_count),
                               .site_it_j = g_new0(double, fleet->site_count)};
    g_autoptr(PGresult) rows = query(database, find_sql, VALUES(as_int(version)), error);
    FOR_EACH_ROW (row, rows) {
        int site = fleet_find_site(fleet, row_text(row, "site"));
        Time finish = row_time(row, "finish");
        correction->hour = row_time(row, "hour");
        Quantity quantity = row_choice(row, "quantity", quantity_names);
        if (site == NO_INDEX ||
            (quantity_is_weather(quantity) && !cooling_plant(fleet->sites[site].cooling))) {
            continue;
        }
        correction->until = MAX(correction->until, finish);
        correction->stale[site] |= correction->hour < finish ? 1U << quantity : 0;
    }
    return rows && read_site_energy(database, fleet, correction, error);
}

void correction_clear(Correction *correction)
{
    g_free(correction->stale);
    g_free(correction->site_it_j);
}

/* The baseline follows the energy that meters have put in the model's place. */
static Comparison row_comparison(Row row)
{
    double booked_j = (double)row_int(row, "baseline_it_j");
    double ratio = booked_j > 0 ? (double)row_int(row, "it_energy_j") / booked_j : 0;
    return (Comparison){
        .run = {(int)row_int(row, "baseline_from_s"), (int)row_int(row, "baseline_to_s"),
                ratio * row_number(row, "baseline_core_s")},
        .transfer_carbon_g = row_number(row, "baseline_transfer_g"),
        .transfer_cost = row_number(row, "baseline_transfer_cost"),
        .operating_saved = row_number(row, "operating_saved"),
    };
}

static Job *row_job(Row row, const Fleet *fleet, int site)
{
    if (!row_has(row, "baseline_to_s")) {
        return NULL;
    }
    int host = fleet_find_host(fleet, row_text(row, "host"));
    int pool = host != NO_INDEX        ? fleet->hosts[host].pool
               : row_has(row, "model") ? fleet_find_pool(fleet, site, row_text(row, "model"),
                                                         row_choice(row, "driver", driver_names))
                                       : NO_INDEX;
    json_auto_t *json = row_json(row, "spec");
    g_auto(JobSpec) spec = {0};
    if (pool == NO_INDEX || !json || !job_spec_from_json(json, &spec, NULL)) {
        return NULL;
    }
    Job *job = job_new(row_int(row, "job_id"), &spec, row_time(row, "submitted"));
    if (row_has(row, "head_s")) {
        job->step =
            step_new(cohort_new(0, 0), 0, 0, &(StepTiming){.head_s = row_number(row, "head_s")});
    }
    job->placement.pool = pool;
    return job;
}

static void entry_clear(void *element)
{
    StoredEntry *entry = element;
    g_free(entry->place);
    g_clear_pointer(&entry->job, job_free);
}

static bool is_touched(const Correction *correction, Row row, int site)
{
    return site != NO_INDEX &&
           (correction->stale[site] || row_time(row, "submitted") < correction->until);
}

GArray *corrections_read(Database *database, const Fleet *fleet, const Correction *correction,
                         char **last_key, GError **error)
{
    g_autofree char *after = g_steal_pointer(last_key);
    g_autoptr(PGresult) rows =
        query(database, read_sql,
              VALUES(as_time(correction->hour), as_text(after ? after : BEFORE_ALL_KEYS)), error);
    if (!rows) {
        return NULL;
    }
    if (PQntuples(rows) == PIECE_ROWS) {
        *last_key = g_strdup(row_text((Row){rows, PIECE_ROWS - 1}, "key"));
    }
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(StoredEntry));
    g_array_set_clear_func(entries, entry_clear);
    FOR_EACH_ROW (row, rows) {
        int site = fleet_find_site(fleet, row_text(row, "site"));
        if (!is_touched(correction, row, site)) {
            continue;
        }
        Tally tally = row_tally(row);
        StoredEntry entry = {
            .place = g_strdup(row_text(row, "place")),
            .site = site,
            .attempt = row_attempt(row),
            .job = row_job(row, fleet, site),
            .comparison = row_comparison(row),
            .figures = tally.figures,
            .estimated = tally.estimated,
            .traits = (unsigned)row_int(row, "traits"),
        };
        if (correction->stale[site] & 1U << QUANTITY_CARBON) {
            entry.traits = (entry.traits & ~TRAITS_OF_CARBON) | site_carbon_traits(fleet, site);
        }
        g_array_append_val(entries, entry);
    }
    return entries;
}

bool corrections_save(Database *database, const GArray *entries, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (guint i = 0; i < entries->len; i++) {
        const StoredEntry *entry = &g_array_index(entries, StoredEntry, i);
        const Figures *figures = &entry->figures;
        batch_add(batch,
                  VALUES(as_text(entry->place), as_bool(entry->estimated), as_int(entry->traits),
                         as_number(figures->carbon_g), as_number(figures->energy_cost),
                         as_number(figures->carbon_tax), as_number(figures->corporation_tax),
                         as_number(figures->carbon_saved_g), as_number(figures->cost_saved),
                         as_int(figures->energy_j), as_int(figures->onsite_j),
                         as_number(figures->water_l)));
    }
    return batch_run(database, save_sql, batch, error);
}

bool corrections_finish_hour(Database *database, const Correction *correction, GError **error)
{
    return query_run(database, finish_sql,
                     VALUES(as_int(correction->version), as_time(correction->hour),
                            as_time(time_floor(wall_clock(), HOUR_S))),
                     error);
}
