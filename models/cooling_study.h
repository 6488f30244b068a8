/* A plant over a stretch of weather: its seasons, and its fit to measured PUE. */
#pragma once

#include "models/cooling.h"

#define MONTHS_PER_YEAR 12

/* Means over time, at a steady load. */
typedef struct {
    double hours;
    double temperature_c;
    double pue;
    double marginal_pue;
    double water_l_per_kwh; /* of IT energy */
    double highest_pue;
    double clamped_hours;
    double limited_hours; /* in which it could not cool its rated load */
} Season;

typedef struct {
    Season months[MONTHS_PER_YEAR]; /* by UTC */
    Season whole;
} SeasonalStudy;

/* `cooling` is a plant that has been given `weather`, which is from a file. */
SeasonalStudy cooling_study_seasons(const Cooling *cooling, const Weather *weather, double load);

typedef struct {
    int measurements;
    double cooling_scale;
    double loss_scale;
    double error_before; /* root mean square, of PUE */
    double error_after;
} Calibration;

/* Fits the plant's two scales by least squares, to the values of `pue` that are no estimates and
 * that the weather covers. */
Calibration cooling_calibrate(const Plant *plant, const Weather *weather, const Series *pue,
                              const Series *load);
