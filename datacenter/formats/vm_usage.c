/* The wide usage table: a row for each time, and a column of percentages for each VM. */
#include "datacenter/formats/vm_read.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/compare.h"

typedef struct {
    Time time;
    int row;
} TimedRow;

static int compare_rows(const void *one, const void *other)
{
    const TimedRow *a = one;
    const TimedRow *b = other;
    return a->time != b->time ? COMPARE(a->time, b->time) : a->row - b->row;
}

static bool read_times(const CsvTable *table, const VmSettings *settings, TimedRow *rows,
                       GError **error)
{
    int column = csv_table_find(table, "time");
    if (column == CSV_NO_COLUMN) {
        return csv_table_fail(table, CSV_HEADER_ROW, error, "the column time is required");
    }
    g_auto(StampColumn) stamps = stamp_column_open(table, column, &settings->stamps);
    int count = csv_table_rows(table);
    for (int row = 0; row < count; row++) {
        Stamp stamp;
        if (!stamp_column_read(&stamps, row, &stamp, error)) {
            return false;
        }
        bool repeated = row > 0 && stamp.time <= rows[row - 1].time;
        rows[row] = (TimedRow){repeated ? stamp.again : stamp.time, row};
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    for (int i = 1; i < count; i++) {
        if (rows[i].time == rows[i - 1].time) {
            return csv_table_fail(table, rows[i].row, error, "time: line %zu has the same",
                                  csv_table_line(table, rows[i - 1].row));
        }
    }
    return true;
}

static bool find_columns(const CsvTable *table, const VmWorkload *workload, int *columns,
                         GError **error)
{
    for (guint vm = 0; vm < workload->vms->len; vm++) {
        const char *name = vm_workload_at(workload, (int)vm)->vm->name;
        columns[vm] = csv_table_find(table, name);
        if (columns[vm] == CSV_NO_COLUMN) {
            return csv_table_fail(table, CSV_HEADER_ROW, error, "the VM \"%s\" has no column",
                                  name);
        }
    }
    return true;
}

/* A cell without a value repeats the `earlier` one, which is NULL in the first sample. */
static bool read_percent(CsvTable *table, int row, int column, const float *earlier, float *percent,
                         GError **error)
{
    double number;
    if (!csv_table_measure(table, row, column, &number, error)) {
        return false;
    }
    const char *name = csv_table_cell(table, CSV_HEADER_ROW, column);
    if (isnan(number)) {
        *percent = earlier ? *earlier : 0;
        return earlier ||
               csv_table_fail(table, row, error, "%.80s: the first sample needs a value", name);
    }
    *percent = (float)number;
    return (number >= 0 && number <= 100) ||
           csv_table_fail(table, row, error, "%.80s: must be from 0 to 100 percent, not %.80s",
                          name, csv_table_cell(table, row, column));
}

/* Fractions would pass for a fleet that is all but idle. `column` is that of any VM. */
static bool check_percent(const CsvTable *table, int column, const VmWorkload *workload,
                          GError **error)
{
    bool has_fraction = false;
    for (size_t i = 0; i < (size_t)workload->sample_count * workload->vms->len; i++) {
        float value = workload->usage_percent[i];
        if (value > 1) {
            return true;
        }
        has_fraction |= value > 0 && value < 1;
    }
    return !has_fraction || strchr(csv_table_cell(table, 0, column), '%') ||
           csv_table_fail(table, CSV_HEADER_ROW, error,
                          "the usage never passes 1, and may be in fractions; give it in percent, "
                          "or write %% after each value");
}

bool vm_usage_read(CsvTable *table, const VmSettings *settings, VmWorkload *workload,
                   GError **error)
{
    int count = csv_table_rows(table);
    size_t vm_count = workload->vms->len;
    if (count == 0 || vm_count == 0) {
        return csv_table_fail(table, CSV_HEADER_ROW, error,
                              count ? "needs workload.vms.file, the list of its VMs"
                                    : "has no samples");
    }
    g_autofree TimedRow *rows = g_new0(TimedRow, count);
    g_autofree int *columns = g_new0(int, vm_count);
    if (!read_times(table, settings, rows, error) ||
        !find_columns(table, workload, columns, error)) {
        return false;
    }
    vm_workload_reserve(workload, count);
    for (int i = 0; i < count; i++) {
        float *percents = workload->usage_percent + i * vm_count;
        workload->times[i] = rows[i].time;
        for (size_t vm = 0; vm < vm_count; vm++) {
            const float *earlier = i > 0 ? percents - vm_count + vm : NULL;
            if (!read_percent(table, rows[i].row, columns[vm], earlier, &percents[vm], error)) {
                return false;
            }
        }
    }
    Time last = rows[count - 1].time;
    workload->times[count] = last + (count > 1 ? last - rows[count - 2].time : TRACE_STEP_S);
    return check_percent(table, columns[0], workload, error);
}
