#include "sql/owner_hours.h"

#include "sql/tallies.h"

#define NARROW_TASKS 64

struct OwnerHours {
    PGresult *result;
    GArray *rows; /* OwnerHour */
};

// clang-format off
#define SECONDS_IN(ranges) "(SELECT sum(upper(part) - lower(part)) FROM unnest(" ranges ") AS part)"
#define COVERED "int4multirange(int4range(from_s::integer, to_s::integer))"

/* A job's domains have the same UUIDs on any host, so all of the hour's attempts are named. */
static const char read_sql[] =
    "SELECT position, owner, job_id, vm_uuid, site, reported_j, operating_saved, " TALLY_COLUMNS ","
    SECONDS_IN("unreported") " AS unreported_s,"
    SECONDS_IN("unreported * " COVERED) " AS covered_s,"
    " (SELECT id::text FROM installation) AS installation,"
    " CASE WHEN job_id <> 0 THEN (SELECT json_agg(json_build_array(number, shares) ORDER BY number)"
    "  FROM attempts WHERE attempts.job_id = ledger.job_id AND launched < hour + interval '1 hour'"
    "   AND (ended IS NULL OR ended >= hour)) END AS attempts"
    " FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS given (hour, name, from_s, to_s, position)"
    " JOIN ledger ON start = hour AND host = name ORDER BY position, owner, job_id, vm_uuid, site";

#define CHANGED(EACH)                                                                              \
    EACH("it_energy_j") "," EACH("energy_j") "," EACH("measured_j") "," EACH("carbon_g") ","       \
    EACH("water_l") "," EACH("energy_cost") "," EACH("carbon_tax") "," EACH("corporation_tax") "," \
    EACH("carbon_saved_g") "," EACH("cost_saved") "," EACH("onsite_j")
#define ADD_CHANGE(column) column " = stored." column " + change." column

static const char save_sql[] =
    "UPDATE ledger AS stored SET " CHANGED(ADD_CHANGE) ","
    ADD_CHANGE("reported_j") ", unreported = unreported - " COVERED
    "  FROM unnest($1, $2, $3::owner_kind[], $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15,"
    "   $16, $17, $18, $19, $20) AS change (start, host, owner, job_id, vm_uuid, site, from_s, to_s,"
    "   reported_j, " CHANGED(COLUMN_NAME) ")"
    "  WHERE (stored.start, stored.host, stored.owner, stored.job_id, stored.vm_uuid, stored.site)"
    "   = (change.start, change.host, change.owner, change.job_id, change.vm_uuid, change.site)";
// clang-format on

static void owner_hour_clear(void *row)
{
    g_strfreev(((OwnerHour *)row)->domains);
}

void owner_hours_free(OwnerHours *hours)
{
    PQclear(hours->result);
    g_array_unref(hours->rows);
    g_free(hours);
}

/* Tasks may have moved since their launch, so all are named where that is cheap or needed. */
static void name_tasks(Row row, const char *host, TaskNamer namer, OwnerHour *owner,
                       GStrvBuilder *domains)
{
    json_auto_t *attempts = row_json(row, "attempts");
    for (size_t i = 0; i < json_array_size(attempts); i++) {
        const json_t *attempt = json_array_get(attempts, i);
        const json_t *shares = json_array_get(attempt, 1);
        int number = (int)json_integer_value(json_array_get(attempt, 0));
        int first_here = 0;
        int count = 0;
        int count_here = 0;
        owner->cores = 0;
        for (size_t k = 0; k < json_array_size(shares); k++) {
            const json_t *share = json_array_get(shares, k);
            int tasks = (int)json_integer_value(json_object_get(share, "tasks"));
            if (g_strcmp0(json_string_value(json_object_get(share, "host")), host) == 0) {
                owner->cores = (int)json_integer_value(json_object_get(share, "cores"));
                first_here = count;
                count_here = tasks;
            }
            count += tasks;
        }
        bool names_all = count_here == 0 || count <= NARROW_TASKS;
        int end = names_all ? count : first_here + count_here;
        for (int rank = names_all ? 0 : first_here; rank < end; rank++) {
            g_autofree char *uuid =
                namer(row_text(row, "installation"), owner->job_id, number, rank);
            g_strv_builder_add(domains, uuid);
        }
    }
}

