#include "datacenter/formats/vm_files.h"

#include "datacenter/formats/csv_writer.h"
#include "datacenter/formats/file.h"
#include "datacenter/formats/vm_read.h"

#define SETTINGS_PATH "workload.vms"

static const Field settings_fields[] = {
    {FIELD(VmSettings, file, FIELD_TEXT), .min = 1},
    {FIELD(VmSettings, usage, FIELD_TEXT), .min = 1},
    {FIELD(VmSettings, start, FIELD_TIME)},
    {FIELD(VmSettings, cpu_ghz, FIELD_NUMBER), .max = 1e6},
    {FIELD(VmSettings, memory_gib, FIELD_NUMBER), .max = 1e6},
    STAMP_FIELDS(VmSettings),
    {0},
};

static void settings_clear(VmSettings *settings)
{
    codec_clear(settings_fields, settings);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VmSettings, settings_clear)

bool vm_files_named(const Fleet *fleet)
{
    return json_is_object(json_object_get(fleet->workload, "vms"));
}

static bool read_settings(const char *scenario_path, const Fleet *fleet, VmSettings *settings,
                          GError **error)
{
    bool valid = vm_files_named(fleet)
                     ? codec_decode(settings_fields, json_object_get(fleet->workload, "vms"),
                                    SETTINGS_PATH, settings, error) &&
                           stamp_settings_check(&settings->stamps, SETTINGS_PATH, error)
                     : fail_field(error, SETTINGS_PATH, "", "is required");
    if (!valid || (!settings->file && !settings->usage &&
                   !fail_field(error, SETTINGS_PATH, "file", "is required"))) {
        g_prefix_error(error, "%s: ", scenario_path);
        return false;
    }
    file_resolve_in_place(scenario_path, &settings->file);
    file_resolve_in_place(scenario_path, &settings->usage);
    /* A directory of traces describes its own VMs, under either key. */
    if (!settings->usage && g_file_test(settings->file, G_FILE_TEST_IS_DIR)) {
        settings->usage = g_steal_pointer(&settings->file);
    }
    return true;
}

static bool read_vms(const VmSettings *settings, const Fleet *fleet, const Network *network,
                     VmWorkload *workload, GError **error)
{
    g_autoptr(CsvTable) table = vm_trace_open_table(settings->file, "cpu_ghz", error);
    if (table && !settings->usage && vm_trace_is_bitbrains(table)) {
        return vm_trace_read_table(table, workload, error);
    }
    return table && vm_table_read(table, fleet, network, workload, error);
}

static bool read_usage(const VmSettings *settings, VmWorkload *workload, GError **error)
{
    if (g_file_test(settings->usage, G_FILE_TEST_IS_DIR)) {
        return vm_trace_read_directory(settings, workload, error);
    }
    g_autoptr(CsvTable) table = vm_trace_open_table(settings->usage, "time", error);
    return table &&
           (vm_trace_is_bitbrains(table) ? vm_trace_read_table(table, workload, error)
                                         : vm_usage_read(table, settings, workload, error));
}

VmWorkload *vm_files_load(const char *scenario_path, const Fleet *fleet, const Network *network,
                          GError **error)
{
    g_auto(VmSettings) settings = {.start = TIME_NEVER, .cpu_ghz = 2.5, .memory_gib = 1};
    g_autoptr(VmWorkload) workload = vm_workload_new();
    if (!read_settings(scenario_path, fleet, &settings, error) ||
        (settings.file && !read_vms(&settings, fleet, network, workload, error)) ||
        (settings.usage && !read_usage(&settings, workload, error))) {
        return NULL;
    }
    if (settings.start != TIME_NEVER && workload->sample_count > 0) {
        for (int i = workload->sample_count; i >= 0; i--) {
            workload->times[i] += settings.start - workload->times[0];
        }
    }
    return g_steal_pointer(&workload);
}

bool vm_files_write_placements(const char *path, const Fleet *fleet, const GArray *placements,
                               GError **error)
{
    FILE *file = csv_writer_open(path, "time,vm,host", error);
    if (!file) {
        return false;
    }
    for (guint i = 0; i < placements->len; i++) {
        const VmPlacement *placement = &g_array_index(placements, VmPlacement, i);
        fprintf(file, "%s,", time_format(placement->time).text);
        csv_writer_text(file, placement->vm);
        fprintf(file, ",%s\n", fleet->hosts[placement->host].name);
    }
    return csv_writer_close(file, path, error);
}
