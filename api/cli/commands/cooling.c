#include <math.h>
#include <stdio.h>

#include "api/cli/cli.h"
#include "api/cli/table.h"
#include "datacenter/formats/override.h"
#include "datacenter/formats/pue_csv.h"
#include "datacenter/formats/weather_file.h"
#include "models/cooling_study.h"

#define DEFAULT_LOAD 0.7
#define DEFAULT_HUMIDITY_PERCENT 50
#define J_PER_KJ 1e3

static struct {
    char *plant;
    char *temperature;
    char *humidity;
    char *altitude;
    char *load;
    char **overrides;
    char *weather;
    char *calibrate;
    char *timezone;
    char *date_order;
} given;

static const GOptionEntry options[] = {
    {"plant", 0, 0, G_OPTION_ARG_STRING, &given.plant,
     "water-economizer, air-economizer, chiller or air-cooled", "NAME"},
    {"temperature", 0, 0, G_OPTION_ARG_STRING, &given.temperature,
     "Outside; by default the standard atmosphere's", "C"},
    {"humidity", 0, 0, G_OPTION_ARG_STRING, &given.humidity, "Relative; by default 50", "PERCENT"},
    {"altitude", 0, 0, G_OPTION_ARG_STRING, &given.altitude,
     "By default the weather file's, or else 0", "M"},
    {"load", 0, 0, G_OPTION_ARG_STRING, &given.load,
     "IT power over the plant's rating; by default 0.7", "RATIO"},
    {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.overrides, "Override a parameter of the plant",
     "KEY=VALUE"},
    {"weather", 0, 0, G_OPTION_ARG_FILENAME, &given.weather,
     "Run over this weather, month by month", "FILE"},
    {"calibrate", 0, 0, G_OPTION_ARG_FILENAME, &given.calibrate, "Fit the plant to measured PUE",
     "CSV"},
    {"timezone", 0, 0, G_OPTION_ARG_STRING, &given.timezone,
     "The zone of the files' times that state none", "ZONE"},
    {"date-order", 0, 0, G_OPTION_ARG_STRING, &given.date_order, "How to read 01/02/2030",
     "day-first|month-first"},
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    Air air;
    double altitude_m;
    double load;
} Conditions;

static bool read_conditions(Conditions *conditions, GError **error)
{
    static const Field fields[] = {
        {"--temperature", offsetof(Conditions, air.temperature_c), FIELD_NUMBER,
         .min = LOWEST_TEMPERATURE_C, .max = HIGHEST_TEMPERATURE_C},
        {"--humidity", offsetof(Conditions, air.humidity_percent), FIELD_NUMBER, .max = 100},
        {"--altitude", offsetof(Conditions, altitude_m), FIELD_NUMBER, .min = LOWEST_ALTITUDE_M,
         .max = HIGHEST_ALTITUDE_M},
        {"--load", offsetof(Conditions, load), FIELD_NUMBER, .min = 0.001, .max = 1},
    };
    const char *const texts[] = {given.temperature, given.humidity, given.altitude, given.load};
    *conditions = (Conditions){{NAN, DEFAULT_HUMIDITY_PERCENT}, NAN, DEFAULT_LOAD};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (texts[i] && !codec_decode_text(&fields[i], texts[i], conditions, error)) {
            return false;
        }
    }
    return true;
}

static Cooling *make_cooling(GError **error)
{
    if (!given.plant) {
        g_autofree char *names = g_strjoinv(", ", (char **)plant_names);
        fail(error, ERROR_INPUT, "--plant is required: one of %s", names);
        return NULL;
    }
    json_auto_t *json = json_object();
    for (char **override = given.overrides; override && *override; override++) {
        g_autofree char *field = override_apply(json, *override, error);
        if (!field) {
            return NULL;
        }
    }
    json_object_set_new(json, "plant", json_string(given.plant));
    return cooling_from_json(json, "", 1, error);
}

