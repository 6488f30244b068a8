/* Tables of power readings, SPECpower results and measured PUE. */
#include "datacenter/formats/power_csv.h"
#include "datacenter/formats/pue_csv.h"
#include "datacenter/formats/specpower.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = input_write("input", data, size);
    GError *error = NULL;
    g_autoptr(GArray) samples = power_csv_read(path, &error);
    input_check_verdict(samples, &error);
    json_auto_t *model = specpower_read_model(path, "box", &error);
    input_check_verdict(model, &error);
    g_auto(MeasuredPue) measured = {0};
    input_check_verdict(pue_csv_read(path, &(StampSettings){0}, &measured, &error), &error);
    return 0;
}
