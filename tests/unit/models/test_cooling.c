#include "models/cooling.h"

#include <math.h>

#include "models/plant_curves.h"

#define PEAK_W 1e5
#define HOURS (10 * 24)
#define ROUNDING 1e-12

static Plant plant_of(PlantKind kind, double altitude_m)
{
    json_auto_t *json = json_pack("{ss}", "plant", plant_names[kind]);
    Plant plant;
    g_assert_true(plant_from_json(json, "", &plant, NULL));
    plant.pressure_pa = standard_pressure_pa(altitude_m);
    return plant;
}

static PlantState operate(const Plant *plant, Air air, double load)
{
    return plant_operate(plant, plant_sink_c(plant, air), load);
}

/* Hourly, at 60% humidity: it climbs from -40 C to `last_c`. */
static Weather warming(double last_c)
{
    SeriesPoint points[HOURS];
    for (int hour = 0; hour < HOURS; hour++) {
        points[hour] = (SeriesPoint){hour * HOUR_S, (hour + 1) * HOUR_S,
                                     hour + 1 < HOURS ? -40 + 90.0 * hour / HOURS : last_c, false};
    }
    return (Weather){.temperature_c = series_new(points, HOURS),
                     .humidity_percent = series_new_daily(&(double){60}, 1)};
}

static Cooling *cooling_of(json_t *settings, const Weather *weather)
{
    json_auto_t *json = settings;
    Cooling *cooling = cooling_from_json(json, "", PEAK_W, NULL);
    cooling_set_weather(cooling, weather, NAN);
    return cooling;
}

static void test_curves_meet_their_design_points(void)
{
    bool clamped = false;
    g_assert_cmpfloat_with_epsilon(tower_approach_k(25.55, 5.56, 1, &clamped), 3.845, 0.001);
    g_assert_cmpfloat_with_epsilon(tower_approach_k(0, 5.56, 1, &clamped), 11.160, 0.001);
    g_assert_false(clamped);
    ChillerResult full = water_cooled_chiller((ChillerDuty){0.9862, 6.67, 29.44});
    g_assert_cmpfloat_with_epsilon(6.04 * 0.9862 / full.power, 5.96, 0.01);
    g_assert_cmpfloat(water_cooled_chiller((ChillerDuty){0.5, 22, 20}).power, ==,
                      water_cooled_chiller((ChillerDuty){0.5, 10, 20}).power);
}

static void check_overhead_never_falls(const Plant *plant, double load)
{
    double last = 0;
    for (int tenths = -450; tenths <= 550; tenths += 2) {
        PlantState state = plant_operate(plant, tenths / 10.0, load);
        g_assert_cmpfloat(plant_overhead(&state), >=, last - ROUNDING);
        g_assert_cmpfloat(plant_overhead(&state), <, 2);
        last = plant_overhead(&state);
    }
}

static void test_overhead_never_falls_as_the_wet_bulb_rises(void)
{
    for (PlantKind kind = 0; plant_names[kind]; kind++) {
        for (int altitude_m = 0; altitude_m <= 3000; altitude_m += 1500) {
            Plant plant = plant_of(kind, altitude_m);
            for (int percent = 10; percent <= 100; percent += 15) {
                g_test_message("%s at %d m and %d%%", plant_names[kind], altitude_m, percent);
                check_overhead_never_falls(&plant, percent / 100.0);
            }
            g_assert_cmpfloat(plant_sink_c(&plant, (Air){30, 20}), <=,
                              plant_sink_c(&plant, (Air){30, 80}));
            g_assert_cmpfloat(plant_sink_c(&plant, (Air){20, 50}), <,
                              plant_sink_c(&plant, (Air){30, 50}));
        }
    }
}

static void test_fan_power_rises_with_altitude(void)
{
    for (PlantKind kind = 0; plant_names[kind]; kind++) {
        for (int dry_c = -20; dry_c <= 45; dry_c += 5) {
            double last = 0;
            for (int altitude_m = 0; altitude_m <= 3000; altitude_m += 1500) {
                Plant plant = plant_of(kind, altitude_m);
                plant.min_supply_air_c = plant.max_supply_air_c;
                PlantState state = operate(&plant, (Air){dry_c, 50}, 0.7);
                g_assert_cmpfloat(state.room_fans + state.outdoor_fans, >, last);
                last = state.room_fans + state.outdoor_fans;
            }
        }
    }
}

static void test_set_points_beat_fixed_ones(void)
{
    Plant plant = plant_of(PLANT_WATER_ECONOMIZER, 0);
    for (int sink_c = -10; sink_c <= 30; sink_c += 5) {
        PlantState best = plant_operate(&plant, sink_c, 0.8);
        for (int supply_c = 18; supply_c <= 27; supply_c += 3) {
            Plant narrower = plant;
            narrower.min_supply_air_c = supply_c;
            PlantState state = plant_operate(&narrower, sink_c, 0.8);
            g_assert_cmpfloat(plant_overhead(&best), <, plant_overhead(&state) + 0.001);
        }
    }
    PlantState cold = plant_operate(&plant, -10, 0.8);
    PlantState hot = plant_operate(&plant, 26, 0.8);
    g_assert_cmpfloat(cold.chiller, ==, 0);
    g_assert_cmpfloat(cold.supply_air_c, <, 27);
    g_assert_cmpfloat(cold.outdoor_fan_speed_ratio, <, hot.outdoor_fan_speed_ratio);
    g_assert_cmpfloat(hot.free_cooling_ratio, <, 0.1);
}

