/* Moist air, by the formulas of ASHRAE Fundamentals, chapter 1. A humidity ratio is kg of vapour
 * per kg of dry air. Below freezing, saturation is over ice. */
#pragma once

#define ZERO_CELSIUS_K 273.15
#define SEA_LEVEL_PRESSURE_PA 101325.0

typedef struct {
    double temperature_c;
    double humidity_percent; /* relative */
} Air;

double standard_pressure_pa(double altitude_m);
double standard_temperature_c(double altitude_m);

double saturation_pressure_pa(double temperature_c);

double air_humidity_ratio(Air air, double pressure_pa);

double air_wet_bulb_c(Air air, double pressure_pa);

/* At least -100, for air with no vapour at all. */
double air_dew_point_c(Air air);

/* Per kg of dry air. */
double air_enthalpy_j_per_kg(Air air, double pressure_pa);

double water_latent_heat_j_per_kg(double temperature_c);
