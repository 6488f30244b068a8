#include "datacenter/formats/csv_grid.h"

#include <csv.h>
#include <string.h>

#include "datacenter/formats/file.h"

#define HEADER_SEARCH_LINES 50
#define BUFFER_STEP_BYTES (64 * 1024)
#define SEPARATORS "\t|;," /* a tie goes to the one that is rarest in prose */

typedef struct csv_parser Parser;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, csv_free)

typedef struct {
    CsvGrid *grid;
    guint written; /* never past what the parser has consumed */
    guint cell_count;
    CsvRow row;
    guint line;
} Splitter;

/* From the least to the most sure sign that a row is the header. */
typedef enum {
    HEADER_FIRST_ROW,
    HEADER_ABOVE_NUMBERS,
    HEADER_ABOVE_LEADING_NUMBER,
    HEADER_HAS_KEY,
} HeaderSign;

typedef struct {
    HeaderSign sign;
    guint width;
    guint line;
    char separator;
} Header;

static bool is_padding(const char *character)
{
    guchar first = *character;
    return first <= G_MAXINT8 ? first <= ' ' : g_unichar_isspace(g_utf8_get_char(character));
}

static void add_cell(void *cell, size_t size, void *data)
{
    Splitter *splitter = data;
    CsvGrid *grid = splitter->grid;
    const char *start = size > 0 ? cell : "";
    const char *end = start + size;
    while (start < end && is_padding(start)) {
        start = g_utf8_next_char(start);
    }
    while (start < end && !g_ascii_isgraph(end[-1]) && is_padding(g_utf8_prev_char(end))) {
        end = g_utf8_prev_char(end);
    }
    if (splitter->cell_count == grid->cells->len) {
        g_array_set_size(grid->cells, grid->cells->len + BUFFER_STEP_BYTES / sizeof(guint));
    }
    g_array_index(grid->cells, guint, splitter->cell_count++) = splitter->written;
    *(char *)mempcpy(grid->text + splitter->written, start, end - start) = '\0';
    splitter->written += end - start + 1;
    splitter->row.cell_count++;
    if (start < end) {
        splitter->row.width = splitter->row.cell_count;
    }
}

static void end_row(G_GNUC_UNUSED int terminator, void *data)
{
    Splitter *splitter = data;
    if (splitter->row.width > 0) {
        g_array_append_val(splitter->grid->rows, splitter->row);
    } else {
        splitter->cell_count = splitter->row.first_cell;
    }
    splitter->row = (CsvRow){.line = splitter->line + 1, .first_cell = splitter->cell_count};
}

static const char *skip_lines(const char *text, guint count)
{
    for (; count > 0 && *text; count--) {
        text = strchrnul(text, '\n');
        text += *text == '\n';
    }
    return text;
}

/* Splits the text from `line` on. Returns 0, or the line of a row with a misplaced quote. */
static guint split(CsvGrid *grid, guint line, unsigned char options)
{
    grid->cells = g_array_new(FALSE, FALSE, sizeof(guint));
    grid->rows = g_array_new(FALSE, FALSE, sizeof(CsvRow));
    g_auto(Parser) parser;
    csv_init(&parser, options | CSV_REPALL_NL);
    csv_set_delim(&parser, grid->separator);
    csv_set_blk_size(&parser, BUFFER_STEP_BYTES);
    Splitter splitter = {.grid = grid, .row.line = line, .line = line};
    for (const char *next = skip_lines(grid->text, line - 1); *next; splitter.line++) {
        size_t length = skip_lines(next, 1) - next;
        if (csv_parse(&parser, next, length, add_cell, end_row, &splitter) != length) {
            return splitter.row.line;
        }
        next += length;
    }
    return csv_fini(&parser, add_cell, end_row, &splitter) == 0 ? 0 : splitter.row.line;
}

char *csv_column_key(const char *name)
{
    g_autofree char *lower = g_utf8_strdown(name, -1);
    GString *key = g_string_new(NULL);
    for (const char *next = g_strstrip(lower); *next; next = g_utf8_next_char(next)) {
        if (!is_padding(next)) {
            g_string_append_unichar(key, g_utf8_get_char(next));
        } else if (!g_str_has_suffix(key->str, "_")) {
            g_string_append_c(key, '_');
        }
    }
    return g_string_free(key, FALSE);
}

