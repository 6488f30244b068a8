#include "sql/ledger.h"

#include "models/traits.h"
#include "sql/tallies.h"

#define ADD_FLAG(column) column " = stored." column " OR excluded." column
#define ADD_NUMBER(column) column " = stored." column " + excluded." column
#define TALLY_ADDITIONS TALLY_EACH(ADD_FLAG, ADD_NUMBER, ADD_NUMBER)

// clang-format off
#define BASELINE_SUMS(DO)                                                                          \
    DO("baseline_core_s") "," DO("baseline_it_j") "," DO("baseline_transfer_g") ","                \
    DO("baseline_transfer_cost")
#define BASELINE_COLUMNS ", baseline_from_s, baseline_to_s, " BASELINE_SUMS(COLUMN_NAME)

#define ENTRY_COLUMNS                                                                              \
    "start, host, owner, job_id, vm_uuid, site, from_s, to_s, operating_saved, traits,"            \
    TALLY_COLUMNS BASELINE_COLUMNS
#define ENTRY_ARRAYS                                                                               \
    "$1, $2, $3::owner_kind[], $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17,"    \
    " $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32, $33, $34, $35,"   \
    " $36, $37"

#define ADD_ENTRIES(source)                                                                        \
    "INSERT INTO ledger AS stored (span_s, start, host, owner, job_id, vm_uuid, site, project,"    \
    "  unreported, operating_saved, traits, " TALLY_COLUMNS BASELINE_COLUMNS ")"                   \
    " SELECT 3600, start, host, owner, job_id, vm_uuid, site, CASE owner"                          \
    "   WHEN 'job' THEN coalesce((SELECT project FROM jobs WHERE id = job_id), '')"                \
    "   WHEN 'idle' THEN '(idle)' ELSE '(' || owner || 's)' END,"                                  \
    "  range_agg(int4range(from_s::integer, to_s::integer)), sum(operating_saved), bit_or(traits),"\
    TALLY_SUMS ", min(baseline_from_s), max(baseline_to_s), " BASELINE_SUMS(SUM_OF_NUMBERS)        \
    " FROM " source " AS given (" ENTRY_COLUMNS ")"                                                \
    " GROUP BY start, host, owner, job_id, vm_uuid, site"                                          \
    " ON CONFLICT (start, host, owner, job_id, vm_uuid, site) DO UPDATE SET"                       \
    " traits = stored.traits | excluded.traits,"                                                   \
    " baseline_from_s = least(stored.baseline_from_s, excluded.baseline_from_s),"                  \
    " baseline_to_s = greatest(stored.baseline_to_s, excluded.baseline_to_s),"                     \
    BASELINE_SUMS(ADD_NUMBER) ","                                                                  \
    ADD_NUMBER("unreported") "," ADD_NUMBER("operating_saved") "," TALLY_ADDITIONS

static const char save_sql[] = ADD_ENTRIES("unnest(" ENTRY_ARRAYS ")");

static const char defer_sql[] =
    "INSERT INTO ledger_backlog (" ENTRY_COLUMNS ") VALUES (" ENTRY_ARRAYS ") RETURNING id";

static const char post_sql[] =
    "WITH piece AS (DELETE FROM ledger_backlog WHERE id = $1 RETURNING *) "
    ADD_ENTRIES("(SELECT entry.* FROM piece, unnest(" ENTRY_COLUMNS ") AS entry)");
// clang-format on

void tally_add(Tally *sum, const Tally *part)
{
    figures_add(&sum->figures, &part->figures);
    sum->modelled |= part->modelled;
    sum->simulated |= part->simulated;
    sum->synthetic |= part->synthetic;
    sum->estimated |= part->estimated;
    sum->traits |= part->traits;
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
        .figures.core_s = row_number(row, "core_s"),
        .figures.embodied_g = row_number(row, "embodied_g"),
    };
}