static void print_lines(json_t *json)
{
    const char *key;
    json_t *value;
    json_object_foreach (json, key, value) {
        if (json_is_boolean(value)) {
            printf("%-24s %s\n", key, json_is_true(value) ? "yes" : "no");
        } else {
            printf("%-24s %.5g\n", key, json_number_value(value));
        }
    }
}

static void put(json_t *json, const char *key, double number)
{
    json_object_set_new(json, key, number_to_json(number));
}

static json_t *point_to_json(const Plant *plant, Air air, double load)
{
    double sink_c = plant_sink_c(plant, air);
    PlantState state = plant_operate(plant, sink_c, load);
    json_t *json = json_object();
    put(json, "pue", 1 + plant_overhead(&state) / load);
    put(json, "water_l_per_kwh",
        plant_water_l_per_j(&state.water, air.temperature_c) / load * J_PER_KWH);
    put(json, "losses_ratio", state.losses / load);
    put(json, "room_fans_ratio", state.room_fans / load);
    put(json, "pumps_ratio", state.pumps / load);
    put(json, "chiller_ratio", state.chiller / load);
    put(json, "outdoor_fans_ratio", state.outdoor_fans / load);
    put(json, "supply_air_c", state.supply_air_c);
    put(json, "outdoor_fan_speed_ratio",
        state.outdoor_fans > 0 ? state.outdoor_fan_speed_ratio : 0);
    put(json, "free_cooling_ratio", state.free_cooling_ratio);
    put(json, "capacity_ratio", plant_capacity(plant, sink_c));
    put(json, "wet_bulb_c", air_wet_bulb_c(air, plant->pressure_pa));
    put(json, "dew_point_c", air_dew_point_c(air));
    put(json, "enthalpy_kj_per_kg", air_enthalpy_j_per_kg(air, plant->pressure_pa) / J_PER_KJ);
    put(json, "pressure_kpa", plant->pressure_pa / 1000);
    json_object_set_new(json, "clamped", json_boolean(state.clamped));
    json_object_set_new(json, "overloaded", json_boolean(state.overloaded));
    return json;
}

static void show_point(const CliCall *call, Plant plant, Conditions conditions)
{
    double altitude_m = isnan(conditions.altitude_m) ? 0 : conditions.altitude_m;
    plant.pressure_pa = standard_pressure_pa(altitude_m);
    if (isnan(conditions.air.temperature_c)) {
        conditions.air.temperature_c = standard_temperature_c(altitude_m);
    }
    json_auto_t *json = point_to_json(&plant, conditions.air, conditions.load);
    if (call->json) {
        cli_print_json(json);
    } else {
        print_lines(json);
    }
}

static const Field season_fields[] = {
    {FIELD(Season, hours, FIELD_NUMBER)},
    {FIELD(Season, temperature_c, FIELD_NUMBER)},
    {FIELD(Season, pue, FIELD_NUMBER)},
    {FIELD(Season, highest_pue, FIELD_NUMBER)},
    {FIELD(Season, marginal_pue, FIELD_NUMBER)},
    {FIELD(Season, water_l_per_kwh, FIELD_NUMBER)},
    {FIELD(Season, clamped_hours, FIELD_NUMBER)},
    {FIELD(Season, limited_hours, FIELD_NUMBER)},
    {0},
};

static void add_season(Table *table, const char *name, const Season *season)
{
    table_add(table, "%s", name);
    table_add(table, "%.1f", season->temperature_c);
    table_add(table, "%.3f", season->pue);
    table_add(table, "%.3f", season->highest_pue);
    table_add(table, "%.3f", season->marginal_pue);
    table_add(table, "%.2f", season->water_l_per_kwh);
    table_add(table, "%.0f", season->clamped_hours);
    table_add(table, "%.0f", season->limited_hours);
}

