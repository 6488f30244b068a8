#include "datacenter/formats/field_sheet.h"

#include "models/spelling.h"

#define NOTES_COLUMN "^(#.*|(note|comment|remark|description)s?)$"

FieldSheet field_sheet_new(CsvTable *table)
{
    return (FieldSheet){
        .table = table,
        .columns = g_array_new(FALSE, FALSE, sizeof(FieldColumn)),
        .known = g_ptr_array_new_null_terminated(0, NULL, TRUE),
        .names = g_hash_table_new(g_str_hash, g_str_equal),
    };
}

void field_sheet_clear(FieldSheet *sheet)
{
    g_array_unref(sheet->columns);
    g_ptr_array_unref(sheet->known);
    g_hash_table_unref(sheet->names);
}

void field_sheet_bind(FieldSheet *sheet, const Field *fields, size_t base, const char *optional)
{
    for (const Field *field = fields; field->name; field++) {
        FieldColumn column = {field, base, csv_table_find(sheet->table, field->name),
                              field->required && g_strcmp0(field->name, optional) != 0};
        g_ptr_array_add(sheet->known, (char *)field->name);
        if (column.index != CSV_NO_COLUMN) {
            g_array_append_val(sheet->columns, column);
        } else if (column.required && !sheet->missing) {
            sheet->missing = field->name;
        }
    }
}

static bool is_bound(const FieldSheet *sheet, int index)
{
    for (guint i = 0; i < sheet->columns->len; i++) {
        if (g_array_index(sheet->columns, FieldColumn, i).index == index) {
            return true;
        }
    }
    return false;
}

static bool refuse_column(const FieldSheet *sheet, const char *name, GError **error)
{
    Spelling spelling = {.typed = name};
    for (guint i = 0; i < sheet->known->len; i++) {
        spelling_offer(&spelling, sheet->known->pdata[i]);
    }
    g_autofree char *hint = spelling_hint(&spelling, "");
    g_autofree char *known = g_strjoinv(", ", (char **)sheet->known->pdata);
    return csv_table_fail(sheet->table, CSV_HEADER_ROW, error,
                          "unknown column \"%.80s\"; the columns are %s, and any whose name "
                          "begins with # is ignored%s",
                          name, known, hint);
}

bool field_sheet_check_known(const FieldSheet *sheet, GError **error)
{
    for (int index = 0; index < csv_table_columns(sheet->table); index++) {
        const char *name = csv_table_cell(sheet->table, CSV_HEADER_ROW, index);
        /* A column without a name is an index that a data frame has added. */
        if (*name && !is_bound(sheet, index) &&
            !g_regex_match_simple(NOTES_COLUMN, name, G_REGEX_CASELESS, 0)) {
            return refuse_column(sheet, name, error);
        }
    }
    return true;
}

bool field_sheet_check_required(const FieldSheet *sheet, GError **error)
{
    return !sheet->missing || csv_table_fail(sheet->table, CSV_HEADER_ROW, error,
                                             "the column %s is required", sheet->missing);
}

const char *field_sheet_cell(const FieldSheet *sheet, int row, const FieldColumn *column,
                             bool *valid, GError **error)
{
    const char *cell = csv_table_cell(sheet->table, row, column->index);
    FieldKind kind = column->field->kind;
    bool is_text = kind == FIELD_TEXT || kind == FIELD_NAME || kind == FIELD_TEXTS;
    bool is_empty = is_text ? !*cell : csv_cell_is_missing(cell);
    *valid = !is_empty || !column->required ||
             csv_table_fail(sheet->table, row, error, "%s: is required", column->field->name);
    return is_empty ? NULL : cell;
}

bool field_sheet_claim_name(const FieldSheet *sheet, int row, char *name, const char *noun,
                            GError **error)
{
    void *other_row;
    if (g_hash_table_lookup_extended(sheet->names, name, NULL, &other_row)) {
        return csv_table_fail(sheet->table, row, error, "name: the %s on line %zu is also \"%s\"",
                              noun, csv_table_line(sheet->table, GPOINTER_TO_INT(other_row)), name);
    }
    g_hash_table_insert(sheet->names, name, GINT_TO_POINTER(row));
    return true;
}