static OwnerHour row_owner_hour(Row row, const char *host, TaskNamer namer)
{
    OwnerHour owner = {
        .owner = row_choice(row, "owner", owner_kind_names),
        .job_id = row_int(row, "job_id"),
        .vm = uuid_from_text(row_text(row, "vm_uuid")),
        .site = row_text(row, "site"),
        .figures = row_tally(row).figures,
        .operating_saved = row_number(row, "operating_saved"),
        .reported_j = row_int(row, "reported_j"),
        .unreported_s = (int)row_int(row, "unreported_s"),
        .covered_s = (int)row_int(row, "covered_s"),
    };
    g_autoptr(GStrvBuilder) domains = g_strv_builder_new();
    if (owner.owner == OWNER_KIND_VM) {
        g_strv_builder_add(domains, owner.vm.text);
    }
    name_tasks(row, host, namer, &owner, domains);
    owner.domains = g_strv_builder_end(domains);
    return owner;
}

/* A host that draws nothing by the model has no idle row, nor has any before the first start. */
static bool make_idle_rows(Database *database, const Fleet *fleet, const Coverage *coverages,
                           int count, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(LedgerEntry));
    for (const Coverage *coverage = coverages; coverage < coverages + count; coverage++) {
        const Site *site = &fleet->sites[fleet_pool_of(fleet, coverage->host)->site];
        LedgerEntry blank = {.host = coverage->host,
                             .start = coverage->start,
                             .end = coverage->end,
                             .synthetic = site_is_synthetic(site)};
        if (coverage->count == 0 || coverage->rows[0].owner != OWNER_KIND_IDLE) {
            g_array_append_val(entries, blank);
        }
    }
    return ledger_save(database, fleet, entries, error);
}

static OwnerHours *read_stored(Database *database, const Fleet *fleet, Coverage *coverages,
                               int count, TaskNamer namer, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (Coverage *coverage = coverages; coverage < coverages + count; coverage++) {
        Time hour = time_floor(coverage->start, HOUR_S);
        batch_add(batch, VALUES(as_time(hour), as_text(fleet->hosts[coverage->host].name),
                                as_int(coverage->start - hour), as_int(coverage->end - hour)));
        coverage->count = 0;
    }
    PGresult *result = batch_query(database, read_sql, batch, error);
    if (!result) {
        return NULL;
    }
    OwnerHours *hours = g_new(OwnerHours, 1);
    *hours = (OwnerHours){result, g_array_new(FALSE, FALSE, sizeof(OwnerHour))};
    g_array_set_clear_func(hours->rows, owner_hour_clear);
    g_array_set_size(hours->rows, PQntuples(result));
    FOR_EACH_ROW (row, result) {
        Coverage *coverage = &coverages[row_int(row, "position") - 1];
        OwnerHour *owner = &g_array_index(hours->rows, OwnerHour, row.index);
        *owner = row_owner_hour(row, fleet->hosts[coverage->host].name, namer);
        coverage->rows = owner - coverage->count++;
    }
    return hours;
}

OwnerHours *owner_hours_read(Database *database, const Fleet *fleet, Coverage *coverages, int count,
                             TaskNamer namer, GError **error)
{
    g_autoptr(OwnerHours) hours = read_stored(database, fleet, coverages, count, namer, error);
    for (int i = 0; hours && i < count; i++) {
        if (coverages[i].count == 0 || coverages[i].rows[0].owner != OWNER_KIND_IDLE) {
            return make_idle_rows(database, fleet, coverages, count, error)
                       ? read_stored(database, fleet, coverages, count, namer, error)
                       : NULL;
        }
    }
    return g_steal_pointer(&hours);
}

static void add_change(Batch *batch, const char *host, const Coverage *coverage,
                       const OwnerHour *row)
{
    Time hour = time_floor(coverage->start, HOUR_S);
    const Figures *change = &row->change;
    batch_add(batch, VALUES(as_time(hour), as_text(host), as_text(owner_kind_names[row->owner]),
                            as_int(row->job_id), as_text(row->vm.text), as_text(row->site),
                            as_int(coverage->start - hour), as_int(coverage->end - hour),
                            as_int(row->reported_change_j), as_int(change->it_energy_j),
                            as_int(change->energy_j), as_int(change->measured_j),
                            as_number(change->carbon_g), as_number(change->water_l),
                            as_number(change->energy_cost), as_number(change->carbon_tax),
                            as_number(change->corporation_tax), as_number(change->carbon_saved_g),
                            as_number(change->cost_saved), as_int(change->onsite_j)));
}

bool owner_hours_save(Database *database, const Fleet *fleet, const Coverage *coverages, int count,
                      GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    for (const Coverage *coverage = coverages; coverage < coverages + count; coverage++) {
        for (const OwnerHour *row = coverage->rows; row < coverage->rows + coverage->count; row++) {
            if (row->covered_s > 0 || row->reported_change_j > 0) {
                add_change(batch, fleet->hosts[coverage->host].name, coverage, row);
            }
        }
    }
    return batch_run(database, save_sql, batch, error);
}