static void add_entry(Batch *batch, const Fleet *fleet, const unsigned *traits,
                      const LedgerEntry *entry)
{
    const Host *host = &fleet->hosts[entry->host];
    const Site *site = &fleet->sites[fleet->pools[host->pool].site];
    const Figures *figures = &entry->figures;
    Time hour = time_floor(entry->start, HOUR_S);
    /* Energy must stand for some time, or no reading would replace it, and other charges for none.
     */
    Time end = figures->it_energy_j > 0 ? MAX(entry->end, entry->start + 1) : entry->start;
    const BaselinePart *part = &entry->baseline;
    bool is_run = figures->it_energy_j > 0 && part->to_s > part->from_s;
    bool is_transfer = entry->owner == OWNER_KIND_JOB && figures->it_energy_j == 0;
    double transfer_cost =
        figures->cost_saved - entry->operating_saved + figures->energy_cost + figures->carbon_tax;
    batch_add(
        batch,
        VALUES(as_time(hour), as_text(host->name), as_text(owner_kind_names[entry->owner]),
               as_int(entry->job_id), as_text(entry->vm.text), as_text(site->name),
               as_int(entry->start - hour), as_int(end - hour), as_number(entry->operating_saved),
               as_int(traits[host->pool]), as_bool(entry->source == SOURCE_MODELLED),
               as_bool(entry->source == SOURCE_SIMULATED), as_bool(entry->synthetic),
               as_bool(entry->estimated), as_int(figures->it_energy_j), as_int(figures->energy_j),
               as_number(figures->carbon_g), as_number(figures->revenue),
               as_number(figures->energy_cost), as_number(figures->carbon_tax),
               as_number(figures->operating_cost), as_number(figures->sales_tax),
               as_number(figures->corporation_tax), as_number(figures->carbon_saved_g),
               as_number(figures->cost_saved), as_number(figures->water_l),
               as_int(figures->measured_j), as_int(figures->network_j), as_int(figures->onsite_j),
               as_number(figures->core_s), as_number(figures->embodied_g),
               null_unless(is_run, as_int(part->from_s)), null_unless(is_run, as_int(part->to_s)),
               as_number(is_run ? part->core_s : 0), as_int(is_run ? figures->it_energy_j : 0),
               as_number(is_transfer ? figures->carbon_saved_g + figures->carbon_g : 0),
               as_number(is_transfer ? transfer_cost : 0)));
}

static unsigned *traits_by_pool(const Fleet *fleet)
{
    unsigned *traits = g_new(unsigned, fleet->pool_count);
    for (int pool = 0; pool < fleet->pool_count; pool++) {
        traits[pool] = pool_traits(fleet, &fleet->pools[pool]);
    }
    return traits;
}

/* A long outage on a large fleet leaves more entries than one statement should carry. */
#define ENTRIES_PER_STATEMENT 50000

bool ledger_save(Database *database, const Fleet *fleet, const GArray *entries, GError **error)
{
    g_autofree unsigned *traits = entries->len > 0 ? traits_by_pool(fleet) : NULL;
    for (guint first = 0; first < entries->len; first += ENTRIES_PER_STATEMENT) {
        g_autoptr(Batch) batch = batch_new();
        for (guint i = first; i < MIN(entries->len, first + ENTRIES_PER_STATEMENT); i++) {
            add_entry(batch, fleet, traits, &g_array_index(entries, LedgerEntry, i));
        }
        if (!batch_run(database, save_sql, batch, error)) {
            return false;
        }
    }
    return true;
}

bool ledger_defer_piece(Database *database, const Fleet *fleet, const GPtrArray *entries,
                        int64_t *id, GError **error)
{
    g_autofree unsigned *traits = traits_by_pool(fleet);
    g_autoptr(Batch) batch = batch_new();
    for (guint i = 0; i < entries->len; i++) {
        add_entry(batch, fleet, traits, entries->pdata[i]);
    }
    g_autoptr(PGresult) rows = batch_query(database, defer_sql, batch, error);
    *id = PQntuples(rows) > 0 ? row_int((Row){rows, 0}, "id") : 0;
    return rows != NULL;
}

bool ledger_post_piece(Database *database, int64_t id, GError **error)
{
    return query_run(database, post_sql, VALUES(as_int(id)), error);
}

bool ledger_list_pieces(Database *database, GArray *ids, Time *booked_until, GError **error)
{
    static const char sql[] =
        "SELECT id, (SELECT booked_until FROM installation) FROM ledger_backlog ORDER BY id";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    FOR_EACH_ROW (row, rows) {
        g_array_append_vals(ids, &(int64_t){row_int(row, "id")}, 1);
        *booked_until = row_time(row, "booked_until");
    }
    return rows != NULL;
}

/* The planner cannot know how few groups the sums fall into, and would sort them. */
LedgerSnapshot *ledger_snapshot_new(Database *database, GError **error)
{
    static const char sql[] =
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_sort = off";
    return query_script(database, sql, error) ? database : NULL;
}

void ledger_snapshot_free(LedgerSnapshot *snapshot)
{
    query_script(snapshot, "ROLLBACK", NULL);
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
