/* Slurm's accounting as rows of text, and which of its columns say what. For jobs_sacct.c. */
#pragma once

#include "datacenter/formats/csv.h"

#define SACCT_ADVICE "sacct -aXP -S DATE -o JobID,Submit,Eligible,Start,End,Elapsed,Timelimit,NCPUS"

typedef struct {
    size_t line;
    guint first_cell;
    int count;
} SacctRow;

typedef struct {
    const char *path;
    char *text;
    CsvTable *csv;    /* where the cells lie, unless they lie in `text` */
    GPtrArray *cells; /* without spaces around them */
    GArray *rows;     /* SacctRow, with the header if there is one; never empty */
} SacctTable;

/* Reads cells between bars, under a ruler of dashes, or as CSV. Takes `text` over. `table` needs
 * clearing whatever the result. */
bool sacct_table_parse(SacctTable *table, char *text, const char *path, GError **error);
void sacct_table_clear(SacctTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SacctTable, sacct_table_clear)

static inline const SacctRow *sacct_row(const SacctTable *table, guint row)
{
    return &g_array_index(table->rows, SacctRow, row);
}

/* Empty where there is none. */
const char *sacct_cell(const SacctTable *table, const SacctRow *row, int column);

typedef enum {
    SACCT_ID,
    SACCT_NAME,
    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_LIMIT,
    SACCT_CPUS,
    SACCT_STATE,
    SACCT_ROLE_COUNT,
} SacctRole;

typedef struct {
    int columns[SACCT_ROLE_COUNT]; /* CSV_NO_COLUMN where there is none */
    int width;
    double limit_unit_s; /* of a time limit that is a plain number */
    bool has_header;
    bool shares_ids; /* in tables made from sacct's output, an array's tasks may have one id */
} SacctLayout;

/* By `names` unless that is NULL, else by the header, else by what the cells look like. Drops
 * the rows above a header. */
bool sacct_layout_find(SacctTable *table, char *const *names, SacctLayout *layout, GError **error);

/* Whether the cell says that there is no value, as "Unknown" and "UNLIMITED" do. */
bool sacct_is_unset(const char *cell);

/* NAN if it is none. 1.200 and 1,200 are both 1200, since sacct counts in whole units. */
double sacct_number(const char *cell);

/* Reads [DAYS-][HOURS:]MINUTES:SECONDS; NAN for anything else. */
double sacct_clock_s(const char *cell);

/* Reads a count such as 64 or 1.50K, or the CPUs of a list of resources; NAN for anything else. */
double sacct_cpus(const char *cell);
