/* The published traces of PlanetLab and Bitbrains, brought to one grid of five minutes. */
#include "datacenter/formats/vm_read.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/number.h"

#define SAMPLE_LIMIT 250000000
#define STAMP_LIMIT_S 4e9
#define MS_PER_S 1e3
#define HEAD_BYTES 4096
#define UNDATED_START "2011-03-03T00:00:00Z"
#define ORIGINAL_STAMP "Timestamp [ms]"
#define CONVERTED_STAMP "end_unix_s"

/* One VM's use. Outside it the VM is taken to be off. */
typedef struct {
    int64_t first_slot;
    GArray *readings; /* float, in GHz or percent */
    bool in_percent;
    double cpu_ghz;
    double memory_gib;
} Trace;

typedef struct {
    const char *path;
    GPtrArray *names; /* in order */
    GHashTable *by_name;
    int64_t sample_count;
} Traces;

static void trace_free(void *trace)
{
    g_array_unref(((Trace *)trace)->readings);
    g_free(trace);
}

static Traces traces_new(const char *path)
{
    return (Traces){path, g_ptr_array_new_with_free_func(g_free),
                    g_hash_table_new_full(g_str_hash, g_str_equal, NULL, trace_free), 0};
}

static void traces_clear(Traces *traces)
{
    g_hash_table_unref(traces->by_name);
    g_ptr_array_unref(traces->names);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Traces, traces_clear)

static Trace *trace_of(Traces *traces, const char *name)
{
    Trace *trace = g_hash_table_lookup(traces->by_name, name);
    if (!trace) {
        char *key = g_strdup(name);
        trace = g_new0(Trace, 1);
        trace->readings = g_array_new(FALSE, FALSE, sizeof(float));
        g_ptr_array_add(traces->names, key);
        g_hash_table_insert(traces->by_name, key, trace);
    }
    return trace;
}

/* A reading ends at its stamp, and covers any gap since the one before. Returns what is wrong with
 * it, or NULL. */
static const char *add_reading(Traces *traces, Trace *trace, double end_s, double duration_s,
                               double used_ghz)
{
    if (duration_s < 0 || end_s < duration_s || end_s > STAMP_LIMIT_S || used_ghz < 0) {
        return "the time or the usage is out of range";
    }
    int64_t end_slot = llround(end_s / TRACE_STEP_S);
    if (trace->readings->len == 0) {
        trace->first_slot = MIN(llround((end_s - duration_s) / TRACE_STEP_S), end_slot - 1);
    }
    int64_t missing = end_slot - trace->first_slot - trace->readings->len;
    traces->sample_count += missing;
    if (missing < 0 || traces->sample_count > SAMPLE_LIMIT) {
        return missing < 0 ? "the time goes backwards" : "the traces hold too many samples";
    }
    for (float value = (float)used_ghz; missing > 0; missing--) {
        g_array_append_val(trace->readings, value);
    }
    return NULL;
}

static bool read_numbers(CsvTable *table, int row, const int *columns, double *numbers, int count,
                         GError **error)
{
    for (int i = 0; i < count; i++) {
        /* Programs write these files, with decimal points whatever the separator. */
        const char *cell = csv_table_cell(table, row, columns[i]);
        const char *end = number_scan(cell, &numbers[i]);
        if ((!end || *end) && !csv_table_number(table, row, columns[i], &numbers[i], error)) {
            return false;
        }
    }
    return true;
}

static bool find_columns(const CsvTable *table, const char *const *names, int *columns,
                         GError **error)
{
    for (int i = 0; names[i]; i++) {
        columns[i] = csv_table_find(table, names[i]);
        if (columns[i] == CSV_NO_COLUMN) {
            return csv_table_fail(table, CSV_HEADER_ROW, error, "the column %s is required",
                                  names[i]);
        }
    }
    return csv_table_rows(table) > 0 ||
           csv_table_fail(table, CSV_HEADER_ROW, error, "has no samples");
}

/* A file's name, less the endings of a table. */
static char *vm_name_of(const char *path)
{
    char *name = g_filename_display_basename(path);
    char *ending = strcasestr(name, ".csv");
    if (ending) {
        *ending = '\0';
    }
    return name;
}

