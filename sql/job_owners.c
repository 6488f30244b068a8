#include "sql/job_owners.h"

#include "sql/query.h"

bool job_owners_check(Database *database, int64_t id, const Caller *caller, GError **error)
{
    static const char sql[] =
        "SELECT FROM jobs WHERE id = $1 AND project = ANY(string_to_array($2, ','))";
    g_autofree char *projects = caller_project_list(caller);
    if (!projects) {
        return true;
    }
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(id), as_text(projects)), error);
    return rows_found(rows, "job", id, error);
}
