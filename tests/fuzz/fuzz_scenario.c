/* YAML, and the configuration that it holds. */
#include "datacenter/formats/scenario.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Without slashes it can name no file outside the scratch directory. */
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    g_strdelimit(text->str, "/", '_');
    GError *error = NULL;
    g_autoptr(Fleet) fleet = scenario_load_fleet(input_write("input", text->str, size), NULL,
                                                 size % 2 ? FLEET_SERVED : FLEET_SIMULATED, &error);
    input_check_verdict(fleet, &error);
    return 0;
}
