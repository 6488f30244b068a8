/* Carbon and price files, and the services' replies. */
#include <math.h>

#include "datacenter/formats/issued_file.h"
#include "models/issued.h"
#include "tests/fuzz/input.h"

static void load(SignalKind kind, const char *zone)
{
    json_auto_t *json = json_pack("{ss ss*}", "file", "input", "timezone", zone);
    g_auto(SignalSettings) settings = {0};
    g_assert_true(signal_settings_from_json(json, kind, "", &settings, NULL));
    GError *error = NULL;
    Provenance provenance = {0};
    g_autoptr(Series) series = signal_load(&settings, NULL, &provenance, &error);
    input_check_verdict(series, &error);
    if (series) {
        g_assert_true(isfinite(series_at(series, series_start(series)).value));
        g_assert_true(isfinite(series_at(series, series_end(series) + HOUR_S).value));
    }
}

static void load_forecasts(void)
{
    json_auto_t *json = json_pack("{ss s{ss}}", "file", "input", "forecast", "file", "input");
    GError *error = NULL;
    Issued *issued = issued_file_load(json, SIGNAL_CARBON, "", "config", NULL, &error);
    input_check_verdict(issued, &error);
    g_clear_pointer(&issued, issued_free);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input_write("input", data, size);
    load(SIGNAL_CARBON, "Europe/Berlin");
    load(SIGNAL_PRICE, NULL);
    load_forecasts();
    return 0;
}