/* GWA-T-12: a file for each VM, whose stamps are published in seconds despite their heading. */
static bool read_original(CsvTable *table, Traces *traces, GError **error)
{
    enum {
        STAMP,
        CAPACITY,
        USAGE,
        MEMORY,
        COUNT
    };
    static const char *const names[] = {ORIGINAL_STAMP, "CPU capacity provisioned [MHZ]",
                                        "CPU usage [MHZ]", "Memory capacity provisioned [KB]",
                                        NULL};
    int columns[COUNT] = {0};
    if (!find_columns(table, names, columns, error)) {
        return false;
    }
    g_autofree char *name = vm_name_of(csv_table_path(table));
    Trace *trace = trace_of(traces, name);
    for (int row = 0; row < csv_table_rows(table); row++) {
        double numbers[COUNT];
        if (!read_numbers(table, row, columns, numbers, COUNT, error)) {
            return false;
        }
        trace->cpu_ghz = MAX(trace->cpu_ghz, numbers[CAPACITY] / MHZ_PER_GHZ);
        trace->memory_gib = MAX(trace->memory_gib, numbers[MEMORY] / KIB_PER_GIB);
        double end_s = numbers[STAMP] / (numbers[STAMP] > STAMP_LIMIT_S ? MS_PER_S : 1);
        const char *fault =
            add_reading(traces, trace, end_s, TRACE_STEP_S, numbers[USAGE] / MHZ_PER_GHZ);
        if (fault) {
            return csv_table_fail(table, row, error, "%s", fault);
        }
    }
    return true;
}

/* OpenDC's form: one table for all VMs. */
static bool read_converted(CsvTable *table, Traces *traces, GError **error)
{
    enum {
        STAMP,
        DURATION,
        USAGE,
        ID,
        COUNT
    };
    static const char *const names[] = {CONVERTED_STAMP, "duration_ms", "cpu_usage_mhz", "id",
                                        NULL};
    int columns[COUNT] = {0};
    if (!find_columns(table, names, columns, error)) {
        return false;
    }
    for (int row = 0; row < csv_table_rows(table); row++) {
        double numbers[ID];
        if (!read_numbers(table, row, columns, numbers, ID, error)) {
            return false;
        }
        Trace *trace = trace_of(traces, csv_table_cell(table, row, columns[ID]));
        const char *fault = add_reading(traces, trace, numbers[STAMP], numbers[DURATION] / MS_PER_S,
                                        numbers[USAGE] / MHZ_PER_GHZ);
        if (fault) {
            return csv_table_fail(table, row, error, "%s", fault);
        }
    }
    return true;
}

static bool add_vms(const Traces *traces, VmWorkload *workload, GError **error)
{
    for (guint i = 0; i < traces->names->len; i++) {
        const Trace *trace = g_hash_table_lookup(traces->by_name, traces->names->pdata[i]);
        Vm *vm = vm_workload_add(workload)->vm;
        vm->name = g_strdup(traces->names->pdata[i]);
        vm->cpu_ghz = trace->cpu_ghz;
        vm->memory_gib = trace->memory_gib;
    }
    return traces->names->len > 0 || fail(error, ERROR_INPUT, "%s: holds no trace", traces->path);
}

static void fill_usage(const Trace *trace, int64_t first_slot, VmWorkload *workload, int vm)
{
    double full = trace->in_percent ? 100 : vm_workload_at(workload, vm)->vm->cpu_ghz;
    for (guint i = 0; full > 0 && i < trace->readings->len; i++) {
        size_t sample = trace->first_slot - first_slot + i;
        double percent = 100 * (double)g_array_index(trace->readings, float, i) / full;
        workload->usage_percent[sample * workload->vms->len + vm] = (float)MIN(percent, 100);
    }
}

static bool lay_out(const Traces *traces, VmWorkload *workload, GError **error)
{
    if (workload->vms->len == 0 && !add_vms(traces, workload, error)) {
        return false;
    }
    int vm_count = (int)workload->vms->len;
    g_autofree const Trace **own = g_new(const Trace *, vm_count);
    int64_t first_slot = INT64_MAX;
    int64_t end_slot = 0;
    for (int vm = 0; vm < vm_count; vm++) {
        const char *name = vm_workload_at(workload, vm)->vm->name;
        own[vm] = g_hash_table_lookup(traces->by_name, name);
        if (!own[vm]) {
            return fail(error, ERROR_INPUT, "%s: the VM \"%s\" has no trace", traces->path, name);
        }
        first_slot = MIN(first_slot, own[vm]->first_slot);
        end_slot = MAX(end_slot, own[vm]->first_slot + own[vm]->readings->len);
    }
    if ((end_slot - first_slot) * vm_count > SAMPLE_LIMIT) {
        return fail(error, ERROR_INPUT, "%s: the traces span more than %d samples", traces->path,
                    SAMPLE_LIMIT);
    }
    vm_workload_reserve(workload, (int)(end_slot - first_slot));
    for (int sample = 0; sample <= workload->sample_count; sample++) {
        workload->times[sample] = (first_slot + sample) * TRACE_STEP_S;
    }
    for (int vm = 0; vm < vm_count; vm++) {
        fill_usage(own[vm], first_slot, workload, vm);
    }
    return true;
}

