/* The plants' defaults, and their overrides. */
#include "models/plant.h"

#include <math.h>

const char *const plant_names[] = {"water-economizer", "air-economizer", "chiller", "air-cooled",
                                   NULL};

#define PARAMETER(member, least, most)                                                             \
    {                                                                                              \
        FIELD(Plant, member, FIELD_NUMBER), .min = (least), .max = (most)                          \
    }

static const Field plant_fields[] = {
    {FIELD(Plant, plant, FIELD_CHOICE), .required = true, .choices = plant_names},
    PARAMETER(rated_it_w, 1, 1e12),
    PARAMETER(fixed_loss_ratio, 0, 1),
    PARAMETER(linear_loss_ratio, 0, 1),
    PARAMETER(square_loss_ratio, 0, 1),
    PARAMETER(return_air_c, 15, 60),
    PARAMETER(min_supply_air_c, 10, 45),
    PARAMETER(max_supply_air_c, 10, 45),
    PARAMETER(room_fan_ratio, 0, 1),
    PARAMETER(min_airflow_ratio, 0, 1),
    PARAMETER(coil_approach_k, 0, 20),
    PARAMETER(chilled_water_rise_k, 1, 20),
    PARAMETER(pump_ratio, 0, 1),
    PARAMETER(chiller_cop, 1, 15),
    PARAMETER(chiller_size_ratio, 0.1, 10),
    PARAMETER(max_condenser_c, 20, 80),
    PARAMETER(outdoor_fan_ratio, 0, 1),
    PARAMETER(tower_range_k, 2, 12),
    PARAMETER(exchanger_approach_k, 0, 20),
    PARAMETER(condenser_approach_k, 1, 30),
    PARAMETER(pad_effectiveness_ratio, 0, 1),
    PARAMETER(max_dew_point_c, 0, 35),
    PARAMETER(concentration_cycles, 1.1, 50),
    PARAMETER(drift_ratio, 0, 0.01),
    PARAMETER(cooling_scale, 0, 100),
    PARAMETER(loss_scale, 0, 100),
    {0},
};

/* A large, recent hall with contained aisles and variable-speed fans. */
static const Plant large_hall = {
    .rated_it_w = NAN,
    .fixed_loss_ratio = 0.015,
    .linear_loss_ratio = 0.03,
    .square_loss_ratio = 0.015,
    .return_air_c = 38,
    .min_supply_air_c = 18,
    .max_supply_air_c = 27,
    .room_fan_ratio = 0.06,
    .min_airflow_ratio = 0.5,
    .coil_approach_k = 6,
    .chilled_water_rise_k = 8,
    .pump_ratio = 0.025,
    .chiller_cop = 6.04,
    .chiller_size_ratio = 1.1,
    .max_condenser_c = 35,
    .outdoor_fan_ratio = 0.02,
    .tower_range_k = 5.56,
    .exchanger_approach_k = 1.5,
    .condenser_approach_k = 15,
    .pad_effectiveness_ratio = 0.9,
    .max_dew_point_c = 24,
    .concentration_cycles = 5,
    .drift_ratio = 0.0002,
    .cooling_scale = 1,
    .loss_scale = 1,
    .pressure_pa = SEA_LEVEL_PRESSURE_PA,
};

/* Plants without free cooling are found in older, mid-size rooms, with double-conversion UPSs and
 * open aisles. */
static void make_mid_size(Plant *plant)
{
    plant->fixed_loss_ratio = 0.085;
    plant->linear_loss_ratio = 0.05;
    plant->square_loss_ratio = 0.015;
    plant->return_air_c = 26;
    plant->min_supply_air_c = 13;
    plant->max_supply_air_c = 18;
    plant->room_fan_ratio = 0.15;
    plant->min_airflow_ratio = 0.9;
    plant->coil_approach_k = 8;
    plant->pump_ratio = 0.05;
}

static Plant defaults_for(PlantKind kind)
{
    Plant plant = large_hall;
    if (kind == PLANT_CHILLER || kind == PLANT_AIR_COOLED) {
        make_mid_size(&plant);
    }
    if (kind == PLANT_AIR_ECONOMIZER) { /* Its fans also pull through filters and pads. */
        plant.room_fan_ratio = 0.09;
        plant.min_airflow_ratio = 0.75;
    }
    if (kind == PLANT_AIR_ECONOMIZER || kind == PLANT_AIR_COOLED) {
        plant.chiller_cop = kind == PLANT_AIR_COOLED ? 2.8 : 3.3;
        plant.max_condenser_c = 55;
        plant.outdoor_fan_ratio = 0.04;
    }
    return plant;
}

bool plant_from_json(const json_t *json, const char *path, Plant *plant, GError **error)
{
    /* The first pass finds the kind, whose defaults the second overrides. */
    if (!codec_decode(plant_fields, json, path, plant, error)) {
        return false;
    }
    *plant = defaults_for(plant->plant);
    codec_decode(plant_fields, json, path, plant, NULL);
    if (plant->min_supply_air_c > plant->max_supply_air_c) {
        return fail_field(error, path, "min_supply_air_c", "%g is above max_supply_air_c, %g",
                          plant->min_supply_air_c, plant->max_supply_air_c);
    }
    return plant->return_air_c >= plant->max_supply_air_c + 1 ||
           fail_field(error, path, "return_air_c", "%g is not 1 K above max_supply_air_c, %g",
                      plant->return_air_c, plant->max_supply_air_c);
}
