#include "datacenter/formats/signal_columns.h"

#include <string.h>

#include "datacenter/formats/stamp_text.h"

#define END_WORDS WORDS("end", "ending", "to", "until")
#define TIME_WORDS WORDS("time", "datetime", "timestamp", "date", "start", "from", "utc")
#define LIFECYCLE_WORDS WORDS("lca", "lifecycle", "life")
#define LISTED_COLUMNS_LIMIT 12

static const char *header(const CsvTable *table, int column)
{
    return csv_table_cell(table, CSV_HEADER_ROW, column);
}

bool column_mentions(const CsvTable *table, int column, const char *const *wanted)
{
    g_auto(GStrv) words = header_words(header(table, column));
    for (char **word = words; *word; word++) {
        if (g_strv_contains(wanted, *word)) {
            return true;
        }
    }
    return false;
}

int column_mentioning(const CsvTable *table, const char *const *wanted, const char *const *unwanted)
{
    int found = CSV_NO_COLUMN;
    int count = 0;
    for (int column = 0; column < csv_table_columns(table); column++) {
        if (column_mentions(table, column, wanted) &&
            !(unwanted && column_mentions(table, column, unwanted))) {
            found = column;
            count++;
        }
    }
    return count == 1 ? found : CSV_NO_COLUMN;
}

static int find_any(const CsvTable *table, const char *const *names)
{
    int column = CSV_NO_COLUMN;
    for (; *names && column == CSV_NO_COLUMN; names++) {
        column = csv_table_find(table, *names);
    }
    return column;
}

/* The column that most looks like the start of each interval, or its end. */
static int find_time(const CsvTable *table, int row, bool end)
{
    int best = CSV_NO_COLUMN;
    int best_score = 0;
    for (int column = 0; column < csv_table_columns(table); column++) {
        if (!stamp_text_is_valid(csv_table_cell(table, row, column)) ||
            column_mentions(table, column, END_WORDS) != end ||
            column_mentions(table, column, ISSUE_WORDS)) {
            continue;
        }
        int score = 1 + column_mentions(table, column, TIME_WORDS) +
                    column_mentions(table, column, WORDS("utc", "gmt"));
        if (score > best_score) {
            best = column;
            best_score = score;
        }
    }
    return best;
}

/* The first column that completes the dates of `date_column` with a time of day. */
static int find_clock(const CsvTable *table, int date_column)
{
    for (int column = 0; column < csv_table_columns(table); column++) {
        const char *cell = csv_table_cell(table, 0, column);
        g_autofree char *joined = g_strjoin(" ", csv_table_cell(table, 0, date_column), cell, NULL);
        if (g_ascii_isdigit(*cell) && stamp_text_is_valid(joined)) {
            return column;
        }
    }
    return CSV_NO_COLUMN;
}

bool time_columns_find(const CsvTable *table, StampEdge edge, TimeColumns *columns, GError **error)
{
    int start = find_time(table, 0, false);
    int end = find_time(table, 0, true);
    if (start != CSV_NO_COLUMN || end != CSV_NO_COLUMN) {
        /* One bad cell in the first row must be refused, and not hide its column. */
        int last = csv_table_rows(table) - 1;
        start = start != CSV_NO_COLUMN ? start : find_time(table, last, false);
        end = end != CSV_NO_COLUMN ? end : find_time(table, last, true);
    }
    columns->time = start != CSV_NO_COLUMN ? start : end;
    columns->end = start != CSV_NO_COLUMN ? end : CSV_NO_COLUMN;
    if (columns->time == CSV_NO_COLUMN) {
        return csv_table_fail(table, 0, error,
                              "the row that begins \"%.80s\" has no time like "
                              "2030-01-01T08:00:00Z; notes go above the header, and units in it",
                              csv_table_cell(table, 0, 0));
    }
    if (stamp_text_is_valid(header(table, columns->time))) {
        return csv_table_fail(table, CSV_HEADER_ROW, error,
                              "the header is missing; add a first line such as time,value");
    }
    columns->clock = find_clock(table, columns->time);
    bool named_end = start == CSV_NO_COLUMN || (columns->clock != CSV_NO_COLUMN &&
                                                column_mentions(table, columns->clock, END_WORDS));
    bool stamps_end = edge == STAMP_AUTO ? named_end : edge == STAMP_END;
    columns->timing = stamps_end ? SAMPLES_ENDS : SAMPLES_STARTS;
    columns->timing = columns->end != CSV_NO_COLUMN ? SAMPLES_SPANS : columns->timing;
    return true;
}

