/* Which column of Slurm's accounting says what. */
#include "datacenter/formats/sacct_table.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/stamp_text.h"
#include "models/compare.h"

#define SAMPLE_ROWS 1000
#define TITLE_ROW_LIMIT 10

/* Jobs overrun their limit by the grace that Slurm gives them. */
#define LIMIT_GRACE_S (10 * MINUTE_S)

/* sacct's own names, and those of tables made from it. For each role the better name is first. */
static const struct {
    const char *key;
    SacctRole role;
} known_columns[] = {
    {"jobid", SACCT_ID},           {"jobidraw", SACCT_ID},        {"jobname", SACCT_NAME},
    {"submit", SACCT_SUBMIT},      {"submittime", SACCT_SUBMIT},  {"eligible", SACCT_ELIGIBLE},
    {"start", SACCT_START},        {"starttime", SACCT_START},    {"end", SACCT_END},
    {"endtime", SACCT_END},        {"elapsedraw", SACCT_ELAPSED}, {"elapsed", SACCT_ELAPSED},
    {"runtime", SACCT_ELAPSED},    {"timelimit", SACCT_LIMIT},    {"timelimitraw", SACCT_LIMIT},
    {"wallclockreq", SACCT_LIMIT}, {"alloccpus", SACCT_CPUS},     {"ncpus", SACCT_CPUS},
    {"alloctres", SACCT_CPUS},     {"reqcpus", SACCT_CPUS},       {"reqtres", SACCT_CPUS},
    {"processorsreq", SACCT_CPUS}, {"cpus", SACCT_CPUS},          {"cores", SACCT_CPUS},
    {"state", SACCT_STATE},
};

/* Ignores case, separators, and a width as in JobID%20. */
static bool is_named(const char *name, const char *key)
{
    for (; *name && *name != '%'; name++) {
        if (g_ascii_isalnum(*name) && g_ascii_tolower(*name) != *key++) {
            return false;
        }
    }
    return !*key;
}

/* Returns how many roles it found. */
static int find_by_name(char *const *names, int count, SacctLayout *layout)
{
    int found = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(known_columns); i++) {
        int *column = &layout->columns[known_columns[i].role];
        for (int index = 0; *column == CSV_NO_COLUMN && index < count; index++) {
            if (is_named(names[index], known_columns[i].key)) {
                *column = index;
                found++;
                layout->shares_ids |= g_str_equal(known_columns[i].key, "submittime");
                layout->limit_unit_s =
                    g_str_equal(known_columns[i].key, "wallclockreq") ? 1 : layout->limit_unit_s;
            }
        }
    }
    return found;
}

/* What the first rows hold in one column. */
typedef struct {
    int set; /* cells that have a value; the rest count among those */
    int times;
    int clocks;
    int counts;
    int resources;
    int states;
} Look;

static guint sample_size(const SacctTable *table)
{
    return MIN(table->rows->len, SAMPLE_ROWS);
}

static Look look_at(const SacctTable *table, int column)
{
    static const char *const states[] = {"COMPLETED", "FAILED", "TIMEOUT", "RUNNING", NULL};
    Look look = {0};
    for (guint row = 0; row < sample_size(table); row++) {
        const char *cell = sacct_cell(table, sacct_row(table, row), column);
        if (sacct_is_unset(cell)) {
            continue;
        }
        look.set++;
        look.times += stamp_text_is_valid(cell);
        look.clocks += !isnan(sacct_clock_s(cell));
        look.counts += !isnan(sacct_cpus(cell)) && !strchr(cell, '=');
        look.resources += strstr(cell, "cpu=") != NULL;
        look.states += g_strv_contains(states, cell) || g_str_has_prefix(cell, "CANCELLED");
    }
    return look;
}

static double clock_at(const SacctTable *table, guint row, int column)
{
    StampText stamp;
    const char *cell = sacct_cell(table, sacct_row(table, row), column);
    return stamp_text_parse(cell, DATE_ORDER_AUTO, &stamp) ? (double)stamp.clock : NAN;
}

static int compare_time_columns(const void *a, const void *b, void *table)
{
    int later = 0;
    for (guint row = 0; row < sample_size(table); row++) {
        double left = clock_at(table, row, *(const int *)a);
        double right = clock_at(table, row, *(const int *)b);
        later += COMPARE(left, right);
    }
    return later;
}

/* A job is submitted, becomes eligible, starts and ends, whatever the order of the columns. */
static void name_times(const SacctTable *table, GArray *times, SacctLayout *layout)
{
    if (times->len != 3 && times->len != 4) {
        return;
    }
    g_array_sort_with_data(times, compare_time_columns, (void *)table);
    const int *columns = (const int *)times->data;
    layout->columns[SACCT_SUBMIT] = columns[0];
    layout->columns[SACCT_ELIGIBLE] = times->len == 4 ? columns[1] : CSV_NO_COLUMN;
    layout->columns[SACCT_START] = columns[times->len - 2];
    layout->columns[SACCT_END] = columns[times->len - 1];
}

