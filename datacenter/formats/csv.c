#include "datacenter/formats/csv.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/csv_grid.h"
#include "datacenter/formats/file.h"
#include "datacenter/formats/number.h"

#define GROUP_LENGTH (sizeof ".000" - 1)
#define CLEAR_MAJORITY 2

/* The decimal marks under which a text is a number. */
typedef enum {
    MARK_POINT = 1,
    MARK_COMMA = 2,
    MARK_EITHER = MARK_POINT | MARK_COMMA,
} Marks;

struct CsvTable {
    char *path;
    CsvGrid grid;
    GHashTable *columns; /* from a column's key to its number plus one */
    Marks marks;         /* 0 until a cell such as "1,234" needs them */
};

const char *csv_table_path(const CsvTable *table)
{
    return table->path;
}

const char *csv_table_title(const CsvTable *table)
{
    return table->grid.title;
}

int csv_table_rows(const CsvTable *table)
{
    return (int)table->grid.rows->len - 1;
}

int csv_table_columns(const CsvTable *table)
{
    return (int)csv_grid_row(&table->grid, 0)->width;
}

const char *csv_table_cell(const CsvTable *table, int row, int column)
{
    return csv_grid_cell(&table->grid, csv_grid_row(&table->grid, row + 1), column);
}

size_t csv_table_line(const CsvTable *table, int row)
{
    return csv_grid_row(&table->grid, row + 1)->line;
}

int csv_table_find(const CsvTable *table, const char *name)
{
    g_autofree char *key = csv_column_key(name);
    return GPOINTER_TO_INT(g_hash_table_lookup(table->columns, key)) - 1;
}

bool csv_table_fail(const CsvTable *table, int row, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail_at(error, table->path, csv_table_line(table, row), "%s", problem);
}

static bool index_columns(CsvTable *table, GError **error)
{
    for (int column = 0; column < csv_table_columns(table); column++) {
        const char *name = csv_table_cell(table, CSV_HEADER_ROW, column);
        if (*name && !g_hash_table_insert(table->columns, csv_column_key(name),
                                          GINT_TO_POINTER(column + 1))) {
            return csv_table_fail(table, CSV_HEADER_ROW, error, "two columns are named \"%.80s\"%s",
                                  name, g_ascii_isdigit(*name) ? "; is the header missing?" : "");
        }
    }
    return true;
}

/* A comment, or the header again, as where two files were joined. */
static bool holds_no_data(const CsvGrid *grid, const CsvRow *row)
{
    const CsvRow *header = csv_grid_row(grid, 0);
    if (row->width != header->width) {
        return (row->width == 1 || row->cell_count != header->cell_count) &&
               csv_grid_is_comment(grid, row);
    }
    for (guint column = 0; column < row->width; column++) {
        if (strcmp(csv_grid_cell(grid, row, column), csv_grid_cell(grid, header, column)) != 0) {
            return false;
        }
    }
    return true;
}

static bool check_rows(CsvTable *table, GError **error)
{
    CsvGrid *grid = &table->grid;
    guint columns = csv_table_columns(table);
    guint kept = 1;
    for (guint index = 1; index < grid->rows->len; index++) {
        const CsvRow *row = csv_grid_row(grid, index);
        if (holds_no_data(grid, row)) {
            continue;
        }
        if (row->cell_count < columns) {
            return fail_at(error, table->path, row->line,
                           "the row is cut short: it has %u of the header's %u cells",
                           row->cell_count, columns);
        }
        if (row->width > columns) {
            return fail_at(error, table->path, row->line,
                           "the row has %u cells and the header on line %zu has %u; a cell that "
                           "holds the separator needs quotes",
                           row->width, csv_table_line(table, CSV_HEADER_ROW), columns);
        }
        g_array_index(grid->rows, CsvRow, kept++) = *row;
    }
    g_array_set_size(grid->rows, kept);
    return true;
}

CsvTable *csv_table_read(const char *path, const char *key_column, GError **error)
{
    char *text = file_read_text(path, DATA_FILE_LIMIT_MIB, error);
    return text ? csv_table_parse(text, path, key_column, error) : NULL;
}

CsvTable *csv_table_parse(char *text, const char *path, const char *key_column, GError **error)
{
    g_autoptr(CsvTable) table = g_new0(CsvTable, 1);
    table->path = g_strdup(path);
    table->columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool read = csv_grid_parse(&table->grid, text, path, key_column, error) &&
                index_columns(table, error) && check_rows(table, error);
    return read ? g_steal_pointer(&table) : NULL;
}

void csv_table_free(CsvTable *table)
{
    if (table) {
        csv_grid_clear(&table->grid);
        g_hash_table_unref(table->columns);
        g_free(table->path);
        g_free(table);
    }
}

