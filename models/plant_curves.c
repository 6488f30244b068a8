#include "models/plant_curves.h"

#include <glib.h>

#include "models/psychrometrics.h"

#define CHILLER_COLDEST_WATER_C 4.44
#define CHILLER_WARMEST_WATER_C 10.0
#define CHILLER_COLDEST_CONDENSER_C 12.78
#define CHILLER_LEAST_LOAD 0.2
#define CHILLER_MOST_LOAD 1.04

#define REFERENCE_WATER_C 6.67
#define REFERENCE_CONDENSING_C 50.0
#define EVAPORATOR_APPROACH_K 3.0
#define LEAST_LIFT_K 20.0

#define TOWER_COLDEST_C (-34.4)
#define TOWER_HOTTEST_C 26.7
#define TOWER_LEAST_K 1.1 /* of both range and approach */
#define TOWER_MOST_RANGE_K 22.2
#define TOWER_MOST_APPROACH_K 40.0
#define TOWER_MOST_FLOW_RATIO 8.0

/* Carrier 19XR, 1407 kW, COP 6.04, from the EnergyPlus chiller data. */
static const double capacity_curve[] = {1.042261,    2.644821e-3,  -1.468026e-3,
                                        1.366256e-2, -8.302334e-4, 1.573579e-3};
static const double input_curve[] = {1.026340,     -1.612819e-2, -1.092591e-3,
                                     -1.784393e-2, 7.961842e-4,  -9.586049e-5};
static const double part_load_curve[] = {0.118888, 0.6723542, 0.2068754};

/* By the powers of flow ratio, range and wet bulb. */
static const double approach_curve[3][3][3] = {
    {{-0.359741205, -0.055053608, 0.0023850432},
     {0.173926877, -0.0248473764, 0.00048430224},
     {-0.005589849456, 0.0005770079712, -0.00001342427256}},
    {{2.84765801111111, -0.121765149, 0.0014599242},
     {1.680428651, -0.0166920786, -0.0007190532},
     {-0.025485194448, 0.0000487491696, 0.00002719234152}},
    {{-0.0653766255555556, -0.002278167, 0.0002500254},
     {-0.0910565458, 0.00318176316, 0.000038621772},
     {-0.0034285382352, 0.00000856589904, -0.000001516821552}},
};

static double quadratic(const double *terms, double x)
{
    return terms[0] + x * (terms[1] + x * terms[2]);
}

static double biquadratic(const double *terms, double x, double y)
{
    return quadratic(terms, x) + y * (terms[3] + y * terms[4] + x * terms[5]);
}

/* Three limits are ordinary operation and no clamp: warmer chilled water is blended, colder
 * condenser water bypasses the tower, and below its least load the chiller cycles. */
ChillerResult water_cooled_chiller(ChillerDuty duty)
{
    double water_c = CLAMP(duty.chilled_water_c, CHILLER_COLDEST_WATER_C, CHILLER_WARMEST_WATER_C);
    double condenser_c =
        CLAMP(duty.condenser_c, CHILLER_COLDEST_CONDENSER_C, CHILLER_HOTTEST_CONDENSER_C);
    double load = duty.heat / biquadratic(capacity_curve, water_c, condenser_c);
    double running_load = CLAMP(load, CHILLER_LEAST_LOAD, CHILLER_MOST_LOAD);
    return (ChillerResult){
        .power = duty.heat * biquadratic(input_curve, water_c, condenser_c) *
                 quadratic(part_load_curve, running_load) / running_load,
        .clamped =
            duty.chilled_water_c < water_c || duty.condenser_c > condenser_c || load > running_load,
        .overloaded = load > running_load,
    };
}

static double carnot_input_ratio(double chilled_water_c, double condensing_c)
{
    double evaporating_c = chilled_water_c - EVAPORATOR_APPROACH_K;
    return MAX(condensing_c - evaporating_c, LEAST_LIFT_K) / (evaporating_c + ZERO_CELSIUS_K);
}

ChillerResult air_cooled_chiller(ChillerDuty duty)
{
    return (ChillerResult){
        .power = duty.heat * carnot_input_ratio(duty.chilled_water_c, duty.condenser_c) /
                 carnot_input_ratio(REFERENCE_WATER_C, REFERENCE_CONDENSING_C),
        .overloaded = duty.heat > 1,
    };
}

/* Below its least range the tower cycles, which is no clamp either. */
double tower_approach_k(double wet_bulb_c, double range_k, double air_ratio, bool *clamped)
{
    double wet_c = CLAMP(wet_bulb_c, TOWER_COLDEST_C, TOWER_HOTTEST_C);
    double range = CLAMP(range_k, TOWER_LEAST_K, TOWER_MOST_RANGE_K);
    double flow_ratio = MIN(1 / air_ratio, TOWER_MOST_FLOW_RATIO);
    double terms[3] = {0};
    for (int flow_power = 2; flow_power >= 0; flow_power--) {
        const double(*by_range)[3] = approach_curve[flow_power];
        for (int i = 0; i < 3; i++) {
            terms[i] = terms[i] * flow_ratio + by_range[0][i] +
                       range * (by_range[1][i] + range * by_range[2][i]);
        }
    }
    /* In deep cold and at low airflow the fit turns, and would give warmer water in colder air. */
    bool turned = terms[2] > 0 && 1 + terms[1] + 2 * terms[2] * wet_c < 0;
    double fitted_c = turned ? -(1 + terms[1]) / (2 * terms[2]) : wet_c;
    double approach_k = quadratic(terms, fitted_c) + fitted_c - wet_c;
    *clamped |= wet_c != wet_bulb_c || range_k > range || approach_k > TOWER_MOST_APPROACH_K;
    return CLAMP(approach_k, TOWER_LEAST_K, TOWER_MOST_APPROACH_K);
}