static void test_extremes_are_flagged_and_limit_capacity(void)
{
    Plant tower = plant_of(PLANT_CHILLER, 0);
    g_assert_false(operate(&tower, (Air){20, 50}, 0.7).clamped);
    g_assert_true(operate(&tower, (Air){-40, 50}, 0.7).clamped);
    g_assert_true(operate(&tower, (Air){50, 90}, 0.7).clamped);
    for (PlantKind kind = 0; plant_names[kind]; kind++) {
        Plant plant = plant_of(kind, 0);
        g_assert_cmpfloat(plant_capacity(&plant, 25), ==, 1);
        g_assert_cmpfloat(plant_capacity(&plant, 48), <, 0.6);
    }
    double capacity = plant_capacity(&tower, 32.5);
    g_assert_false(plant_operate(&tower, 32.5, capacity).overloaded);
    g_assert_true(plant_operate(&tower, 32.5, capacity + 0.01).overloaded);
}

static void test_tables_follow_the_plant_within_the_bound(void)
{
    g_auto(Weather) weather = warming(50);
    for (PlantKind kind = 0; plant_names[kind]; kind++) {
        g_autoptr(Cooling) cooling =
            cooling_of(json_pack("{ss}", "plant", plant_names[kind]), &weather);
        CoolingBound bound = cooling_bound(cooling);
        double miss = 0;
        for (int hour = 0; hour < HOURS; hour++) {
            Time time = hour * HOUR_S;
            double load = (hour * 37 % 100) / 100.0;
            double it_w = load * PEAK_W;
            CoolingState state = cooling_at(cooling, time, it_w);
            PlantState exact =
                operate(cooling_plant(cooling), weather_at(&weather, time).air, load);
            miss += fabs((state.facility_w - it_w) / PEAK_W - plant_overhead(&exact)) / HOURS;
            g_assert_cmpfloat(state.facility_w, <=, bound.fixed_w + bound.pue * it_w + 1e-6);
            g_assert_cmpfloat(state.marginal_pue, >, 1);
            g_assert_cmpfloat_with_epsilon(cooling_at(cooling, time, it_w + 2).facility_w -
                                               cooling_at(cooling, time, it_w + 1).facility_w,
                                           cooling_at(cooling, time, it_w + 1).marginal_pue, 1e-6);
            g_assert_cmpint(state.until, ==, time + HOUR_S);
        }
        g_assert_cmpfloat(miss, <, 0.002);
    }
}

static void test_forecast_sees_only_known_weather(void)
{
    double pues[2][2];
    const Time last_hour = (HOURS - 1) * HOUR_S;
    for (int hot = 0; hot < 2; hot++) {
        g_auto(Weather) weather = warming(hot ? 50 : 0);
        g_autoptr(Cooling) cooling = cooling_of(json_pack("{ss}", "plant", "air-cooled"), &weather);
        double capacity_w;
        ForecastWindow window = {last_hour - 1, last_hour, HOUR_S, 1};
        cooling_forecast(cooling, &window, PEAK_W / 2, &pues[hot][0], NULL);
        window.known_at = TIME_NEVER;
        cooling_forecast(cooling, &window, PEAK_W / 2, &pues[hot][1], &capacity_w);
        CoolingState state = cooling_at(cooling, last_hour, PEAK_W / 2);
        g_assert_cmpfloat(pues[hot][1], ==, state.marginal_pue);
        g_assert_cmpfloat(capacity_w, ==, state.capacity_w);
    }
    g_assert_cmpfloat(pues[0][0], ==, pues[1][0]);
    g_assert_cmpfloat(pues[0][1], <, pues[1][1]);
}

static void test_constant_pue(void)
{
    g_autoptr(Cooling) cooling = cooling_of(json_pack("{sf sn}", "pue", 1.5, "plant"), NULL);
    CoolingState state = cooling_at(cooling, 0, 100);
    g_assert_cmpfloat(state.facility_w, ==, 150);
    g_assert_true(isinf(state.capacity_w) && state.until == TIME_NEVER);
    g_assert_cmpfloat(cooling_bound(cooling).pue, ==, 1.5);
    g_assert_cmpfloat(cooling_bound(cooling).fixed_w, ==, 0);

    g_auto(Weather) weather = warming(50);
    g_autoptr(Cooling) assumed =
        cooling_of(json_pack("{ss sf}", "plant", "chiller", "planning_pue", 1.1), &weather);
    double pue;
    cooling_forecast(assumed, &(ForecastWindow){0, 0, HOUR_S, 1}, PEAK_W, &pue, NULL);
    g_assert_cmpfloat(pue, ==, 1.1);
    g_assert_cmpfloat(cooling_at(assumed, 0, PEAK_W).facility_w, >, 1.4 * PEAK_W);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cooling/curves", test_curves_meet_their_design_points);
    g_test_add_func("/cooling/wet-bulb", test_overhead_never_falls_as_the_wet_bulb_rises);
    g_test_add_func("/cooling/altitude", test_fan_power_rises_with_altitude);
    g_test_add_func("/cooling/set-points", test_set_points_beat_fixed_ones);
    g_test_add_func("/cooling/extremes", test_extremes_are_flagged_and_limit_capacity);
    g_test_add_func("/cooling/tables", test_tables_follow_the_plant_within_the_bound);
    g_test_add_func("/cooling/forecast", test_forecast_sees_only_known_weather);
    g_test_add_func("/cooling/constant-pue", test_constant_pue);
    return g_test_run();
}
