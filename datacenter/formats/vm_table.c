/* A table of VMs: their fields and rules as columns, with `host`. */
#include "datacenter/formats/vm_read.h"

typedef struct {
    const Field *field;
    size_t base; /* where in a Vm the struct that the field describes begins */
    int index;
} Column;

typedef struct {
    CsvTable *table;
    const Fleet *fleet;
    const Network *network;
    GArray *columns; /* Column */
    int host_column;
    bool in_trace_units;
    GHashTable *names; /* to the row of each */
} Sheet;

/* The list of VMs that comes with OpenDC's form of the Bitbrains trace, in MHz and KiB. */
static const Field trace_fields[] = {
    {"id", offsetof(Vm, name), FIELD_TEXT, .required = true, .min = 1, .max = 255},
    {"cpu_capacity_mhz", offsetof(Vm, cpu_ghz), FIELD_NUMBER, .required = true, .max = 1e9},
    {"mem_capacity_kb", offsetof(Vm, memory_gib), FIELD_NUMBER, .required = true, .max = 1e12},
    {0},
};

/* Returns the name of a required column that is missing, or NULL. */
static const char *bind_fields(Sheet *sheet, const Field *fields, size_t base, GString *known)
{
    const char *missing = NULL;
    for (const Field *field = fields; field->name; field++) {
        Column column = {field, base, csv_table_find(sheet->table, field->name)};
        g_string_append_printf(known, "%s, ", field->name);
        if (column.index != CSV_NO_COLUMN) {
            g_array_append_val(sheet->columns, column);
        } else if (field->required && !missing) {
            missing = field->name;
        }
    }
    return missing;
}

static bool is_known(const Sheet *sheet, int index)
{
    for (guint i = 0; i < sheet->columns->len; i++) {
        if (g_array_index(sheet->columns, Column, i).index == index) {
            return true;
        }
    }
    /* A column without a name is an index that a data frame has added. */
    return index == sheet->host_column || !*csv_table_cell(sheet->table, CSV_HEADER_ROW, index);
}

static bool read_header(Sheet *sheet, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    const char *missing =
        bind_fields(sheet, sheet->in_trace_units ? trace_fields : vm_fields, 0, known);
    bind_fields(sheet, vm_rules_fields, offsetof(Vm, rules), known);
    for (int index = 0; !sheet->in_trace_units && index < csv_table_columns(sheet->table);
         index++) {
        if (!is_known(sheet, index)) {
            return csv_table_fail(sheet->table, CSV_HEADER_ROW, error,
                                  "unknown column \"%.80s\"; the columns are %shost",
                                  csv_table_cell(sheet->table, CSV_HEADER_ROW, index), known->str);
        }
    }
    return !missing || csv_table_fail(sheet->table, CSV_HEADER_ROW, error,
                                      "the column %s is required", missing);
}

static bool read_cell(const Sheet *sheet, int row, const Column *column, Vm *vm, GError **error)
{
    const Field *field = column->field;
    const char *cell = csv_table_cell(sheet->table, row, column->index);
    bool is_text = field->kind == FIELD_TEXT || field->kind == FIELD_TEXTS;
    if (is_text ? !*cell : csv_cell_is_missing(cell)) {
        return !field->required ||
               csv_table_fail(sheet->table, row, error, "%s: is required", field->name);
    }
    return csv_table_decode(sheet->table, row, column->index, field,
                            G_STRUCT_MEMBER_P(vm, column->base), error);
}

static bool read_host(const Sheet *sheet, int row, int *host, GError **error)
{
    const char *name = sheet->host_column == CSV_NO_COLUMN
                           ? ""
                           : csv_table_cell(sheet->table, row, sheet->host_column);
    *host = fleet_find_host(sheet->fleet, name);
    return *host != NO_INDEX || csv_cell_is_missing(name) ||
           csv_table_fail(sheet->table, row, error, "host: \"%.80s\" is not a host of the fleet",
                          name);
}

static bool read_vm(const Sheet *sheet, int row, WorkloadVm *entry, GError **error)
{
    Vm *vm = entry->vm;
    for (guint i = 0; i < sheet->columns->len; i++) {
        if (!read_cell(sheet, row, &g_array_index(sheet->columns, Column, i), vm, error)) {
            return false;
        }
    }
    if (sheet->in_trace_units) {
        vm->cpu_ghz /= MHZ_PER_GHZ;
        vm->memory_gib /= KIB_PER_GIB;
    }
    void *other_row;
    if (g_hash_table_lookup_extended(sheet->names, vm->name, NULL, &other_row)) {
        return csv_table_fail(sheet->table, row, error, "name: the VM on line %zu is also \"%s\"",
                              csv_table_line(sheet->table, GPOINTER_TO_INT(other_row)), vm->name);
    }
    g_hash_table_insert(sheet->names, vm->name, GINT_TO_POINTER(row));
    g_autoptr(GError) cause = NULL;
    if (!vm_rules_check(&vm->rules, sheet->fleet, sheet->network, &cause)) {
        return csv_table_fail(sheet->table, row, error, "%s", cause->message);
    }
    return read_host(sheet, row, &entry->host, error);
}

bool vm_table_read(CsvTable *table, const Fleet *fleet, const Network *network,
                   VmWorkload *workload, GError **error)
{
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(Column));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Sheet sheet = {
        .table = table,
        .fleet = fleet,
        .network = network,
        .columns = columns,
        .host_column = csv_table_find(table, "host"),
        .in_trace_units = csv_table_find(table, "cpu_capacity_mhz") != CSV_NO_COLUMN,
        .names = names,
    };
    if (!read_header(&sheet, error)) {
        return false;
    }
    for (int row = 0; row < csv_table_rows(table); row++) {
        if (!read_vm(&sheet, row, vm_workload_add(workload), error)) {
            return false;
        }
    }
    return csv_table_rows(table) > 0 || csv_table_fail(table, CSV_HEADER_ROW, error, "lists no VM");
}
