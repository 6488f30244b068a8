/* Jobs as CSV, SWF and exports of sacct. */
#include "datacenter/formats/jobs.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *name = size > 0 && *data == ';' ? "input.swf" : "input.csv";
    json_auto_t *json = json_pack("{ss ss ss}", "file", input_write(name, data, size), "timezone",
                                  "Europe/Berlin", "start", "2030-01-01T00:00:00Z");
    g_auto(JobsSettings) settings = {0};
    g_assert_true(jobs_settings_from_json(json, &settings, NULL));
    GError *error = NULL;
    g_autoptr(Workload) workload = jobs_load(&settings, &error);
    input_check_verdict(workload, &error);
    return 0;
}
