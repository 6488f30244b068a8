#include "datacenter/formats/specpower.h"

#include <stdlib.h>
#include <string.h>

#include "datacenter/formats/csv.h"
#include "datacenter/formats/file.h"

#define LOAD_STEP_PERCENT 10
#define FULL_PERCENT 100
#define MHZ_PER_GHZ 1000
#define LEAST_MHZ 100
#define LISTED_LIMIT 8

/* The names of the columns, without their spaces. */
typedef struct {
    const char *system;
    const char *processor;
    const char *cores;
    const char *memory_gib;
    const char *frequency_mhz;
    const char *method;
    const char *idle;
    const char *before_load;
    const char *after_load;
} Layout;

/* SPEC's own export, and the fields of its reports as collections of them name these. */
static const Layout layouts[] = {
    {"System", "Processor", "#Cores", "Memory(GB)", "ProcessorMHz", "TestMethod",
     "Averagewatts@activeidle", "Averagewatts@", "%oftargetload"},
    {"HW_Model", "HW_CPUName", "HW_CPUsEnabled", "HW_MemAmountGB", "HW_CPUFreq", "Test_Method",
     "ActiveIdle", "", "_AvgPower"},
};

typedef struct {
    CsvTable *table;
    const Layout *layout;
    int row;
} Result;

static bool same_but_for_spaces(const char *first, const char *second)
{
    for (;; first++, second++) {
        first += strspn(first, " \t_");
        second += strspn(second, " \t_");
        if (g_ascii_tolower(*first) != g_ascii_tolower(*second) || !*first) {
            return !*first && !*second;
        }
    }
}

static int find_column(const CsvTable *table, const char *name)
{
    for (int column = 0; column < csv_table_columns(table); column++) {
        if (same_but_for_spaces(csv_table_cell(table, CSV_HEADER_ROW, column), name)) {
            return column;
        }
    }
    return CSV_NO_COLUMN;
}

static const char *text_of(const Result *result, const char *name)
{
    int column = find_column(result->table, name);
    return column == CSV_NO_COLUMN ? "" : csv_table_cell(result->table, result->row, column);
}

static bool number_of(const Result *result, const char *name, double *number, GError **error)
{
    int column = find_column(result->table, name);
    if (column == CSV_NO_COLUMN) {
        return csv_table_fail(result->table, CSV_HEADER_ROW, error, "the column %s is required",
                              name);
    }
    /* Such as "12 cores, 2 chips, 6 cores/chip". */
    char *rest;
    *number = (double)strtol(csv_table_cell(result->table, result->row, column), &rest, 10);
    if (!g_str_has_prefix(rest, " core") &&
        !csv_table_number(result->table, result->row, column, number, error)) {
        return false;
    }
    return *number > 0 || csv_table_fail(result->table, result->row, error, "%s: must be above 0",
                                         csv_table_cell(result->table, CSV_HEADER_ROW, column));
}

static bool find_row(Result *result, const char *system, GError **error)
{
    const char *mark = g_strrstr(system, " #");
    guint64 wanted = 0;
    bool numbered = mark && g_ascii_string_to_unsigned(mark + 2, 10, 1, G_MAXINT, &wanted, NULL);
    g_autofree char *name = g_strndup(system, numbered ? (size_t)(mark - system) : strlen(system));
    g_autoptr(GString) choices = g_string_new(NULL);
    int column = find_column(result->table, result->layout->system);
    guint matches = 0;
    for (Result other = *result; other.row < csv_table_rows(result->table); other.row++) {
        if (!same_but_for_spaces(csv_table_cell(result->table, other.row, column), name)) {
            continue;
        }
        *result = other;
        if (++matches == wanted) {
            return true;
        }
        if (matches <= LISTED_LIMIT) {
            g_string_append_printf(choices, "; \"%s #%u\" is line %zu, with %.60s", name, matches,
                                   csv_table_line(result->table, other.row),
                                   text_of(&other, result->layout->processor));
        }
    }
    return (matches == 1 && !numbered) ||
           fail(error, ERROR_INPUT, "%s has %u results for \"%s\"%s", csv_table_path(result->table),
                matches, name, choices->str);
}

static json_t *model_of(const Result *result, GError **error)
{
    const Layout *layout = result->layout;
    if (g_ascii_strncasecmp(text_of(result, layout->method), "multi", strlen("multi")) == 0) {
        csv_table_fail(result->table, result->row, error,
                       "this result is for several servers together");
        return NULL;
    }
    json_auto_t *curve = json_array();
    double highest_w = 0;
    for (int percent = 0; percent <= FULL_PERCENT; percent += LOAD_STEP_PERCENT) {
        g_autofree char *name =
            g_strdup_printf("%s%d%s", layout->before_load, percent, layout->after_load);
        double power_w = 0;
        if (!number_of(result, percent == 0 ? layout->idle : name, &power_w, error)) {
            return NULL;
        }
        highest_w = MAX(highest_w, power_w); /* a curve may not fall, and a measurement can */
        json_array_append_new(curve, number_to_json(highest_w));
    }
    double cores = 0;
    double memory_gib = 0;
    double frequency_mhz = 0;
    if (!number_of(result, layout->cores, &cores, error) ||
        !number_of(result, layout->memory_gib, &memory_gib, error) ||
        !number_of(result, layout->frequency_mhz, &frequency_mhz, error)) {
        return NULL;
    }
    if (frequency_mhz < LEAST_MHZ) {
        csv_table_fail(result->table, result->row, error,
                       "%s: must be in MHz, with no thousands separator, not %g",
                       layout->frequency_mhz, frequency_mhz);
        return NULL;
    }
    return json_pack("{s:o, s:o, s:[o], s:O}", "cores", number_to_json(cores), "memory_gib",
                     number_to_json(memory_gib), "frequencies_ghz",
                     number_to_json(frequency_mhz / MHZ_PER_GHZ), "power_w", curve);
}

json_t *specpower_read_model(const char *path, const char *system, GError **error)
{
    for (const Layout *layout = layouts; layout < layouts + G_N_ELEMENTS(layouts); layout++) {
        g_clear_error(error);
        g_autoptr(CsvTable) table = csv_table_read(path, layout->system, error);
        if (table && find_column(table, layout->system) != CSV_NO_COLUMN) {
            Result result = {table, layout, 0};
            return find_row(&result, system, error) ? model_of(&result, error) : NULL;
        }
    }
    if (error && !*error) {
        fail(error, ERROR_INPUT, "%s has no column System or HW_Model, as SPECpower results do",
             path);
    }
    return NULL;
}

typedef struct {
    char *file;
    char *system;
} Reference;

static const Field reference_fields[] = {
    {FIELD(Reference, file, FIELD_TEXT), .required = true, .min = 1},
    {FIELD(Reference, system, FIELD_TEXT), .required = true, .min = 1},
    {0},
};

bool specpower_expand(json_t *model, const char *path, const char *referrer, GError **error)
{
    const json_t *json = json_object_get(model, "specpower");
    if (!json) {
        return true;
    }
    Reference reference = {0};
    g_autofree char *own_path = g_strconcat(path, ".specpower", NULL);
    json_auto_t *found = NULL;
    if (codec_decode(reference_fields, json, own_path, &reference, error)) {
        g_autofree char *file = file_resolve(referrer, reference.file);
        found = specpower_read_model(file, reference.system, error);
    }
    codec_clear(reference_fields, &reference);
    if (found) {
        json_object_del(model, "specpower");
        json_object_update_missing(model, found);
    }
    return found != NULL;
}