static void show_study(const CliCall *call, const SeasonalStudy *study)
{
    static const char *const names[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                        "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    g_autoptr(Table) table =
        table_new((const char *[]){"MONTH", ">MEAN C", ">PUE", ">HIGHEST", ">MARGINAL",
                                   ">WATER L/KWH", ">CLAMPED H", ">LIMITED H", NULL});
    json_auto_t *json = codec_encode(season_fields, &study->whole);
    json_t *months = json_array();
    json_object_set_new(json, "months", months);
    for (int month = 0; month < MONTHS_PER_YEAR; month++) {
        if (study->months[month].hours > 0) {
            json_t *item = codec_encode(season_fields, &study->months[month]);
            put(item, "month", month + 1);
            json_array_append_new(months, item);
            add_season(table, names[month], &study->months[month]);
        }
    }
    add_season(table, "All", &study->whole);
    if (call->json) {
        cli_print_json(json);
    } else {
        table_print(table);
    }
}

static bool calibrate(const CliCall *call, const Plant *plant, const Weather *weather,
                      const StampSettings *stamps, double load, GError **error)
{
    g_auto(MeasuredPue) measured = {0};
    if (!pue_csv_read(given.calibrate, stamps, &measured, error)) {
        return false;
    }
    if (!measured.load == !given.load) {
        return fail(error, ERROR_INPUT, "%s needs either a column named load or --load",
                    given.calibrate);
    }
    measured.load = measured.load ? measured.load : series_new_daily(&load, 1);
    Calibration fit = cooling_calibrate(plant, weather, measured.pue, measured.load);
    if (fit.measurements == 0) {
        return fail(error, ERROR_INPUT,
                    "%s has no measurement under load from %s to %s, which is "
                    "what the weather covers",
                    given.calibrate, time_format(weather_start(weather)).text,
                    time_format(weather_end(weather)).text);
    }
    json_auto_t *json = json_object();
    put(json, "cooling_scale", fit.cooling_scale);
    put(json, "loss_scale", fit.loss_scale);
    put(json, "measurements", fit.measurements);
    put(json, "rms_error_before", fit.error_before);
    put(json, "rms_error_after", fit.error_after);
    if (call->json) {
        cli_print_json(json);
    } else {
        print_lines(json);
    }
    return true;
}

static bool run_over_weather(const CliCall *call, Cooling *cooling, Conditions conditions,
                             GError **error)
{
    if (given.temperature || given.humidity) {
        return fail(error, ERROR_INPUT, "--temperature and --humidity do not go with a file");
    }
    json_auto_t *json =
        json_pack("{so ss? ss?}", "file",
                  json_string_nocheck(given.weather ? given.weather : given.calibrate), "timezone",
                  given.timezone, "date_order", given.date_order);
    g_auto(WeatherSettings) settings;
    g_auto(Weather) weather = {0};
    if (!weather_settings_from_json(json, "", &settings, error) ||
        !weather_load(&settings, &weather, error)) {
        g_prefix_error(error, "%s",
                       given.weather ? "" : "with no --weather, the weather is read from ");
        return false;
    }
    cooling_set_weather(cooling, &weather, conditions.altitude_m);
    if (given.calibrate) {
        return calibrate(call, cooling_plant(cooling), &weather, &settings.stamps, conditions.load,
                         error);
    }
    SeasonalStudy study = cooling_study_seasons(cooling, &weather, conditions.load);
    show_study(call, &study);
    return true;
}

static bool run(const CliCall *call, GError **error)
{
    Conditions conditions;
    g_autoptr(Cooling) cooling = read_conditions(&conditions, error) ? make_cooling(error) : NULL;
    if (!cooling) {
        return false;
    }
    if (given.weather || given.calibrate) {
        return run_over_weather(call, cooling, conditions, error);
    }
    show_point(call, *cooling_plant(cooling), conditions);
    return true;
}

const CliCommand cooling_command = {
    .name = "cooling",
    .usage = "",
    .summary =
        "Run the cooling model at one point or over a weather file, or fit it to measured PUE",
    .example = "sunward cooling --plant water-economizer --temperature 30 --humidity 40 "
               "--altitude 1600 --load 0.7",
    .options = options,
    .run = run,
};
