/* A table of VMs: their fields and rules as columns, with `host`. */
#include "datacenter/formats/vm_read.h"

#include <math.h>

#include "datacenter/formats/field_sheet.h"

#define TOTAL_TOLERANCE 0.01

typedef struct {
    FieldSheet *fields;
    const Fleet *fleet;
    const Network *network;
    bool in_trace_units;
} Sheet;

/* It is no member of a Vm, and is read by itself. */
static const Field host_fields[] = {
    {"host", .kind = FIELD_TEXT},
    {0},
};

/* The list of VMs that comes with OpenDC's form of the Bitbrains trace, in MHz and KiB. */
static const Field trace_fields[] = {
    {"id", offsetof(Vm, name), FIELD_TEXT, .required = true, .min = 1, .max = 255},
    {"cpu_capacity_mhz", offsetof(Vm, cpu_ghz), FIELD_NUMBER, .required = true, .max = 1e9},
    {"mem_capacity_kb", offsetof(Vm, memory_gib), FIELD_NUMBER, .required = true, .max = 1e12},
    {0},
};

static bool read_header(const Sheet *sheet, GError **error)
{
    field_sheet_bind(sheet->fields, sheet->in_trace_units ? trace_fields : vm_fields, 0, NULL);
    field_sheet_bind(sheet->fields, vm_rules_fields, offsetof(Vm, rules), NULL);
    field_sheet_bind(sheet->fields, host_fields, 0, NULL);
    return (sheet->in_trace_units || field_sheet_check_known(sheet->fields, error)) &&
           field_sheet_check_required(sheet->fields, error);
}

static bool read_cell(const Sheet *sheet, int row, const FieldColumn *column, WorkloadVm *entry,
                      GError **error)
{
    CsvTable *table = sheet->fields->table;
    bool valid;
    const char *cell = field_sheet_cell(sheet->fields, row, column, &valid, error);
    if (!cell) {
        return valid;
    }
    if (column->field != host_fields) {
        return csv_table_decode(table, row, column->index, column->field,
                                G_STRUCT_MEMBER_P(entry->vm, column->base), error);
    }
    entry->host = fleet_find_host(sheet->fleet, cell);
    return entry->host != NO_INDEX || csv_cell_is_missing(cell) ||
           csv_table_fail(table, row, error, "host: \"%.80s\" is not a host of the fleet", cell);
}

static bool read_vm(const Sheet *sheet, int row, WorkloadVm *entry, GError **error)
{
    const GArray *columns = sheet->fields->columns;
    for (guint i = 0; i < columns->len; i++) {
        if (!read_cell(sheet, row, &g_array_index(columns, FieldColumn, i), entry, error)) {
            return false;
        }
    }
    Vm *vm = entry->vm;
    if (sheet->in_trace_units) {
        vm->cpu_ghz /= MHZ_PER_GHZ;
        vm->memory_gib /= KIB_PER_GIB;
    }
    g_autoptr(GError) cause = NULL;
    return field_sheet_claim_name(sheet->fields, row, vm->name, "VM", error) &&
           (vm_rules_check(&vm->rules, sheet->fleet, sheet->network, &cause) ||
            csv_table_fail(sheet->fields->table, row, error, "%s", cause->message));
}

/* A spreadsheet's row of sums would pass for one more VM, as large as all the others. */
static bool check_no_total(const CsvTable *table, const VmWorkload *workload, GError **error)
{
    int last = (int)workload->vms->len - 1;
    const Vm *vm = vm_workload_at(workload, last)->vm;
    double others_ghz = 0;
    for (int other = 0; other < last; other++) {
        others_ghz += vm_workload_at(workload, other)->vm->cpu_ghz;
    }
    bool is_total = fabs(vm->cpu_ghz - others_ghz) < TOTAL_TOLERANCE * others_ghz &&
                    g_regex_match_simple("\\b(totals?|sum)\\b", vm->name, G_REGEX_CASELESS, 0);
    return !is_total ||
           csv_table_fail(table, last, error,
                          "\"%s\" is the sum of the rows above and no VM; delete the row",
                          vm->name);
}

bool vm_table_read(CsvTable *table, const Fleet *fleet, const Network *network,
                   VmWorkload *workload, GError **error)
{
    g_auto(FieldSheet) fields = field_sheet_new(table);
    Sheet sheet = {&fields, fleet, network,
                   .in_trace_units = csv_table_find(table, "cpu_capacity_mhz") != CSV_NO_COLUMN};
    if (!read_header(&sheet, error)) {
        return false;
    }
    for (int row = 0; row < csv_table_rows(table); row++) {
        if (!read_vm(&sheet, row, vm_workload_add(workload), error)) {
            return false;
        }
    }
    return csv_table_rows(table) > 0 ? check_no_total(table, workload, error)
                                     : csv_table_fail(table, CSV_HEADER_ROW, error, "lists no VM");
}
