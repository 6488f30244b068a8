/* A cooling plant as a steady heat balance: electrical losses, the computer room's air handlers,
 * pumps, a chiller, and a tower or an air-cooled condenser. Every power is a share of the plant's
 * rated IT power, so one plant serves any size of site. */
#pragma once

#include "models/codec.h"
#include "models/psychrometrics.h"

/* The sink temperatures that the model covers. Others are clamped. */
#define PLANT_COLDEST_C (-40)
#define PLANT_HOTTEST_C 50

typedef enum {
    PLANT_WATER_ECONOMIZER,
    PLANT_AIR_ECONOMIZER,
    PLANT_CHILLER,
    PLANT_AIR_COOLED,
} PlantKind;

extern const char *const plant_names[];

/* docs/cooling.md explains each member. */
typedef struct {
    PlantKind plant;
    double rated_it_w; /* NAN to size it from the site's hosts */

    double fixed_loss_ratio;
    double linear_loss_ratio;
    double square_loss_ratio;

    double return_air_c;
    double min_supply_air_c;
    double max_supply_air_c;
    double room_fan_ratio;
    double min_airflow_ratio;
    double coil_approach_k;
    double chilled_water_rise_k;
    double pump_ratio;

    double chiller_cop;
    double chiller_size_ratio;
    double max_condenser_c;
    double outdoor_fan_ratio;
    double tower_range_k;
    double exchanger_approach_k;
    double condenser_approach_k;
    double pad_effectiveness_ratio;
    double max_dew_point_c;
    double concentration_cycles;
    double drift_ratio;

    double cooling_scale;
    double loss_scale;

    double pressure_pa; /* of the site's air; sea level until it is set */
} Plant;

/* The pads' share depends on the dry bulb as well as on the sink temperature. */
typedef struct {
    double tower_l_per_j; /* per joule of rated IT energy */
    double pad_l_per_j_k; /* the same, per kelvin by which the pads cool the air */
    double pad_outlet_c;
} PlantWater;

typedef struct {
    double losses;
    double room_fans;
    double pumps;
    double chiller;
    double outdoor_fans;
    double supply_air_c;
    double outdoor_fan_speed_ratio;
    double free_cooling_ratio;
    double condenser_c;
    PlantWater water;
    bool clamped;    /* an input lay outside a curve's valid range */
    bool overloaded; /* it cannot keep the room cool at this load */
} PlantState;

/* `json` holds `plant` and any overrides of that kind's defaults. */
bool plant_from_json(const json_t *json, const char *path, Plant *plant, GError **error);

/* The temperature that the plant rejects its heat to, and all that its power needs to know of the
 * weather: the wet bulb for a tower, what wetted pads reach, or the dry bulb. */
double plant_sink_c(const Plant *plant, Air air);

/* Runs at the set points that use least power. `load` is IT power over rated IT power. */
PlantState plant_operate(const Plant *plant, double sink_c, double load);

/* The highest load, up to 1, that does not overload it. */
double plant_capacity(const Plant *plant, double sink_c);

/* All but the electrical losses. */
double plant_cooling_power(const PlantState *state);
double plant_overhead(const PlantState *state);

/* Per joule of rated IT energy. */
double plant_water_l_per_j(const PlantWater *water, double dry_bulb_c);
