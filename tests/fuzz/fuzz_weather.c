/* Weather as CSV, EPW and Open-Meteo's JSON. */
#include "datacenter/formats/weather_file.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *json = json_pack("{ss}", "file", input_write("input", data, size));
    g_auto(WeatherSettings) settings = {0};
    g_assert_true(weather_settings_from_json(json, "", &settings, NULL));
    GError *error = NULL;
    Weather weather = {0};
    input_check_verdict(weather_load(&settings, &weather, &error), &error);
    weather_clear(&weather);
    return 0;
}
