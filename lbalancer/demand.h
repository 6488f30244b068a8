/* What a VM is likely to ask of its host's CPU, learnt from its own past alone. */
#pragma once

#include "models/codec.h"

/* A plain value that starts as zeros. Its members are this module's own; store it by its fields. */
typedef struct {
    double observed_s;
    double mean_ghz;
    double variance;
} Demand;

extern const Field demand_fields[];

/* Adds a sample: the mean use over an interval that is now over. Intervals may vary. */
void demand_observe(Demand *demand, double used_ghz, double duration_s);

typedef struct {
    double mean_ghz;
    double variance; /* in GHz squared */
} Prediction;

/* A VM that has never been observed is taken to use all of its `cpu_ghz`. */
Prediction demand_predict(const Demand *demand, double cpu_ghz);
