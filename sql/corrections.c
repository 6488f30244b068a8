#include "sql/corrections.h"

#include "models/quantity.h"
#include "models/step.h"
#include "models/traits.h"
#include "sql/job_rows.h"
#include "sql/tallies.h"

// clang-format off
#define PRICED_EACH(DO)                                                                            \
    DO("carbon_g") "," DO("energy_cost") "," DO("carbon_tax") "," DO("corporation_tax") ","        \
    DO("carbon_saved_g") "," DO("cost_saved") "," DO("energy_j") "," DO("onsite_j") ","            \
    DO("water_l")
#define TAKE_GIVEN(column) column " = given." column

static const char take_sql[] =
    "WITH due AS (SELECT * FROM ledger_corrections WHERE version <= $1 AND hour ="
    "  (SELECT min(hour) FROM ledger_corrections WHERE version <= $1)),"
    " advanced AS (UPDATE ledger_corrections SET hour = hour + interval '1 hour'"
    "  WHERE version <= $1 AND hour IN (SELECT hour FROM due) AND hour < $2),"
    " finished AS (DELETE FROM ledger_corrections"
    "  WHERE version <= $1 AND hour IN (SELECT hour FROM due) AND hour >= $2)"
    " SELECT * FROM due";

static const char read_sql[] =
    "SELECT ledger.*, ledger.ctid::text AS place, job.*, run.* FROM ledger LEFT JOIN LATERAL"
    " (SELECT spec, submitted, model, driver, head_s FROM jobs WHERE id = ledger.job_id) AS job"
    " ON true LEFT JOIN LATERAL (SELECT " ATTEMPT_COLUMNS " FROM attempts"
    "  WHERE attempts.job_id = ledger.job_id AND ledger.job_id <> 0"
    "  AND launched < $1 + interval '1 hour' ORDER BY number DESC LIMIT 1) AS run ON true"
    " WHERE start = $1 AND (ledger.site = ANY (string_to_array($2, ',')) OR submitted < $3)";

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

bool corrections_take(Database *database, const Fleet *fleet, int64_t version,
                      Correction *correction, GError **error)
{
    *correction = (Correction){.hour = TIME_NEVER,
                               .stale = g_new0(unsigned, fleet->site_count),
                               .site_it_j = g_new0(double, fleet->site_count)};
    g_autoptr(PGresult) rows =
        query(database, take_sql,
              VALUES(as_int(version), as_time(time_floor(wall_clock(), HOUR_S))), error);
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

static char *stale_sites(const Fleet *fleet, const Correction *correction)
{
    GString *names = g_string_new(NULL);
    for (int site = 0; site < fleet->site_count; site++) {
        if (correction->stale[site]) {
            g_string_append_printf(names, "%s,", fleet->sites[site].name);
        }
    }
    return g_string_free(names, FALSE);
}

GArray *corrections_read(Database *database, const Fleet *fleet, const Correction *correction,
                         GError **error)
{
    g_autofree char *sites = stale_sites(fleet, correction);
    g_autoptr(PGresult) rows =
        query(database, read_sql,
              VALUES(as_time(correction->hour), as_text(sites), as_time(correction->until)), error);
    if (!rows) {
        return NULL;
    }
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(StoredEntry));
    g_array_set_clear_func(entries, entry_clear);
    FOR_EACH_ROW (row, rows) {
        int site = fleet_find_site(fleet, row_text(row, "site"));
        if (site == NO_INDEX) {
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
