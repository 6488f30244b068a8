#include "datacenter/formats/sacct_table.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/number.h"

#define BARRED_LINE "^[^\"|\n][^|\n]*(\\|[^|\n]*){3}"
#define RULER "^-{2,}( -+){3,} *$"
#define HEAD_BYTES 4096
#define COUNT_PER_K 1024

static void end_row(SacctTable *table, size_t line, guint first_cell)
{
    SacctRow row = {line, first_cell, (int)(table->cells->len - first_cell)};
    g_array_append_val(table->rows, row);
}

/* sacct quotes nothing, so a CSV parser would trip over a quote in a job's name. */
static void split_at_bars(SacctTable *table, char *line)
{
    while (line) {
        g_ptr_array_add(table->cells, g_strstrip(strsep(&line, "|")));
    }
}

static void split_by_ruler(SacctTable *table, char *line, const char *ruler)
{
    while (*ruler == '-') {
        size_t width = strspn(ruler, "-");
        char *cell = line;
        line += strnlen(line, width);
        if (*line) {
            *line++ = '\0';
        }
        g_ptr_array_add(table->cells, g_strstrip(cell));
        ruler += width + (ruler[width] == ' ');
    }
}

/* `ruler` is NULL for bars. What stands above the table, such as the command, is left out. */
static void split_lines(SacctTable *table, const char *ruler)
{
    size_t number = 0;
    for (char *rest = table->text, *line; (line = strsep(&rest, "\n"));) {
        number++;
        bool is_first = ruler ? rest && g_str_has_prefix(rest, ruler) : strchr(line, '|') != NULL;
        if (!line[strspn(line, " \t-|")] || *line == '#' || (table->rows->len == 0 && !is_first)) {
            continue;
        }
        guint first_cell = table->cells->len;
        if (ruler) {
            split_by_ruler(table, line, ruler);
        } else {
            split_at_bars(table, line);
        }
        end_row(table, number, first_cell);
    }
}

static bool split_csv(SacctTable *table, GError **error)
{
    table->csv = csv_table_parse(g_steal_pointer(&table->text), table->path, "submit", error);
    for (int row = CSV_HEADER_ROW; table->csv && row < csv_table_rows(table->csv); row++) {
        guint first_cell = table->cells->len;
        for (int column = 0; column < csv_table_columns(table->csv); column++) {
            g_ptr_array_add(table->cells, (char *)csv_table_cell(table->csv, row, column));
        }
        end_row(table, csv_table_line(table->csv, row), first_cell);
    }
    return table->csv != NULL;
}

bool sacct_table_parse(SacctTable *table, char *text, const char *path, GError **error)
{
    *table = (SacctTable){path, text, .cells = g_ptr_array_new(),
                          .rows = g_array_new(FALSE, FALSE, sizeof(SacctRow))};
    g_autofree char *head = g_strndup(text, HEAD_BYTES);
    g_autoptr(GRegex) pattern = g_regex_new(RULER, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *ruler =
        g_regex_match(pattern, head, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
    if (!ruler && !g_regex_match_simple(BARRED_LINE, head, G_REGEX_MULTILINE | G_REGEX_RAW, 0)) {
        return split_csv(table, error);
    }
    split_lines(table, ruler);
    return table->rows->len > 0 || fail_at(error, path, 0, "the log has no jobs");
}

void sacct_table_clear(SacctTable *table)
{
    g_free(table->text);
    csv_table_free(table->csv);
    g_ptr_array_unref(table->cells);
    g_array_unref(table->rows);
}

const char *sacct_cell(const SacctTable *table, const SacctRow *row, int column)
{
    return column >= 0 && column < row->count ? table->cells->pdata[row->first_cell + column] : "";
}

bool sacct_is_unset(const char *cell)
{
    static const char *const words[] = {"Unknown", "None", "UNLIMITED", "INVALID", "Partition"};
    for (size_t i = 0; !g_ascii_isdigit(*cell) && i < G_N_ELEMENTS(words); i++) {
        /* Columns of fixed width cut Partition_Limit short. */
        if (g_ascii_strncasecmp(cell, words[i], strlen(words[i])) == 0) {
            return true;
        }
    }
    return csv_cell_is_missing(cell);
}

double sacct_clock_s(const char *cell)
{
    double days = 0;
    double seconds = 0;
    int parts = 0;
    for (const char *next = cell; g_ascii_isdigit(*next); next++) {
        double part;
        next = number_scan(next, &part);
        if (!next) {
            break;
        }
        if (*next == '-' && parts == 0 && days == 0) {
            days = part;
            continue;
        }
        seconds = seconds * MINUTE_S + part;
        parts++;
        if (*next != ':') {
            return !*next && (parts == 2 || parts == 3) ? days * DAY_S + seconds : NAN;
        }
    }
    return NAN;
}

double sacct_number(const char *cell)
{
    double by_point;
    double by_comma;
    return fmax(number_parse(cell, '.', &by_point) ? by_point : NAN,
                number_parse(cell, ',', &by_comma) ? by_comma : NAN);
}

double sacct_cpus(const char *cell)
{
    const char *listed = g_str_has_prefix(cell, "cpu=") ? cell : strstr(cell, ",cpu=");
    const char *text = listed ? strchr(listed, '=') + 1 : cell;
    double count = sacct_number(text);
    double leading;
    const char *end = number_scan(text, &leading);
    if (end && (*end == 'K' || listed)) {
        count = *end == 'K' ? round(leading * COUNT_PER_K) : leading;
    }
    return count >= 0 && count == trunc(count) ? count : NAN;
}
