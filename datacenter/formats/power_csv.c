#include "datacenter/formats/power_csv.h"

#include <math.h>

#include "datacenter/formats/csv.h"

#define PERCENT 100

typedef struct {
    Field field;
    int index;
} Column;

static const Field other_spellings[] = {
    {"utilization", offsetof(PowerSample, utilisation), FIELD_NUMBER, .max = 1},
    {"utilisation_percent", offsetof(PowerSample, utilisation), FIELD_NUMBER, .max = PERCENT},
    {"utilization_percent", offsetof(PowerSample, utilisation), FIELD_NUMBER, .max = PERCENT},
    {0},
};

static const Column *column_for(const GArray *columns, size_t offset)
{
    for (guint i = 0; i < columns->len; i++) {
        if (g_array_index(columns, Column, i).field.offset == offset) {
            return &g_array_index(columns, Column, i);
        }
    }
    return NULL;
}

static void bind_fields(const CsvTable *table, const Field *fields, GArray *columns)
{
    for (const Field *field = fields; field->name; field++) {
        Column column = {*field, csv_table_find(table, field->name)};
        if (column.index != CSV_NO_COLUMN && !column_for(columns, field->offset)) {
            g_array_append_val(columns, column);
        }
    }
}

static void warn_of_unused(const CsvTable *table, const GArray *columns)
{
    for (int index = 0; index < csv_table_columns(table); index++) {
        const char *name = csv_table_cell(table, CSV_HEADER_ROW, index);
        bool used = !*name;
        for (guint i = 0; i < columns->len; i++) {
            used |= g_array_index(columns, Column, i).index == index;
        }
        if (!used) {
            g_warning("%s: the column \"%.80s\" is not used", csv_table_path(table), name);
        }
    }
}

static bool read_row(CsvTable *table, int row, const GArray *columns, PowerSample *sample,
                     GError **error)
{
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = &g_array_index(columns, Column, i);
        if (csv_cell_is_missing(csv_table_cell(table, row, column->index))) {
            continue;
        }
        bool is_load = column->field.offset == offsetof(PowerSample, utilisation);
        if (!csv_table_decode(table, row, column->index, &column->field, sample, error)) {
            if (is_load && sample->utilisation > 1 && column->field.max == 1 && error) {
                g_autoptr(GError) cause = g_steal_pointer(error);
                fail(error, ERROR_INPUT, "%s; name a column of percentages utilisation_percent",
                     cause->message);
            }
            return false;
        }
        sample->utilisation /= is_load ? column->field.max : 1;
    }
    return true;
}

GArray *power_csv_read(const char *path, GError **error)
{
    g_autoptr(CsvTable) table = csv_table_read(path, "power_w", error);
    if (!table) {
        return NULL;
    }
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(Column));
    bind_fields(table, power_sample_list.fields, columns);
    bind_fields(table, other_spellings, columns);
    for (const Field *field = power_sample_list.fields; field->name; field++) {
        if (field->required && !column_for(columns, field->offset)) {
            csv_table_fail(table, CSV_HEADER_ROW, error, "the column %s is required", field->name);
            return NULL;
        }
    }
    warn_of_unused(table, columns);
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(PowerSample));
    for (int row = 0; row < csv_table_rows(table); row++) {
        PowerSample sample = power_sample_unknown;
        if (!read_row(table, row, columns, &sample, error)) {
            return NULL;
        }
        if (sample.power_w > 0 && !isnan(sample.utilisation)) {
            g_array_append_val(samples, sample);
        }
    }
    if (samples->len < (guint)csv_table_rows(table)) {
        g_warning("%s: %u rows without utilisation or watts are left out", path,
                  csv_table_rows(table) - samples->len);
    }
    return g_steal_pointer(&samples);
}
