#include "models/psychrometrics.h"

#include <math.h>
#include <stdbool.h>

#define TRIPLE_POINT_C 0.01
#define VAPOUR_TO_AIR_MASS_RATIO 0.621945
#define LOWEST_DEW_POINT_C (-100.0)
#define TOLERANCE_K 1e-7
#define STEP_LIMIT 50

double standard_pressure_pa(double altitude_m)
{
    return SEA_LEVEL_PRESSURE_PA * pow(1 - 2.25577e-5 * altitude_m, 5.2559);
}

double standard_temperature_c(double altitude_m)
{
    return 15 - 0.0065 * altitude_m;
}

double saturation_pressure_pa(double temperature_c)
{
    double k = temperature_c + ZERO_CELSIUS_K;
    if (temperature_c <= TRIPLE_POINT_C) {
        return exp(-5674.5359 / k + 6.3925247 + 4.1635019 * log(k) +
                   k * (-9.677843e-3 + k * (6.2215701e-7 + k * (2.0747825e-9 - k * 9.484024e-13))));
    }
    return exp(-5800.2206 / k + 1.3914993 + 6.5459673 * log(k) +
               k * (-0.048640239 + k * (4.1764768e-5 - k * 1.4452093e-8)));
}

static double vapour_pressure_pa(Air air)
{
    return saturation_pressure_pa(air.temperature_c) * air.humidity_percent / 100;
}

double air_humidity_ratio(Air air, double pressure_pa)
{
    double vapour_pa = vapour_pressure_pa(air);
    return VAPOUR_TO_AIR_MASS_RATIO * vapour_pa / (pressure_pa - vapour_pa);
}

static double bulb_humidity_ratio(double dry_c, double wet_c, double pressure_pa, bool frozen)
{
    double saturated = air_humidity_ratio((Air){wet_c, 100}, pressure_pa);
    double sensible = 1.006 * (dry_c - wet_c);
    if (frozen) {
        return ((2830 - 0.24 * wet_c) * saturated - sensible) / (2830 + 1.86 * dry_c - 2.1 * wet_c);
    }
    return ((2501 - 2.326 * wet_c) * saturated - sensible) / (2501 + 1.86 * dry_c - 4.186 * wet_c);
}

/* By the secant method. Near freezing both a wet and a frozen bulb can fit, and the wet one wins.
 */
double air_wet_bulb_c(Air air, double pressure_pa)
{
    double dry_c = air.temperature_c;
    double wanted = air_humidity_ratio(air, pressure_pa);
    bool frozen = dry_c < 0 || wanted < bulb_humidity_ratio(dry_c, 0, pressure_pa, false);
    double wet_c = frozen ? fmin(dry_c, 0) : dry_c;
    double miss = bulb_humidity_ratio(dry_c, wet_c, pressure_pa, frozen) - wanted;
    double step_k = -1;
    for (int i = 0; i < STEP_LIMIT && fabs(step_k) > TOLERANCE_K; i++) {
        wet_c += step_k;
        double last_miss = miss;
        miss = bulb_humidity_ratio(dry_c, wet_c, pressure_pa, frozen) - wanted;
        step_k *= miss / (last_miss - miss);
    }
    return fmin(wet_c + step_k, dry_c);
}

double air_dew_point_c(Air air)
{
    double vapour_pa = vapour_pressure_pa(air);
    double low_c = LOWEST_DEW_POINT_C;
    double high_c = air.temperature_c;
    while (high_c - low_c > TOLERANCE_K) {
        double middle_c = (low_c + high_c) / 2;
        *(saturation_pressure_pa(middle_c) < vapour_pa ? &low_c : &high_c) = middle_c;
    }
    return high_c;
}

double air_enthalpy_j_per_kg(Air air, double pressure_pa)
{
    return 1006 * air.temperature_c +
           air_humidity_ratio(air, pressure_pa) * (2501000 + 1860 * air.temperature_c);
}

double water_latent_heat_j_per_kg(double temperature_c)
{
    return 2500500 - temperature_c * (2309.7 + 1.3 * temperature_c);
}
