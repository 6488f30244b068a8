#include "models/psychrometrics.h"

#include <glib.h>
#include <math.h>

enum {
    QUANTITY,
    DRY_BULB = 2,
    WET_BULB,
    HUMIDITY,
    PRESSURE,
    ALTITUDE,
    EXPECTED,
    KIND,
    TOLERANCE
};

static double cell(char **row, int column)
{
    return *row[column] ? g_ascii_strtod(row[column], NULL) : NAN;
}

static Air air_with_wet_bulb(double dry_c, double wet_c, double pressure_pa)
{
    Air air = {dry_c, 50};
    for (int halvings = 2; halvings < 40; halvings++) {
        air.humidity_percent +=
            ldexp(air_wet_bulb_c(air, pressure_pa) < wet_c ? 100 : -100, -halvings);
    }
    return air;
}

static double compute(char **row)
{
    double dry_c = cell(row, DRY_BULB);
    double pressure_pa = cell(row, PRESSURE);
    Air air = {dry_c, *row[HUMIDITY] ? 100 * cell(row, HUMIDITY) : 100};
    if (*row[WET_BULB]) {
        air = air_with_wet_bulb(dry_c, cell(row, WET_BULB), pressure_pa);
    }
    const struct {
        const char *suffix;
        double value;
    } results[] = {
        {"vapour_pressure", saturation_pressure_pa(dry_c)},
        {"humidity_ratio", air_humidity_ratio(air, pressure_pa)},
        {"air_enthalpy", air_enthalpy_j_per_kg(air, pressure_pa)},
        {"standard_pressure", standard_pressure_pa(cell(row, ALTITUDE))},
        {"standard_temperature", standard_temperature_c(cell(row, ALTITUDE))},
        {"wet_bulb", air_wet_bulb_c(air, pressure_pa)},
        {"dew_point", air_dew_point_c(air)},
        {"rel_humidity", air.humidity_percent / 100},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
        if (g_str_has_suffix(row[QUANTITY], results[i].suffix)) {
            return results[i].value;
        }
    }
    return NAN;
}

static void test_reference_values(void)
{
    const char *data = g_getenv("SUNWARD_DATA");
    if (!data || !*data) {
        g_test_skip("SUNWARD_DATA does not name the public data");
        return;
    }
    g_autofree char *path = g_build_filename(data, "psychrometrics", "reference.csv", NULL);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strstrip(text), "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), ==, 1 + 41);
    for (char **line = lines + 1; *line; line++) {
        g_test_message("%s", *line);
        g_auto(GStrv) row = g_strsplit(*line, ",", -1);
        double scale = g_str_equal(row[KIND], "rel") ? fabs(cell(row, EXPECTED)) : 1;
        g_assert_cmpfloat_with_epsilon(compute(row), cell(row, EXPECTED),
                                       cell(row, TOLERANCE) * scale);
    }
}

/* The heat that saturates the air at its wet bulb comes from the air, and from the water or ice. */
static double heat_imbalance_j_per_kg(Air air, double wet_c, double pressure_pa)
{
    Air saturated = {wet_c, 100};
    double water_j_per_kg = wet_c < 0 ? 2100 * wet_c - 329000 : 4186 * wet_c;
    double evaporated =
        air_humidity_ratio(saturated, pressure_pa) - air_humidity_ratio(air, pressure_pa);
    return air_enthalpy_j_per_kg(saturated, pressure_pa) - air_enthalpy_j_per_kg(air, pressure_pa) -
           evaporated * water_j_per_kg;
}

static void test_wet_bulb_solves_its_equation(void)
{
    for (int altitude_m = 0; altitude_m <= 6000; altitude_m += 3000) {
        double pressure_pa = standard_pressure_pa(altitude_m);
        for (int dry_c = -90; dry_c <= 60; dry_c++) {
            double last_c = -INFINITY;
            for (int percent = 0; percent <= 100; percent += 5) {
                Air air = {dry_c, percent};
                double wet_c = air_wet_bulb_c(air, pressure_pa);
                g_assert_cmpfloat_with_epsilon(heat_imbalance_j_per_kg(air, wet_c, pressure_pa), 0,
                                               0.02);
                g_assert_cmpfloat(wet_c, >, last_c);
                last_c = wet_c;
            }
            g_assert_cmpfloat_with_epsilon(last_c, dry_c, 1e-6);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/psychrometrics/reference-values", test_reference_values);
    g_test_add_func("/psychrometrics/wet-bulb", test_wet_bulb_solves_its_equation);
    return g_test_run();
}