/* Bitbrains puts both a semicolon and a tab between cells; its own key column settles which counts.
 */
CsvTable *vm_trace_open_table(const char *path, const char *key_column, GError **error)
{
    char *text = file_read_text(path, DATA_FILE_LIMIT_MIB, error);
    if (!text) {
        return NULL;
    }
    g_autofree char *head = g_strndup(text, HEAD_BYTES);
    return csv_table_parse(text, path,
                           strcasestr(head, ORIGINAL_STAMP) ? ORIGINAL_STAMP : key_column, error);
}

bool vm_trace_is_bitbrains(const CsvTable *table)
{
    return csv_table_find(table, ORIGINAL_STAMP) != CSV_NO_COLUMN ||
           csv_table_find(table, CONVERTED_STAMP) != CSV_NO_COLUMN;
}

bool vm_trace_read_table(CsvTable *table, VmWorkload *workload, GError **error)
{
    g_auto(Traces) traces = traces_new(csv_table_path(table));
    bool converted = csv_table_find(table, CONVERTED_STAMP) != CSV_NO_COLUMN;
    if (converted && workload->vms->len == 0) {
        return csv_table_fail(table, CSV_HEADER_ROW, error,
                              "needs workload.vms.file, the list of its VMs");
    }
    return (converted ? read_converted : read_original)(table, &traces, error) &&
           lay_out(&traces, workload, error);
}

/* PlanetLab's directories are named for their day, as in 20110303. */
static Time planetlab_start(const char *directory)
{
    g_autofree char *day = g_path_get_basename(directory);
    g_autofree char *text = strlen(day) == sizeof "YYYYMMDD" - 1
                                ? g_strdup_printf("%.4s-%.2s-%.2sT00:00:00Z", day, day + 4, day + 6)
                                : g_strdup(UNDATED_START);
    Time start;
    if (!time_parse(text, NULL, &start, NULL)) {
        time_parse(UNDATED_START, NULL, &start, NULL);
    }
    return start;
}

/* PlanetLab: a file for each VM, with a percentage on each line. */
static bool read_planetlab(const char *path, const VmSettings *settings, Traces *traces,
                           GError **error)
{
    g_autofree char *text = file_read_text(path, DATA_FILE_LIMIT_MIB, error);
    if (!text) {
        return false;
    }
    g_autofree char *name = g_filename_display_basename(path);
    Trace *trace = trace_of(traces, name);
    trace->first_slot = planetlab_start(settings->usage) / TRACE_STEP_S;
    trace->in_percent = true;
    trace->cpu_ghz = settings->cpu_ghz;
    trace->memory_gib = settings->memory_gib;
    for (const char *at = text + strspn(text, " \t\n"); *at; at += strspn(at, " \t\n")) {
        double percent;
        const char *end = number_scan(at, &percent);
        if (!end || !strchr("\n", end[strspn(end, " \t")]) || percent < 0 || percent > 100) {
            return fail_at(error, path, text_line_at(text, at - text),
                           "a line of a PlanetLab trace must hold one number from 0 to 100");
        }
        float reading = (float)percent;
        g_array_append_val(trace->readings, reading);
        at = end;
    }
    return trace->readings->len > 0 || fail_at(error, path, 1, "has no samples");
}

static bool read_file(const char *path, const VmSettings *settings, Traces *traces, GError **error)
{
    if (!g_regex_match_simple("\\.csv(\\.gz)?$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
        return read_planetlab(path, settings, traces, error);
    }
    g_autoptr(CsvTable) table = csv_table_read(path, ORIGINAL_STAMP, error);
    return table && read_original(table, traces, error);
}

static int compare_paths(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

bool vm_trace_read_directory(const VmSettings *settings, VmWorkload *workload, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) directory = g_dir_open(settings->usage, 0, &cause);
    if (!directory) {
        return fail(error, ERROR_INPUT, "%s", cause->message);
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(directory));) {
        if (*name != '.') {
            g_ptr_array_add(paths, g_build_filename(settings->usage, name, NULL));
        }
    }
    g_ptr_array_sort(paths, compare_paths);
    g_auto(Traces) traces = traces_new(settings->usage);
    for (guint i = 0; i < paths->len; i++) {
        if (!read_file(paths->pdata[i], settings, &traces, error)) {
            return false;
        }
    }
    return lay_out(&traces, workload, error);
}
