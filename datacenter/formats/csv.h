/* A CSV file as a table of text cells, read as people and spreadsheets save them: separated by
 * commas, semicolons, tabs or bars, with titles above the header, blank rows and empty last
 * columns. Rows and columns count from 0, the header is not a row, and every row has every column.
 */
#pragma once

#include "models/codec.h"

#define CSV_NO_COLUMN (-1)
#define CSV_HEADER_ROW (-1)

typedef struct CsvTable CsvTable;

/* `key_column` is NULL, or a column that the header should have: it helps to find the header. */
CsvTable *csv_table_read(const char *path, const char *key_column, GError **error);

/* The same from what file_read_text gave, which it takes over. */
CsvTable *csv_table_parse(char *text, const char *path, const char *key_column, GError **error);
void csv_table_free(CsvTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvTable, csv_table_free)

const char *csv_table_path(const CsvTable *table);
int csv_table_rows(const CsvTable *table);
int csv_table_columns(const CsvTable *table);

/* The text above the header; often empty. */
const char *csv_table_title(const CsvTable *table);

/* The column of this name, whatever its case and spacing, or CSV_NO_COLUMN. Takes constant time. */
int csv_table_find(const CsvTable *table, const char *name);

/* These take CSV_HEADER_ROW too. A cell has no spaces around it. */
const char *csv_table_cell(const CsvTable *table, int row, int column);
size_t csv_table_line(const CsvTable *table, int row);

/* Fails with ERROR_INPUT and "PATH:LINE: problem". */
bool csv_table_fail(const CsvTable *table, int row, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Whether a cell is empty or says that it has no value, as "NA" does. */
bool csv_cell_is_missing(const char *cell);

/* Reads a cell as a finite number. The rest of the table decides what "1,234" means. */
bool csv_table_number(CsvTable *table, int row, int column, double *number, GError **error);

/* The same for a measurement: it is NAN if missing, and a percent sign after it is dropped. */
bool csv_table_measure(CsvTable *table, int row, int column, double *number, GError **error);

/* Decodes a cell into the member of `target` that `field` describes. */
bool csv_table_decode(CsvTable *table, int row, int column, const Field *field, void *target,
                      GError **error);