static bool has_column(const CsvGrid *grid, const CsvRow *row, const char *name)
{
    for (guint column = 0; name && column < row->width; column++) {
        if (g_ascii_strcasecmp(csv_grid_cell(grid, row, column), name) == 0) {
            return true;
        }
    }
    return false;
}

/* The first column that begins with a digit, as numbers and times do, or else the row's width. */
static guint first_numeric_column(const CsvGrid *grid, const CsvRow *row)
{
    guint column = 0;
    while (column < row->width && !g_ascii_isdigit(*csv_grid_cell(grid, row, column))) {
        column++;
    }
    return column;
}

bool csv_grid_is_comment(const CsvGrid *grid, const CsvRow *row)
{
    const char *cell = csv_grid_cell(grid, row, 0);
    return cell[0] == '#' && (row->width == 1 || cell[1] == ' ');
}

/* A comment, or a row of units such as "-,EUR/MWh", stands between a header and its data. Taken
 * for the header, it would hide what the real one says. */
static bool annotates(const CsvGrid *grid, const CsvRow *row, const CsvRow *header)
{
    char first = *csv_grid_cell(grid, row, 0);
    return csv_grid_is_comment(grid, row) || (row->width <= header->width && strchr("-([", first) &&
                                              first_numeric_column(grid, row) == row->width);
}

static HeaderSign header_sign(const CsvGrid *grid, guint index, const char *key_column)
{
    const CsvRow *row = csv_grid_row(grid, index);
    if (row->width < 2) {
        return HEADER_FIRST_ROW;
    }
    if (has_column(grid, row, key_column)) {
        return HEADER_HAS_KEY;
    }
    guint next = index + 1;
    while (next < grid->rows->len && annotates(grid, csv_grid_row(grid, next), row)) {
        next++;
    }
    if (next == grid->rows->len || first_numeric_column(grid, row) < row->width) {
        return HEADER_FIRST_ROW;
    }
    const CsvRow *below = csv_grid_row(grid, next);
    guint numeric = first_numeric_column(grid, below);
    if (numeric == below->width || below->cell_count < 2) {
        return HEADER_FIRST_ROW;
    }
    return numeric == 0 ? HEADER_ABOVE_LEADING_NUMBER : HEADER_ABOVE_NUMBERS;
}

/* Improves on `best` with the rows that `separator` makes of the top of the text. */
static void find_header(const char *text, char separator, const char *key_column, Header *best)
{
    size_t length = skip_lines(text, HEADER_SEARCH_LINES) - text;
    g_auto(CsvGrid) top = {.text = g_strndup(text, length), .separator = separator};
    split(&top, 1, 0);
    for (guint index = 0; index < top.rows->len; index++) {
        const CsvRow *row = csv_grid_row(&top, index);
        HeaderSign sign = header_sign(&top, index, key_column);
        bool competes = sign == best->sign && (sign != HEADER_FIRST_ROW || index == 0);
        if (sign > best->sign || (competes && row->width > best->width)) {
            *best = (Header){sign, row->width, row->line, separator};
        }
        /* Whatever looks like a header below this point would hide the data above it. */
        if (sign == (key_column ? HEADER_HAS_KEY : HEADER_ABOVE_LEADING_NUMBER)) {
            return;
        }
    }
}

bool csv_grid_parse(CsvGrid *grid, char *text, const char *path, const char *key_column,
                    GError **error)
{
    *grid = (CsvGrid){.text = text};
    Header header = {.width = 1, .line = 1, .separator = ','};
    for (const char *separator = SEPARATORS; *separator; separator++) {
        find_header(grid->text, *separator, key_column, &header);
    }
    grid->separator = header.separator;
    grid->title = g_strndup(grid->text, skip_lines(grid->text, header.line - 1) - grid->text);
    guint bad_line = split(grid, header.line, CSV_STRICT | CSV_STRICT_FINI);
    if (bad_line) {
        return fail_at(error, path, bad_line,
                       "a quote is misplaced or never closed; a cell that holds quotes is "
                       "written \"like \"\"this\"\"\"");
    }
    return grid->rows->len > 0 || fail_at(error, path, 1, "the file is empty");
}

void csv_grid_clear(CsvGrid *grid)
{
    g_clear_pointer(&grid->text, g_free);
    g_clear_pointer(&grid->title, g_free);
    g_clear_pointer(&grid->cells, g_array_unref);
    g_clear_pointer(&grid->rows, g_array_unref);
}
