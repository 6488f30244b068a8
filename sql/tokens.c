#include "sql/tokens.h"

#include "sql/query.h"

bool tokens_put(Database *database, const char *holder, const TokenHash *hash, GError **error)
{
    static const char sql[] = "INSERT INTO tokens (holder, hash) VALUES ($1, $2)"
                              " ON CONFLICT (holder) DO UPDATE SET hash = excluded.hash";
    return query_run(database, sql, VALUES(as_text(holder), as_bytes(hash, sizeof *hash)), error);
}

GArray *tokens_list(Database *database, GError **error)
{
    g_autoptr(PGresult) rows = query(database, "SELECT hash FROM tokens", NO_VALUES, error);
    if (!rows) {
        return NULL;
    }
    GArray *hashes = g_array_new(FALSE, FALSE, sizeof(TokenHash));
    FOR_EACH_ROW (row, rows) {
        g_array_append_vals(hashes, row_text(row, "hash"), 1);
    }
    return hashes;
}
