/* Performance curves of chillers and of a cooling tower. Each clamps its inputs to the range that
 * it was fitted on, since a search for the least power would exploit what lies outside. */
#pragma once

#include <stdbool.h>

#define CHILLER_HOTTEST_CONDENSER_C 32.22

typedef struct {
    double heat; /* as a share of the chiller's reference capacity */
    double chilled_water_c;
    double condenser_c; /* entering water, or the condensing temperature of an air-cooled one */
} ChillerDuty;

typedef struct {
    double power; /* as a share of its reference power, which is capacity over COP */
    bool clamped;
    bool overloaded;
} ChillerResult;

/* The DOE-2 model of a variable-speed centrifugal chiller. */
ChillerResult water_cooled_chiller(ChillerDuty duty);

/* A constant share of Carnot's efficiency. */
ChillerResult air_cooled_chiller(ChillerDuty duty);

/* YorkCalc: how far above the wet bulb the water leaves. The water flows at its design rate, and
 * the air at `air_ratio` of its own. Sets `clamped`, but never clears it. */
double tower_approach_k(double wet_bulb_c, double range_k, double air_ratio, bool *clamped);
