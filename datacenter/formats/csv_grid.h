/* The syntax of CSV: text into rows of cells, and where the table begins. For csv.c only. */
#pragma once

#include "models/error.h"

typedef struct {
    guint line;
    guint first_cell;
    guint cell_count;
    guint width; /* up to the last cell that is not empty */
} CsvRow;

typedef struct {
    char *text;    /* rewritten in place into cells that end in NUL */
    GArray *cells; /* guint, offsets into the text */
    GArray *rows;  /* CsvRow, from the header on, without the blank ones */
    char *title;   /* the text above the header */
    char separator;
} CsvGrid;

/* Takes `text` over. `grid` needs csv_grid_clear whatever the result. */
bool csv_grid_parse(CsvGrid *grid, char *text, const char *path, const char *key_column,
                    GError **error);
void csv_grid_clear(CsvGrid *grid);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsvGrid, csv_grid_clear)

/* A column's name in lower case, with one underscore for each run of spaces. */
char *csv_column_key(const char *name);

/* Whether a row is a note such as "# exported on Monday". */
bool csv_grid_is_comment(const CsvGrid *grid, const CsvRow *row);

static inline const CsvRow *csv_grid_row(const CsvGrid *grid, guint row)
{
    return &g_array_index(grid->rows, CsvRow, row);
}

static inline const char *csv_grid_cell(const CsvGrid *grid, const CsvRow *row, guint column)
{
    return grid->text + g_array_index(grid->cells, guint, row->first_cell + column);
}
