#include "sql/ledger_steps.h"

#include <string.h>

#include "models/compare.h"
#include "sql/ledger_largest.h"
#include "sql/spans.h"

#define ROW_LIMIT 50000
#define OTHER_GROUP "(other)"

/* All take $4 the step, $5 the grouping and $6 a limit on rows. By job or VM they keep labels
 * apart, so that the largest can be taken out of their kind's sum with theirs. */
// clang-format off
#define BY_STEP(own_name, parts)                                                                   \
    "SELECT date_bin((SELECT $4 * interval '1 second'), start, '1970-01-05Z') AS start,"           \
    " CASE $5 WHEN 0 THEN NULL WHEN 1 THEN site WHEN 2 THEN project ELSE CASE " own_name           \
    "  WHEN starts_with(project, '(') THEN project ELSE '(jobs)' END END COLLATE \"C\" AS name,"   \
    PART_SUMS " FROM" parts "GROUP BY 1, 2, CASE WHEN $5 > 2 THEN modelled::integer"               \
    "  + 2 * simulated::integer + 4 * synthetic::integer + 8 * estimated::integer END"

#define ALL_IN(table)                                                                              \
    WITH_PIECES "SELECT *, NULL::text AS vm FROM (" BY_STEP("", SITE_PARTS(table)) ") AS sums"     \
    " LIMIT $6"

static const char projects_sql[] = ALL_IN("ledger_by_site");
static const char kinds_sql[] = ALL_IN("ledger_by_kind");

/* $7 names the owners, and $8 says whether a VM comes with its migrations. */
static const char owners_sql[] =
    WITH_PIECES "SELECT sums.*, vms.name AS vm"
    " FROM json_to_recordset($7::json) AS chosen (job_id bigint, vm_uuid text)"
    " LEFT JOIN vms ON uuid = chosen.vm_uuid, LATERAL ("
    BY_STEP("WHEN $5 = 3 AND job_id <> 0 THEN job_id::text"
            " WHEN $5 = 4 AND project = '" GROUP_OF_VMS "' THEN vm_uuid",
            PARTS_OF(PART_COLUMNS, "chosen.job_id", "chosen.vm_uuid")
            "WHERE $8 OR project <> '(migrations)' ")
    ") AS sums LIMIT $6";
// clang-format on

static void row_clear(void *row)
{
    g_free(((LedgerRow *)row)->group);
    g_free(((LedgerRow *)row)->vm);
}

/* Appends to `rows`. `owners` is NULL for all. */
static bool read_steps(Database *database, const LedgerQuery *request, const char *owners,
                       GArray *rows, GError **error)
{
    const LedgerFilter *filter = &request->filter;
    bool is_one_owner = request->job_id || request->vm_uuid;
    bool has_weeks = !owners || (request->group_by == GROUP_BY_VM && !is_one_owner);
    json_auto_t *list = json_array();
    spans_cover(list, filter->from, filter->to,
                MIN(span_within_step(request->step_s), has_weeks ? WEEK_S : DAY_S));
    g_autofree char *pieces = json_to_text(list);
    bool needs_projects = filter->projects || request->group_by == GROUP_BY_PROJECT;
    const char *all_sql = needs_projects ? projects_sql : kinds_sql;
    g_autoptr(PGresult) sums =
        query(database, owners ? owners_sql : all_sql,
              VALUES(as_text(pieces), as_text(filter->site), as_text(filter->projects),
                     as_int(request->step_s), as_int(request->group_by), as_int(ROW_LIMIT + 1),
                     as_text(owners), as_bool(is_one_owner)),
              error);
    if (rows->len + PQntuples(sums) > ROW_LIMIT) {
        return fail_field(error, "", "step",
                          "gives more than %d rows; take a longer step or a shorter period",
                          ROW_LIMIT);
    }
    FOR_EACH_ROW (row, sums) {
        LedgerRow sum = {row_time(row, "start"), g_strdup(row_text(row, "name")),
                         g_strdup(row_text(row, "vm")), row_int(row, "row_count"),
                         row_part_sums(row)};
        g_array_append_val(rows, sum);
    }
    return sums != NULL;
}

