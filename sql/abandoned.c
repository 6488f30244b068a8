#include "sql/abandoned.h"

#include "sql/query.h"

GArray *abandoned_attempts_read(Database *database, GError **error)
{
    static const char sql[] = "SELECT job_id, number FROM abandoned_attempts"
                              " JOIN attempts USING (job_id, number) WHERE ended IS NOT NULL";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    if (!rows) {
        return NULL;
    }
    GArray *attempts = g_array_new(FALSE, FALSE, sizeof(AbandonedAttempt));
    FOR_EACH_ROW (row, rows) {
        AbandonedAttempt attempt = {row_int(row, "job_id"), (int)row_int(row, "number")};
        g_array_append_val(attempts, attempt);
    }
    return attempts;
}
