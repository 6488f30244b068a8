#include "datacenter/formats/signal_csv.h"

#include <math.h>
#include <string.h>

/* No grid stays below this in g/kWh or per MWh, and all do in kg/kWh, as most do per kWh. */
#define LEAST_USUAL_PEAK 2

typedef struct {
    CsvTable *table;
    const SignalSettings *settings;
    SignalColumns columns;
    double factor;
} Source;

/* What the file says of the unit: the header, then the columns `currency` and `unit`. */
static char *unit_text(const Source *source, int row)
{
    const SignalColumns *columns = &source->columns;
    GString *text = g_string_new(csv_table_cell(source->table, CSV_HEADER_ROW, columns->value));
    const int more[] = {columns->currency, columns->unit};
    for (size_t i = 0; i < G_N_ELEMENTS(more); i++) {
        if (more[i] != CSV_NO_COLUMN) {
            g_string_append_printf(text, " %s", csv_table_cell(source->table, row, more[i]));
        }
    }
    return g_string_free(text, FALSE);
}

static bool find_factor(Source *source, int row, const char *currency, GError **error)
{
    g_autofree char *text = unit_text(source, row);
    g_autoptr(GError) cause = NULL;
    return signal_find_factor(source->settings, text, csv_table_title(source->table), currency,
                              &source->factor, &cause) ||
           csv_table_fail(source->table, row == 0 ? CSV_HEADER_ROW : row, error, "%s",
                          cause->message);
}

static bool differs_from_above(const CsvTable *table, int row, int column)
{
    return column != CSV_NO_COLUMN &&
           strcmp(csv_table_cell(table, row, column), csv_table_cell(table, row - 1, column)) != 0;
}

static bool is_true(const char *cell)
{
    return g_ascii_strcasecmp(cell, "true") == 0 || g_ascii_strcasecmp(cell, "yes") == 0 ||
           strcmp(cell, "1") == 0;
}

static bool read_value(const Source *source, int row, SeriesPoint *point, GError **error)
{
    CsvTable *table = source->table;
    const SignalColumns *columns = &source->columns;
    const char *cell = csv_table_cell(table, row, columns->value);
    if (csv_cell_is_missing(cell)) {
        point->value = NAN;
        return true;
    }
    if (!csv_table_number(table, row, columns->value, &point->value, error)) {
        return false;
    }
    point->value *= source->factor;
    point->estimated = columns->estimated != CSV_NO_COLUMN &&
                       is_true(csv_table_cell(table, row, columns->estimated));
    return signal_value_is_possible(source->settings->kind, point->value) ||
           csv_table_fail(table, row, error,
                          "%s is out of range for %s; leave the cell empty if it is unknown", cell,
                          signal_kind_names[source->settings->kind]);
}

static bool read_values(Source *source, const char *currency, GArray *samples, GError **error)
{
    for (int row = 0; row < csv_table_rows(source->table); row++) {
        Sample *sample = &g_array_index(samples, Sample, row);
        bool new_unit = row == 0 || differs_from_above(source->table, row, source->columns.unit) ||
                        differs_from_above(source->table, row, source->columns.currency);
        if ((new_unit && !find_factor(source, row, currency, error)) ||
            !read_value(source, row, &sample->point, error)) {
            return false;
        }
    }
    return true;
}

static bool states_unit(const char *text, SignalKind kind)
{
    Unit unit;
    return unit_parse(text, kind, &unit) && unit.stated;
}

/* Values in kg or in money for each kWh would pass for a grid that is all but clean, or free. */
static bool check_scale(const Source *source, const GArray *samples, GError **error)
{
    bool has_fraction = false;
    for (guint i = 0; i < samples->len; i++) {
        double size = fabs(g_array_index(samples, Sample, i).point.value / source->factor);
        if (size >= LEAST_USUAL_PEAK) {
            return true;
        }
        has_fraction |= size > 0 && size < 1;
    }
    SignalKind kind = source->settings->kind;
    g_autofree char *text = unit_text(source, 0);
    return !has_fraction || source->settings->unit || states_unit(text, kind) ||
           states_unit(csv_table_title(source->table), kind) ||
           csv_table_fail(source->table, CSV_HEADER_ROW, error,
                          "\"%.80s\" has no unit, and its values are so small that they may be %s; "
                          "set unit, such as %s",
                          text, kind == SIGNAL_CARBON ? "in kg/kWh" : "per kWh",
                          unit_examples[kind]);
}