/* A step starts on an hour, which leaves room for the labels. */
static void *step_and_labels(const LedgerRow *row)
{
    const Tally *tally = &row->tally;
    return GSIZE_TO_POINTER(row->start + tally->modelled + (tally->simulated << 1) +
                            (tally->synthetic << 2) + (tally->estimated << 3));
}

/* `rows` holds the sums of the kinds. The largest get rows of their own, out of their kind's. */
static bool single_out_largest(Database *database, const LedgerQuery *request, GArray *rows,
                               GError **error)
{
    const char *kind = request->group_by == GROUP_BY_JOB ? GROUP_OF_JOBS : GROUP_OF_VMS;
    g_autoptr(GHashTable) others = g_hash_table_new(NULL, NULL);
    int64_t row_count = 0;
    guint kind_count = rows->len;
    for (guint i = 0; i < kind_count; i++) {
        LedgerRow *row = &g_array_index(rows, LedgerRow, i);
        if (g_str_equal(row->group, kind)) {
            g_free(row->group);
            row->group = g_strdup(OTHER_GROUP);
            row_count += row->row_count;
            g_hash_table_insert(others, step_and_labels(row), GUINT_TO_POINTER(i));
        }
    }
    g_autofree char *owners = ledger_find_largest(database, request, row_count, error);
    if (!owners || !read_steps(database, request, owners, rows, error)) {
        return false;
    }
    for (guint i = kind_count; i < rows->len; i++) {
        const LedgerRow *own = &g_array_index(rows, LedgerRow, i);
        LedgerRow *other = &g_array_index(
            rows, LedgerRow, GPOINTER_TO_UINT(g_hash_table_lookup(others, step_and_labels(own))));
        figures_subtract(&other->tally.figures, &own->tally.figures);
        other->row_count -= own->row_count;
    }
    return true;
}

static bool read_parts(Database *database, const LedgerQuery *request, GArray *rows, GError **error)
{
    if (request->job_id || request->vm_uuid) {
        json_auto_t *owner = json_pack("[{sI ss}]", "job_id", (json_int_t)request->job_id,
                                       "vm_uuid", request->vm_uuid ? request->vm_uuid : "");
        g_autofree char *owners = json_to_text(owner);
        return read_steps(database, request, owners, rows, error);
    }
    return read_steps(database, request, NULL, rows, error) &&
           (request->group_by < GROUP_BY_JOB || single_out_largest(database, request, rows, error));
}

static int compare_rows(const void *left_element, const void *right_element)
{
    const LedgerRow *left = left_element;
    const LedgerRow *right = right_element;
    return left->start != right->start ? COMPARE(left->start, right->start)
                                       : g_strcmp0(left->group, right->group);
}

/* Leaves one row for each step and group, and none for what has been taken out whole. */
static void join_labels(GArray *rows)
{
    g_array_sort(rows, compare_rows);
    LedgerRow *all = (LedgerRow *)rows->data;
    guint count = 0;
    for (guint i = 0; i < rows->len; i++) {
        LedgerRow row = all[i];
        all[i] = (LedgerRow){0};
        if (row.row_count > 0 && (count == 0 || compare_rows(&all[count - 1], &row) != 0)) {
            all[count++] = row;
            continue;
        }
        if (row.row_count > 0) {
            tally_add(&all[count - 1].tally, &row.tally);
            all[count - 1].row_count += row.row_count;
        }
        row_clear(&row);
    }
    g_array_set_size(rows, count);
}

GArray *ledger_read(Database *database, const LedgerQuery *request, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(LedgerRow));
    g_array_set_clear_func(rows, row_clear);
    g_autoptr(LedgerSnapshot) snapshot = ledger_snapshot_new(database, error);
    if (!snapshot || !read_parts(database, request, rows, error)) {
        return NULL;
    }
    join_labels(rows);
    return g_steal_pointer(&rows);
}
