#include "sql/feeds.h"

#include "sql/query.h"

bool feed_state_read(Database *database, FeedName name, FeedState *state, GError **error)
{
    g_autoptr(PGresult) rows =
        query(database, "SELECT * FROM feeds WHERE site = $1 AND signal = $2",
              VALUES(as_text(name.site), as_text(name.signal)), error);
    *state = (FeedState){TIME_NEVER, TIME_NEVER, TIME_NEVER, TIME_NEVER, .error_at = TIME_NEVER};
    FOR_EACH_ROW (row, rows) {
        state->service_free = row_time(row, "service_free");
        if (g_str_equal(row_text(row, "digest"), name.digest)) {
            *state = (FeedState){
                .attempted = row_time(row, "attempted"),
                .succeeded = row_time(row, "succeeded"),
                .due = row_time(row, "due"),
                .service_free = state->service_free,
                .failures = (int)row_int(row, "failures"),
                .note = g_strdup(row_text(row, "note")),
                .error = g_strdup(row_text(row, "error")),
                .error_at = row_time(row, "error_at"),
            };
        }
    }
    return rows != NULL;
}

bool feed_state_save(Database *database, FeedName name, const FeedState *state, GError **error)
{
    static const char sql[] =
        "INSERT INTO feeds VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)"
        " ON CONFLICT (site, signal) DO UPDATE SET digest = $3, attempted = $4, succeeded = $5,"
        "  due = $6, service_free = $7, failures = $8, note = $9, error = $10, error_at = $11";
    return query_run(database, sql,
                     VALUES(as_text(name.site), as_text(name.signal), as_text(name.digest),
                            as_time(state->attempted), as_time(state->succeeded),
                            as_time(state->due), as_time(state->service_free),
                            as_int(state->failures), as_text(state->note), as_text(state->error),
                            as_time(state->error_at)),
                     error);
}

void feed_state_clear(FeedState *state)
{
    g_clear_pointer(&state->note, g_free);
    g_clear_pointer(&state->error, g_free);
}
