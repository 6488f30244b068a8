#include "sql/spans.h"

/* Each divides the one before. */
static const Time spans_s[] = {FOUR_WEEKS_S, WEEK_S, DAY_S, HOUR_S};

static void add_piece(json_t *pieces, Time span_s, Time from, Time to)
{
    if (from < to) {
        json_array_append_new(pieces, json_pack("{sI sI sI}", "span_s", (json_int_t)span_s, "since",
                                                (json_int_t)from, "until", (json_int_t)to));
    }
}

void spans_cover(json_t *pieces, Time from, Time to, Time longest_s)
{
    Time covered_from = TIME_NEVER;
    Time covered_to = TIME_NEVER;
    for (const Time *span_s = spans_s; span_s < spans_s + G_N_ELEMENTS(spans_s); span_s++) {
        Time first = time_ceil(from - SPAN_ORIGIN, *span_s) + SPAN_ORIGIN;
        Time last = time_floor(to - SPAN_ORIGIN, *span_s) + SPAN_ORIGIN;
        if (*span_s <= longest_s && first < last) {
            add_piece(pieces, *span_s, first, MIN(covered_from, last));
            add_piece(pieces, *span_s, covered_to, last);
            covered_from = first;
            covered_to = last;
        }
    }
}

Time span_within_step(Time step_s)
{
    const Time *span_s = spans_s;
    while (step_s % *span_s != 0) {
        span_s++;
    }
    return *span_s;
}

char *spans_job_projects(Database *database, const LedgerFilter *filter, GError **error)
{
    static const char sql[] =
        "SELECT ARRAY(SELECT DISTINCT project FROM ledger_by_site WHERE span_s = 604800"
        " AND start > $1 AND start < $4 AND project NOT LIKE '(%' AND" IN_FILTER ")::text AS names";
    g_autoptr(PGresult) rows = query(database, sql,
                                     VALUES(as_time(filter->from - WEEK_S), as_text(filter->site),
                                            as_text(filter->projects), as_time(filter->to)),
                                     error);
    return rows ? g_strdup(row_text((Row){rows, 0}, "names")) : NULL;
}

Tally row_part_sums(Row row)
{
    Tally tally = row_tally(row);
    tally.traits = (unsigned)row_int(row, "traits");
    return tally;
}
