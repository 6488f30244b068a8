#include "sql/ledger_largest.h"

#include "sql/spans.h"

/* Up to here, summing all jobs is quicker than looking for them among those of all time. */
#define FEW_ROWS 20000
#define FIRST_CANDIDATES_RATIO 2
#define MORE_CANDIDATES_RATIO 4

// clang-format off
#define OWNERS "coalesce(json_agg(ranked), '[]')::text AS owners"

#define AMONG_ALL(figure)                                                                          \
    WITH_PIECES "SELECT " OWNERS " FROM (SELECT job_id, vm_uuid FROM" PARTS_IN(figure, "$5")       \
    " GROUP BY job_id, vm_uuid ORDER BY sum(" figure ") DESC, job_id, vm_uuid LIMIT $4) AS ranked"

/* The answer is final once no job beyond the candidates could outdo the last, rounding apart. */
#define AMONG_CANDIDATES(figure)                                                                   \
    WITH_PIECES ", candidate AS MATERIALIZED (SELECT job_id AS id, " figure " AS most"             \
    "  FROM job_bounds WHERE last_hour >= $5 AND first_hour < $6 AND " IN_PROJECTS                 \
    "  AND coalesce(site = $2, true) ORDER BY " figure " DESC, job_id LIMIT $7)"                   \
    " SELECT " OWNERS ", (SELECT count(*) FROM candidate) < $7 OR count(*) = $4"                   \
    "  AND min(amount) >= (SELECT min(most) FROM candidate) * (1 - 1e-9) AS is_final"              \
    " FROM (SELECT id AS job_id, '' AS vm_uuid, amount FROM candidate, LATERAL"                    \
    "  (SELECT sum(" figure ") AS amount FROM" PARTS_OF(figure, "candidate.id", "''")              \
    "   HAVING count(*) > 0) AS own ORDER BY amount DESC, id LIMIT $4) AS ranked"

static const char *const among_all_sql[] = {AMONG_ALL("carbon_g"), AMONG_ALL("revenue")};
static const char *const among_candidates_sql[] = {AMONG_CANDIDATES("carbon_g"),
                                                   AMONG_CANDIDATES("revenue")};
// clang-format on

static char *among_all(Database *database, const LedgerQuery *request, const char *pieces,
                       GError **error)
{
    const LedgerFilter *filter = &request->filter;
    g_autofree char *projects = request->group_by == GROUP_BY_VM
                                    ? g_strdup("{" GROUP_OF_VMS "}")
                                    : spans_job_projects(database, filter, error);
    g_autoptr(PGresult) rows =
        projects ? query(database, among_all_sql[request->rank_by_revenue],
                         VALUES(as_text(pieces), as_text(filter->site), as_text(filter->projects),
                                as_int(request->group_limit), as_text(projects)),
                         error)
                 : NULL;
    return rows ? g_strdup(row_text((Row){rows, 0}, "owners")) : NULL;
}

static char *among_candidates(Database *database, const LedgerQuery *request, const char *pieces,
                              GError **error)
{
    const LedgerFilter *filter = &request->filter;
    for (int64_t count = (int64_t)request->group_limit * FIRST_CANDIDATES_RATIO;;
         count *= MORE_CANDIDATES_RATIO) {
        g_autoptr(PGresult) rows =
            query(database, among_candidates_sql[request->rank_by_revenue],
                  VALUES(as_text(pieces), as_text(filter->site), as_text(filter->projects),
                         as_int(request->group_limit), as_time(filter->from), as_time(filter->to),
                         as_int(count)),
                  error);
        if (!rows || row_bool((Row){rows, 0}, "is_final")) {
            return rows ? g_strdup(row_text((Row){rows, 0}, "owners")) : NULL;
        }
    }
}

char *ledger_find_largest(Database *database, const LedgerQuery *request, int64_t row_count,
                          GError **error)
{
    bool of_vms = request->group_by == GROUP_BY_VM;
    json_auto_t *list = json_array();
    spans_cover(list, request->filter.from, request->filter.to, of_vms ? FOUR_WEEKS_S : DAY_S);
    g_autofree char *pieces = json_to_text(list);
    return of_vms || row_count <= FEW_ROWS ? among_all(database, request, pieces, error)
                                           : among_candidates(database, request, pieces, error);
}