/* Elapsed is the time from start to end; a limit is whole minutes, and at least that. */
static void name_clock(const SacctTable *table, int column, SacctLayout *layout)
{
    int rows = 0;
    int equal = 0;
    int bounding = 0;
    for (guint row = 0; row < sample_size(table); row++) {
        double value_s = sacct_clock_s(sacct_cell(table, sacct_row(table, row), column));
        double ran_s = clock_at(table, row, layout->columns[SACCT_END]) -
                       clock_at(table, row, layout->columns[SACCT_START]);
        rows += !isnan(value_s + ran_s);
        equal += value_s == ran_s;
        bounding += fmod(value_s, MINUTE_S) == 0 && value_s + LIMIT_GRACE_S >= ran_s;
    }
    if (layout->columns[SACCT_ELAPSED] == CSV_NO_COLUMN && 10 * equal > 9 * rows) {
        layout->columns[SACCT_ELAPSED] = column;
    } else if (layout->columns[SACCT_LIMIT] == CSV_NO_COLUMN && 10 * bounding > 9 * rows) {
        layout->columns[SACCT_LIMIT] = column;
    }
}

/* The job's id is taken to come first, and allocated resources after requested ones. */
static void find_by_looks(const SacctTable *table, SacctLayout *layout)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) clocks = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(int));
    for (int column = 0; column < layout->width; column++) {
        Look look = look_at(table, column);
        int most = look.set / 2;
        if (look.times > most) {
            g_array_append_val(times, column);
        } else if (column == 0) {
            layout->columns[SACCT_ID] = column;
        } else if (look.clocks > most) {
            g_array_append_val(clocks, column);
        } else if (look.counts > most) {
            g_array_append_val(counts, column);
        } else if (look.resources > most) {
            layout->columns[SACCT_CPUS] = column;
        } else if (look.states > most) {
            layout->columns[SACCT_STATE] = column;
        }
    }
    name_times(table, times, layout);
    for (guint i = 0; i < clocks->len; i++) {
        name_clock(table, g_array_index(clocks, int, i), layout);
    }
    if (layout->columns[SACCT_CPUS] == CSV_NO_COLUMN && counts->len == 1) {
        layout->columns[SACCT_CPUS] = g_array_index(counts, int, 0);
        g_warning("%s: it has no header, so its only count, in column %d, is taken for the CPUs",
                  table->path, layout->columns[SACCT_CPUS] + 1);
    }
}

static const char *missing_column(const SacctLayout *layout)
{
    const int *columns = layout->columns;
    if (columns[SACCT_SUBMIT] == CSV_NO_COLUMN) {
        return "Submit";
    }
    if (columns[SACCT_START] == CSV_NO_COLUMN) {
        return "Start";
    }
    if (columns[SACCT_END] == CSV_NO_COLUMN && columns[SACCT_ELAPSED] == CSV_NO_COLUMN) {
        return "End or Elapsed";
    }
    return columns[SACCT_CPUS] == CSV_NO_COLUMN ? "NCPUS or AllocTRES" : NULL;
}

static SacctLayout blank_layout(int width)
{
    SacctLayout layout = {.width = width, .limit_unit_s = MINUTE_S};
    for (int role = 0; role < SACCT_ROLE_COUNT; role++) {
        layout.columns[role] = CSV_NO_COLUMN;
    }
    return layout;
}

static bool find_header(SacctTable *table, SacctLayout *layout)
{
    for (guint index = 0; index < MIN(table->rows->len, TITLE_ROW_LIMIT); index++) {
        const SacctRow *row = sacct_row(table, index);
        *layout = blank_layout(row->count);
        /* One known word may be a job's name. */
        if (find_by_name((char *const *)table->cells->pdata + row->first_cell, row->count, layout) >
            1) {
            g_array_remove_range(table->rows, 0, index);
            return true;
        }
    }
    return false;
}

bool sacct_layout_find(SacctTable *table, char *const *names, SacctLayout *layout, GError **error)
{
    bool has_header = find_header(table, layout);
    const SacctRow *first = sacct_row(table, 0);
    if (names || !has_header) {
        *layout = blank_layout(names ? (int)g_strv_length((char **)names) : first->count);
    }
    if (names) {
        find_by_name(names, layout->width, layout);
    } else if (!has_header) {
        find_by_looks(table, layout);
    }
    layout->has_header = has_header;
    const char *missing = missing_column(layout);
    if (missing && !names && !has_header) {
        return fail_at(error, table->path, first->line,
                       "it has no header, and its cells do not show which column is %s; set "
                       "columns to the fields that sacct was given",
                       missing);
    }
    return !missing || fail_at(error, table->path, first->line,
                               "the column %s is required; export with " SACCT_ADVICE, missing);
}
