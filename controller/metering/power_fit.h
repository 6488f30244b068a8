/* A server model's power, fitted to samples. It has two forms: a curve over load and frequency
 * for the planners, and an estimator that also draws on RAPL and performance counters. */
#pragma once

#include "controller/metering/least_squares.h"
#include "models/power_sample.h"
#include "models/server.h"

#define CURVE_POINTS 11

/* With fewer samples the curve just joins them, and its error is unknown. */
#define FIT_SAMPLE_MINIMUM 8

typedef struct {
    double power_w[CURVE_POINTS];
    double dvfs_exponent;
    double top_ghz;     /* NAN if neither the samples nor a configured model have one */
    double lowest_load; /* of the samples; beyond them the curve has the configured one's shape */
    double highest_load;
    bool reaches_top;     /* some samples under load were near the top frequency */
    bool fitted_exponent; /* the samples' frequencies differed enough */
    double coefficients[REGRESSION_COLUMN_LIMIT]; /* of the estimator; zero if left out */
    int samples;
    /* Mean absolute errors, as ratios, on samples that the fit had not seen; NAN if unknown. */
    double curve_error;
    double estimator_error;
    double configured_error;
} PowerFit;

/* `configured` may be NULL. Fails if the samples are too few or too alike. */
bool power_fit(const PowerSample *samples, int count, const ServerModel *configured, PowerFit *fit,
               GError **error);

/* Whether the curve should replace the configured one: it predicts unseen samples better, and
 * is no guess from a host that has only ever run slowly. */
bool power_fit_is_better(const PowerFit *fit);

/* Watts by the curve, from utilisation and frequency alone. */
double power_fit_curve_w(const PowerFit *fit, const PowerSample *sample);

/* Watts by whichever predicted best of the estimator, the curve and `configured`, of those that
 * the sample has the inputs for. `fit` may be NULL. */
double power_estimate_w(const PowerFit *fit, const ServerModel *configured,
                        const PowerSample *sample);

json_t *power_fit_to_json(const PowerFit *fit);
