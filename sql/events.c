#include "sql/events.h"

#include "sql/query.h"

#define PAGE_EVENTS "5000"

bool events_read_counts(Database *database, EventCounts *counts, GError **error)
{
    static const char sql[] =
        "SELECT last_id, jobs_succeeded, jobs_failed FROM events ORDER BY last_id DESC LIMIT 1";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    *counts = (EventCounts){0};
    FOR_EACH_ROW (row, rows) {
        *counts = (EventCounts){row_int(row, "last_id"), row_int(row, "jobs_succeeded"),
                                row_int(row, "jobs_failed")};
    }
    return rows != NULL;
}

bool events_append(Database *database, const char *lines, int count, const EventCounts *counts,
                   GError **error)
{
    return query_run(database, "INSERT INTO events VALUES ($1, $2, now(), $3, $4, $5)",
                     VALUES(as_int(counts->last_id), as_int(count), as_text(lines),
                            as_int(counts->jobs_succeeded), as_int(counts->jobs_failed)),
                     error);
}

bool events_forget_before(Database *database, Time time, GError **error)
{
    static const char sql[] =
        "DELETE FROM events WHERE last_id < (SELECT coalesce("
        " (SELECT last_id FROM events WHERE time >= $1 ORDER BY last_id LIMIT 1),"
        " (SELECT max(last_id) FROM events)))";
    return query_run(database, sql, VALUES(as_time(time)), error);
}

bool events_read(Database *database, int64_t after_id, EventPage *page, GError **error)
{
    static const char sql[] =
        "SELECT last_id - count + 1 AS first_id, lines FROM events,"
        " (SELECT min(last_id) AS next_id FROM events WHERE last_id > $1) AS next"
        " WHERE last_id BETWEEN next_id AND next_id + " PAGE_EVENTS " ORDER BY last_id";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(after_id)), error);
    page->first_id = after_id + 1;
    FOR_EACH_ROW (row, rows) {
        if (row.index == 0) {
            page->first_id = row_int(row, "first_id");
        }
        g_string_append(page->lines, row_text(row, "lines"));
    }
    return rows != NULL;
}