/* The one column that mentions any of `words` (or anything, if NULL) and has no other use. */
static int find_only(const CsvTable *table, const SignalColumns *columns, const char *const *words)
{
    int found = CSV_NO_COLUMN;
    for (int column = 0; column < csv_table_columns(table); column++) {
        bool taken = column == columns->times.time || column == columns->times.clock ||
                     column == columns->times.end || column == columns->estimated ||
                     column == columns->unit || column == columns->currency ||
                     (column_mentions(table, column, ISSUE_WORDS) &&
                      stamp_text_is_valid(csv_table_cell(table, 0, column)));
        if (taken || !*header(table, column) || (words && !column_mentions(table, column, words))) {
            continue;
        }
        if (found != CSV_NO_COLUMN) {
            return CSV_NO_COLUMN;
        }
        found = column;
    }
    return found;
}

static int guess_value(const CsvTable *table, SignalKind kind, const SignalColumns *columns)
{
    if (kind == SIGNAL_GENERATION) {
        int power =
            find_only(table, columns, WORDS("power", "generation", "output", "value", "w", "mw"));
        return power == CSV_NO_COLUMN ? find_only(table, columns, NULL) : power;
    }
    bool is_carbon = kind == SIGNAL_CARBON;
    const int guesses[] = {
        find_any(table, WORDS(is_carbon ? "carbon_intensity" : "price", "value")),
        find_only(table, columns, is_carbon ? WORDS("intensity") : WORDS("price", "lmp")),
        find_only(table, columns, is_carbon ? WORDS("carbon") : WORDS("mwh", "kwh")),
        find_only(table, columns, NULL),
    };
    size_t first = 0;
    while (first + 1 < G_N_ELEMENTS(guesses) && guesses[first] == CSV_NO_COLUMN) {
        first++;
    }
    return guesses[first];
}

bool refuse_columns(const CsvTable *table, const char *problem, const char *setting, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    int count = MIN(csv_table_columns(table), LISTED_COLUMNS_LIMIT);
    for (int column = 0; column < count; column++) {
        g_string_append_printf(names, "%s\"%.80s\"", column ? ", " : "", header(table, column));
    }
    return csv_table_fail(table, CSV_HEADER_ROW, error, "%s; set %s to one of %s%s", problem,
                          setting, names->str, count < csv_table_columns(table) ? ", ..." : "");
}

static bool find_value(const CsvTable *table, const SignalSettings *settings,
                       SignalColumns *columns, GError **error)
{
    if (settings->column) {
        columns->value = csv_table_find(table, settings->column);
        return columns->value != CSV_NO_COLUMN ||
               refuse_columns(table, "no column has the name given", "column", error);
    }
    int lifecycle = find_only(table, columns, LIFECYCLE_WORDS);
    int direct = find_only(table, columns, WORDS("direct"));
    if (settings->kind == SIGNAL_CARBON &&
        (lifecycle != CSV_NO_COLUMN || direct != CSV_NO_COLUMN)) {
        bool wants_direct = settings->basis == BASIS_DIRECT ||
                            (settings->basis == BASIS_UNSTATED && lifecycle == CSV_NO_COLUMN);
        columns->value = wants_direct ? direct : lifecycle;
        return columns->value != CSV_NO_COLUMN ||
               refuse_columns(table, "no column has the basis given", "column", error);
    }
    columns->value = guess_value(table, settings->kind, columns);
    return columns->value != CSV_NO_COLUMN ||
           refuse_columns(table, "it is not clear which column holds the values", "column", error);
}

bool signal_columns_find(const CsvTable *table, const SignalSettings *settings,
                         SignalColumns *columns, GError **error)
{
    *columns = (SignalColumns){
        .times = columns->times,
        .estimated =
            find_any(table, WORDS("data_estimated", "estimated", "is_estimated", "isestimated")),
        .unit = find_any(table, WORDS("unit", "units")),
        .currency = csv_table_find(table, "currency"),
    };
    return find_value(table, settings, columns, error);
}

void signal_columns_describe(const CsvTable *table, const SignalColumns *columns,
                             Provenance *provenance)
{
    if (column_mentions(table, columns->value, LIFECYCLE_WORDS)) {
        provenance->basis = BASIS_LIFECYCLE;
    } else if (column_mentions(table, columns->value, WORDS("direct"))) {
        provenance->basis = BASIS_DIRECT;
    }
    bool is_electricity_maps =
        csv_table_find(table, "zone_id") != CSV_NO_COLUMN && provenance->basis != BASIS_UNSTATED;
    if (column_mentions(table, columns->value, WORDS("marginal", "moer"))) {
        provenance->accounting = ACCOUNTING_MARGINAL;
    } else if (is_electricity_maps || column_mentions(table, columns->value, WORDS("aoer"))) {
        provenance->accounting = ACCOUNTING_AVERAGE;
    }
}
