#include "models/plant.h"

#include <math.h>

#include "models/plant_curves.h"

#define SUPPLY_STEPS 6
#define FAN_STEPS 14
#define LEAST_FAN_SPEED 0.3
#define PUMP_FIXED_SHARE 0.4
#define WATER_HEAT_J_PER_KG_K 4186.0
#define CAPACITY_TOLERANCE 1e-4

/* What the room hands to the rest of the plant, at one supply temperature. */
typedef struct {
    const Plant *plant;
    double sink_c;
    double density_ratio; /* against air of the same temperature at sea level */
    double rated_heat;    /* what the plant is built to take from the room */
    double heat;
    double air_heat_per_k;
    double chilled_water_c;
} Room;

static bool has_tower(const Plant *plant)
{
    return plant->plant == PLANT_WATER_ECONOMIZER || plant->plant == PLANT_CHILLER;
}

double plant_sink_c(const Plant *plant, Air air)
{
    if (plant->plant == PLANT_AIR_COOLED) {
        return air.temperature_c;
    }
    double depression_k = air.temperature_c - air_wet_bulb_c(air, plant->pressure_pa);
    return air.temperature_c -
           depression_k * (has_tower(plant) ? 1 : plant->pad_effectiveness_ratio);
}

static double losses_at(const Plant *plant, double load)
{
    return plant->fixed_loss_ratio +
           load * (plant->linear_loss_ratio + load * plant->square_loss_ratio);
}

static double cube(double x)
{
    return x * x * x;
}

static double outside_air_share(const Room *room, double supply_air_c)
{
    const Plant *plant = room->plant;
    /* The dew point is never above what the pads reach, so this keeps the room within its limit. */
    if (plant->plant != PLANT_AIR_ECONOMIZER || room->sink_c > plant->max_dew_point_c) {
        return 0;
    }
    double share = (plant->return_air_c - room->sink_c) / (plant->return_air_c - supply_air_c);
    return CLAMP(share, 0, 1);
}

/* Colder supply air carries the heat in less flow. Thin air takes more volume for the same mass,
 * so that fan power goes with the inverse square of density. */
static PlantState run_room(Room *room, double load, double supply_air_c)
{
    const Plant *plant = room->plant;
    double rated_air_heat = 1 + losses_at(plant, 1);
    double rated_per_k = rated_air_heat / (plant->return_air_c - plant->max_supply_air_c);
    double rated_fans = plant->room_fan_ratio / (room->density_ratio * room->density_ratio);
    PlantState state = {
        .losses = losses_at(plant, load),
        .supply_air_c = supply_air_c,
        .free_cooling_ratio = outside_air_share(room, supply_air_c),
    };
    room->air_heat_per_k = MAX((load + state.losses) / (plant->return_air_c - supply_air_c),
                               plant->min_airflow_ratio * rated_per_k);
    state.room_fans = rated_fans * cube(room->air_heat_per_k / rated_per_k);
    state.pumps = plant->pump_ratio * (PUMP_FIXED_SHARE + (1 - PUMP_FIXED_SHARE) * load) *
                  (1 - state.free_cooling_ratio);
    room->heat = load + state.losses + state.room_fans + state.pumps;
    room->rated_heat = rated_air_heat + rated_fans + plant->pump_ratio;
    room->chilled_water_c = supply_air_c - plant->coil_approach_k;
    return state;
}

static void run_chiller(const Room *room, double condenser_c, PlantState *state)
{
    const Plant *plant = room->plant;
    double capacity = plant->chiller_size_ratio * room->rated_heat;
    ChillerDuty duty = {room->heat * (1 - state->free_cooling_ratio) / capacity,
                        room->chilled_water_c, condenser_c};
    ChillerResult result = has_tower(plant) ? water_cooled_chiller(duty) : air_cooled_chiller(duty);
    state->condenser_c = condenser_c;
    state->chiller = result.power * capacity / plant->chiller_cop;
    state->clamped |= duty.heat > 0 && result.clamped;
    state->overloaded =
        duty.heat > 0 && (result.overloaded || condenser_c > plant->max_condenser_c);
}

static double rated_rejection(const Room *room)
{
    return room->rated_heat * (1 + 1 / room->plant->chiller_cop);
}

/* The temperature of the tower's water, or that at which an air-cooled chiller condenses. */
static double reject_heat(const Room *room, PlantState *state)
{
    const Plant *plant = room->plant;
    double air_ratio = state->outdoor_fan_speed_ratio * room->density_ratio;
    if (!has_tower(plant)) {
        double heat = room->heat * (1 - state->free_cooling_ratio) + state->chiller;
        return room->sink_c +
               plant->condenser_approach_k * heat / rated_rejection(room) / air_ratio;
    }
    double range_k = plant->tower_range_k * (room->heat + state->chiller) / rated_rejection(room);
    double water_c =
        room->sink_c + tower_approach_k(room->sink_c, range_k, air_ratio, &state->clamped);
    if (plant->plant == PLANT_WATER_ECONOMIZER) {
        double shortfall_k = water_c + plant->exchanger_approach_k - room->chilled_water_c;
        state->free_cooling_ratio = 1 - CLAMP(shortfall_k / plant->chilled_water_rise_k, 0, 1);
    }
    return water_c;
}

