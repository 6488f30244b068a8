#include "datacenter/formats/signal_csv.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/samples.h"
#include "datacenter/formats/signal_columns.h"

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

/* Takes the unit that `text` states, if any, and keeps the currency unless it names one. */
static bool overrule_unit(const char *text, SignalKind kind, Unit *unit)
{
    Unit given;
    if (!unit_parse(text, kind, &given) || !given.stated) {
        return false;
    }
    given.currencies = given.currencies ? given.currencies : unit->currencies;
    *unit = given;
    return true;
}

static bool find_factor(Source *source, int row, const char *currency, GError **error)
{
    const SignalSettings *settings = source->settings;
    g_autofree char *text = unit_text(source, row);
    int blamed_row = row == 0 ? CSV_HEADER_ROW : row;
    Unit unit;
    bool known = unit_parse(text, settings->kind, &unit);
    if (settings->unit) {
        known = overrule_unit(settings->unit, settings->kind, &unit);
    } else if (known && !unit.stated) {
        overrule_unit(csv_table_title(source->table), settings->kind, &unit);
    }
    if (!known) {
        return csv_table_fail(source->table, blamed_row, error,
                              "\"%.80s\" has no known unit of %s; set unit, such as %s", text,
                              signal_kind_names[settings->kind], unit_examples[settings->kind]);
    }
    bool converts = !isnan(settings->exchange_rate);
    if (currency && !converts && !unit_allows_currency(&unit, currency)) {
        return csv_table_fail(source->table, blamed_row, error,
                              "the prices are in %s and the fleet counts in %s; set exchange_rate "
                              "to what one unit of theirs is worth",
                              unit.currencies, currency);
    }
    source->factor = unit.factor * (converts ? settings->exchange_rate : 1);
    return true;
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
    double least = source->settings->kind == SIGNAL_CARBON ? 0 : -SIGNAL_LIMIT;
    return (point->value >= least && point->value <= SIGNAL_LIMIT) ||
           csv_table_fail(table, row, error,
                          "%s is out of range for %s; leave the cell empty if it is unknown", cell,
                          signal_kind_names[source->settings->kind]);
}

static bool read_values(Source *source, const char *currency, GArray *samples, GError **error)
{
    for (int row = 0; row < csv_table_rows(source->table); row++) {
        Sample *sample = &g_array_index(samples, Sample, row);
        sample->line = csv_table_line(source->table, row);
        bool new_unit = row == 0 || differs_from_above(source->table, row, source->columns.unit) ||
                        differs_from_above(source->table, row, source->columns.currency);
        if ((new_unit && !find_factor(source, row, currency, error)) ||
            !read_value(source, row, &sample->point, error)) {
            return false;
        }
    }
    return true;
}

/* Of two rows with a time that clocks showed twice, the first is the earlier, unless the file
 * runs from new to old. */
static void place_starts(const Source *source, const Stamp *stamps, GArray *samples)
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
        sample->point.start = repeated ? stamp->again : stamp->time;
        /* An interval can end at the moment when clocks jump. */
        if (stamp->skipped && !(source->columns.stamps_end && stamp->begins_jump)) {
            sample->skipped = csv_table_cell(source->table, row, source->columns.time);
        }
    }
}

static bool read_starts(const Source *source, GArray *samples, GError **error)
{
    g_auto(StampColumn) column =
        stamp_column_open(source->table, source->columns.time, &source->settings->stamps);
    stamp_column_join_clock(&column, source->columns.clock);
    g_autofree Stamp *stamps = g_new(Stamp, samples->len);
    for (int row = 0; row < (int)samples->len; row++) {
        if (!stamp_column_read(&column, row, &stamps[row], error)) {
            return false;
        }
    }
    place_starts(source, stamps, samples);
    return true;
}

static bool read_ends(const Source *source, GArray *samples, GError **error)
{
    g_auto(StampColumn) column =
        stamp_column_open(source->table, source->columns.end, &source->settings->stamps);
    for (int row = 0; row < (int)samples->len; row++) {
        Sample *sample = &g_array_index(samples, Sample, row);
        Stamp end;
        if (!stamp_column_read(&column, row, &end, error)) {
            return false;
        }
        sample->point.end = end.time > sample->point.start ? end.time : end.again;
        if (sample->point.end <= sample->point.start && !sample->skipped) {
            return csv_table_fail(source->table, row, error, "the end is not after the start");
        }
    }
    return true;
}

Series *signal_csv_read(const SignalSettings *settings, const char *currency, GError **error)
{
    g_autoptr(CsvTable) table = csv_table_read(settings->file, NULL, error);
    if (!table) {
        return NULL;
    }
    if (csv_table_rows(table) == 0) {
        csv_table_fail(table, CSV_HEADER_ROW, error, "no rows follow the header");
        return NULL;
    }
    g_autoptr(GArray) samples = g_array_new(FALSE, TRUE, sizeof(Sample));
    g_array_set_size(samples, csv_table_rows(table));
    Source source = {.table = table, .settings = settings};
    if (!signal_columns_find(table, settings, &source.columns, error) ||
        !read_starts(&source, samples, error) || !read_values(&source, currency, samples, error)) {
        return NULL;
    }
    if (source.columns.end != CSV_NO_COLUMN) {
        return read_ends(&source, samples, error)
                   ? samples_to_series(samples, SAMPLES_SPANS, settings->file, error)
                   : NULL;
    }
    return samples_to_series(samples, source.columns.stamps_end ? SAMPLES_ENDS : SAMPLES_STARTS,
                             settings->file, error);
}
