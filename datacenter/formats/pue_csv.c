#include "datacenter/formats/pue_csv.h"

#include <string.h>

#include "datacenter/formats/signal_csv.h"
#include "models/cooling.h"

typedef struct {
    int column;
    double least;
    double most;
    const char *meaning;
} Quantity;

static Series *read_series(CsvTable *table, GArray *times, SampleTiming timing,
                           const Quantity *quantity, GError **error)
{
    g_autoptr(GArray) samples = g_array_copy(times);
    bool in_percent = strchr(csv_table_cell(table, CSV_HEADER_ROW, quantity->column), '%') ||
                      column_mentions(table, quantity->column, WORDS("percent"));
    for (int row = 0; row < csv_table_rows(table); row++) {
        const char *cell = csv_table_cell(table, row, quantity->column);
        double *value = &g_array_index(samples, Sample, row).point.value;
        if (!csv_table_measure(table, row, quantity->column, value, error)) {
            return NULL;
        }
        *value /= in_percent || strchr(cell, '%') ? 100 : 1;
        if (*value < quantity->least || *value > quantity->most) {
            csv_table_fail(table, row, error, "%s is not %s from %g to %g", cell, quantity->meaning,
                           quantity->least, quantity->most);
            return NULL;
        }
    }
    return samples_to_series(samples, timing, csv_table_path(table), error);
}

bool pue_csv_read(const char *path, const StampSettings *stamps, MeasuredPue *measured,
                  GError **error)
{
    g_autoptr(CsvTable) table = csv_table_read(path, NULL, error);
    TimeColumns columns;
    g_autoptr(GArray) times =
        table ? table_read_times(table, stamps, STAMP_AUTO, &columns, error) : NULL;
    if (!times) {
        return false;
    }
    const Quantity pue = {column_mentioning(table, WORDS("pue"), NULL), 1, PUE_LIMIT, "a PUE"};
    const Quantity load = {column_mentioning(table, WORDS("load"), NULL), 0, 1,
                           "a share of the rated IT power"};
    if (pue.column == CSV_NO_COLUMN) {
        return csv_table_fail(table, CSV_HEADER_ROW, error, "needs one column named pue");
    }
    measured->pue = read_series(table, times, columns.timing, &pue, error);
    if (!measured->pue || load.column == CSV_NO_COLUMN) {
        return measured->pue;
    }
    measured->load = read_series(table, times, columns.timing, &load, error);
    return measured->load;
}

void measured_pue_clear(MeasuredPue *measured)
{
    series_free(measured->pue);
    series_free(measured->load);
}