bool csv_cell_is_missing(const char *cell)
{
    static const char *const markers[] = {"",    "-",    "na",   "n/a", "#n/a",
                                          "nan", "null", "none", "n/e"};
    for (size_t i = 0; !g_ascii_isdigit(*cell) && i < G_N_ELEMENTS(markers); i++) {
        if (g_ascii_strcasecmp(cell, markers[i]) == 0) {
            return true;
        }
    }
    return false;
}

static Marks possible_marks(const char *text)
{
    double number;
    return (number_parse(text, '.', &number) ? MARK_POINT : 0) |
           (number_parse(text, ',', &number) ? MARK_COMMA : 0);
}

/* The mark that the table's other numbers use, or MARK_EITHER if they show none or both. A few of
 * the other kind are outvoted, as they may be versions or lists. */
static Marks table_marks(CsvTable *table)
{
    if (table->marks) {
        return table->marks;
    }
    int64_t votes[MARK_EITHER + 1] = {0};
    for (int row = 0; row < csv_table_rows(table); row++) {
        for (int column = 0; column < csv_table_columns(table); column++) {
            const char *cell = csv_table_cell(table, row, column);
            votes[strpbrk(cell, ".,") ? possible_marks(cell) : MARK_EITHER]++;
        }
    }
    table->marks = votes[MARK_POINT] > CLEAR_MAJORITY * votes[MARK_COMMA]   ? MARK_POINT
                   : votes[MARK_COMMA] > CLEAR_MAJORITY * votes[MARK_POINT] ? MARK_COMMA
                                                                            : MARK_EITHER;
    return table->marks;
}

/* For a cell that is a number under both marks. With no other evidence, its mark is a decimal one
 * if it goes with the separator: semicolons are for those who write decimal commas. */
static Marks choose_mark(CsvTable *table, const char *cell)
{
    if (!strpbrk(cell, ".,")) {
        return MARK_POINT;
    }
    Marks written = strchr(cell, ',') ? MARK_COMMA : MARK_POINT;
    Marks customary = table->grid.separator == ';' ? MARK_COMMA : MARK_POINT;
    return table_marks(table) == MARK_EITHER && written == customary ? written : table->marks;
}

/* Reads a cell that is written as programs write numbers, and can mean nothing else. */
static bool read_plain(const CsvTable *table, const char *cell, double *number)
{
    const char *end = number_scan(cell, number);
    return end && !*end &&
           ((size_t)(end - cell) <= GROUP_LENGTH || *(end - GROUP_LENGTH) != '.' ||
            table->marks == MARK_POINT);
}

bool csv_table_number(CsvTable *table, int row, int column, double *number, GError **error)
{
    const char *cell = csv_table_cell(table, row, column);
    if (read_plain(table, cell, number)) {
        return true;
    }
    const char *name = csv_table_cell(table, CSV_HEADER_ROW, column);
    Marks marks = possible_marks(cell);
    marks = marks == MARK_EITHER ? choose_mark(table, cell) : marks;
    if (marks == MARK_EITHER) {
        return csv_table_fail(table, row, error,
                              "%.80s: \"%s\" may have decimals or thousands; write it without a "
                              "thousands separator, or with a fourth decimal",
                              name, cell);
    }
    return number_parse(cell, marks == MARK_COMMA ? ',' : '.', number) ||
           csv_table_fail(table, row, error, "%.80s: must be a number, not \"%.80s\"", name, cell);
}

bool csv_table_measure(CsvTable *table, int row, int column, double *number, GError **error)
{
    const char *cell = csv_table_cell(table, row, column);
    *number = NAN;
    if (!g_str_has_suffix(cell, "%")) {
        return csv_cell_is_missing(cell) || csv_table_number(table, row, column, number, error);
    }
    g_autofree char *digits = g_strchomp(g_strndup(cell, strlen(cell) - 1));
    return number_parse(digits, strchr(digits, ',') ? ',' : '.', number) ||
           csv_table_number(table, row, column, number, error);
}

bool csv_table_decode(CsvTable *table, int row, int column, const Field *field, void *target,
                      GError **error)
{
    const char *text = csv_table_cell(table, row, column);
    char plain[G_ASCII_DTOSTR_BUF_SIZE];
    double number;
    if ((field->kind == FIELD_INT || field->kind == FIELD_NUMBER || field->takes_number) &&
        !read_plain(table, text, &number)) {
        if (!csv_table_number(table, row, column, &number, error)) {
            return false;
        }
        text = g_ascii_dtostr(plain, sizeof plain, number);
    }
    g_autoptr(GError) cause = NULL;
    return codec_decode_text(field, text, target, &cause) ||
           csv_table_fail(table, row, error, "%s", cause->message);
}