/* Of two rows with a time that clocks showed twice, the first is the earlier, unless the file
 * runs from new to old. */
static void place_starts(const CsvTable *table, const TimeColumns *columns, const Stamp *stamps,
                         GArray *samples)
{
    int count = (int)samples->len;
    int trend = 0;
    for (int row = 1; row < count; row++) {
        trend += CLAMP(stamps[row].time - stamps[row - 1].time, -1, 1);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int i = 0; i < count; i++) {
        int row = trend < 0 ? count - 1 - i : i;
        const Stamp *stamp = &stamps[row];
        bool repeated =
            stamp->again != stamp->time && !g_hash_table_add(seen, (Time *)&stamp->time);
        Sample *sample = &g_array_index(samples, Sample, row);
        sample->line = csv_table_line(table, row);
        sample->point.start = repeated ? stamp->again : stamp->time;
        /* An interval can end at the moment when clocks jump. */
        if (stamp->skipped && !(columns->timing == SAMPLES_ENDS && stamp->begins_jump)) {
            sample->skipped = csv_table_cell(table, row, columns->time);
        }
    }
}

static bool read_starts(const CsvTable *table, const TimeColumns *columns,
                        const StampSettings *settings, GArray *samples, GError **error)
{
    g_auto(StampColumn) column = stamp_column_open(table, columns->time, settings);
    stamp_column_join_clock(&column, columns->clock);
    g_autofree Stamp *stamps = g_new(Stamp, samples->len);
    for (int row = 0; row < (int)samples->len; row++) {
        if (!stamp_column_read(&column, row, &stamps[row], error)) {
            return false;
        }
    }
    place_starts(table, columns, stamps, samples);
    return true;
}

static bool read_ends(const CsvTable *table, const TimeColumns *columns,
                      const StampSettings *settings, GArray *samples, GError **error)
{
    g_auto(StampColumn) column = stamp_column_open(table, columns->end, settings);
    for (int row = 0; row < (int)samples->len; row++) {
        Sample *sample = &g_array_index(samples, Sample, row);
        Stamp end;
        if (!stamp_column_read(&column, row, &end, error)) {
            return false;
        }
        sample->point.end = end.time > sample->point.start ? end.time : end.again;
        if (sample->point.end <= sample->point.start && !sample->skipped) {
            return csv_table_fail(table, row, error, "the end is not after the start");
        }
    }
    return true;
}

GArray *table_read_times(const CsvTable *table, const StampSettings *stamps, StampEdge edge,
                         TimeColumns *columns, GError **error)
{
    if (csv_table_rows(table) == 0) {
        csv_table_fail(table, CSV_HEADER_ROW, error, "no rows follow the header");
        return NULL;
    }
    g_autoptr(GArray) samples = g_array_new(FALSE, TRUE, sizeof(Sample));
    g_array_set_size(samples, csv_table_rows(table));
    bool read =
        time_columns_find(table, edge, columns, error) &&
        read_starts(table, columns, stamps, samples, error) &&
        (columns->end == CSV_NO_COLUMN || read_ends(table, columns, stamps, samples, error));
    return read ? g_steal_pointer(&samples) : NULL;
}

GArray *signal_csv_samples(CsvTable *table, const SignalSettings *settings, const char *currency,
                           SignalColumns *columns, GError **error)
{
    Source source = {.table = table, .settings = settings};
    g_autoptr(GArray) samples =
        table_read_times(table, &settings->stamps, settings->stamp, &source.columns.times, error);
    if (!samples || !signal_columns_find(table, settings, &source.columns, error) ||
        !read_values(&source, currency, samples, error) || !check_scale(&source, samples, error)) {
        return NULL;
    }
    *columns = source.columns;
    return g_steal_pointer(&samples);
}

Series *signal_csv_parse(char *text, const SignalSettings *settings, const char *currency,
                         Provenance *provenance, GError **error)
{
    g_autoptr(CsvTable) table = csv_table_parse(text, settings->file, NULL, error);
    SignalColumns columns;
    g_autoptr(GArray) samples =
        table ? signal_csv_samples(table, settings, currency, &columns, error) : NULL;
    if (!samples) {
        return NULL;
    }
    if (settings->kind == SIGNAL_CARBON) {
        signal_columns_describe(table, &columns, provenance);
    }
    return samples_to_series(samples, columns.times.timing, settings->file, error);
}