static PlantState run_outdoors(const Room *room, PlantState state, double fan_speed)
{
    state.outdoor_fan_speed_ratio = fan_speed;
    run_chiller(room, reject_heat(room, &state), &state);
    if (state.chiller > 0) { /* Once more, with the compressor's own heat. */
        run_chiller(room, reject_heat(room, &state), &state);
    }
    if (has_tower(room->plant) || state.chiller > 0) {
        state.outdoor_fans = room->plant->outdoor_fan_ratio * rated_rejection(room) *
                             room->density_ratio * cube(fan_speed);
    }
    return state;
}

/* A kilogram of water is a litre. */
static PlantWater use_water(const Room *room, const PlantState *state)
{
    const Plant *plant = room->plant;
    double latent_j = water_latent_heat_j_per_kg(MAX(room->sink_c, 0));
    double bleed_ratio = 1 / (plant->concentration_cycles - 1);
    if (has_tower(plant)) {
        double evaporated = (room->heat + state->chiller) / latent_j;
        double drift = plant->drift_ratio * rated_rejection(room) /
                       (WATER_HEAT_J_PER_KG_K * plant->tower_range_k);
        return (PlantWater){.tower_l_per_j = evaporated + MAX(evaporated * bleed_ratio, drift)};
    }
    if (plant->plant == PLANT_AIR_COOLED) {
        return (PlantWater){0};
    }
    double wetted_per_k = state->free_cooling_ratio > 0 ? room->air_heat_per_k : 0;
    if (state->chiller > 0) {
        wetted_per_k += state->outdoor_fan_speed_ratio * room->density_ratio *
                        rated_rejection(room) / plant->condenser_approach_k;
    }
    return (PlantWater){
        .pad_l_per_j_k = wetted_per_k * (1 + bleed_ratio) / latent_j,
        .pad_outlet_c = state->chiller > 0 ? room->sink_c : state->supply_air_c,
    };
}

/* Slows the outdoor fans from full speed while that can pay, and leaves no curve or limit. */
static PlantState choose_fan_speed(const Room *room, const PlantState *indoors)
{
    double hottest_c = has_tower(room->plant) ? CHILLER_HOTTEST_CONDENSER_C : INFINITY;
    PlantState best = run_outdoors(room, *indoors, 1);
    for (int step = 1; step <= FAN_STEPS; step++) {
        PlantState state =
            run_outdoors(room, *indoors, 1 - (1 - LEAST_FAN_SPEED) * step / FAN_STEPS);
        bool hopeless = state.chiller > best.chiller + best.outdoor_fans;
        if (hopeless || state.overloaded || state.condenser_c > hottest_c) {
            break;
        }
        if (plant_cooling_power(&state) <= plant_cooling_power(&best)) {
            best = state;
        }
    }
    best.water = use_water(room, &best);
    return best;
}

static PlantState calibrated(const Plant *plant, PlantState state)
{
    state.losses *= plant->loss_scale;
    state.room_fans *= plant->cooling_scale;
    state.pumps *= plant->cooling_scale;
    state.chiller *= plant->cooling_scale;
    state.outdoor_fans *= plant->cooling_scale;
    return state;
}

PlantState plant_operate(const Plant *plant, double sink_c, double load)
{
    Room room = {
        .plant = plant,
        .sink_c = CLAMP(sink_c, PLANT_COLDEST_C, PLANT_HOTTEST_C),
        .density_ratio = plant->pressure_pa / SEA_LEVEL_PRESSURE_PA,
    };
    double span_k = plant->max_supply_air_c - plant->min_supply_air_c;
    PlantState best = {.chiller = INFINITY};
    for (int step = 0; step <= SUPPLY_STEPS; step++) {
        double supply_air_c = plant->max_supply_air_c - span_k * step / SUPPLY_STEPS;
        PlantState indoors = run_room(&room, load, supply_air_c);
        if (indoors.room_fans >= plant_cooling_power(&best)) {
            continue;
        }
        PlantState state = choose_fan_speed(&room, &indoors);
        if (plant_cooling_power(&state) < plant_cooling_power(&best)) {
            best = state;
        }
    }
    best.clamped |= room.sink_c != sink_c;
    best.overloaded |= load > 1;
    return calibrated(plant, best);
}

double plant_capacity(const Plant *plant, double sink_c)
{
    double high = 1;
    double low = plant_operate(plant, sink_c, high).overloaded ? 0 : high;
    if (low < high && plant_operate(plant, sink_c, low).overloaded) {
        return 0;
    }
    while (high - low > CAPACITY_TOLERANCE) {
        double middle = (low + high) / 2;
        *(plant_operate(plant, sink_c, middle).overloaded ? &high : &low) = middle;
    }
    return low;
}

double plant_cooling_power(const PlantState *state)
{
    return state->room_fans + state->pumps + state->chiller + state->outdoor_fans;
}

double plant_overhead(const PlantState *state)
{
    return state->losses + plant_cooling_power(state);
}

double plant_water_l_per_j(const PlantWater *water, double dry_bulb_c)
{
    return water->tower_l_per_j + water->pad_l_per_j_k * MAX(dry_bulb_c - water->pad_outlet_c, 0);
}
