/* Forecasts that someone issued for a signal, each known only from its time of issue. */
#pragma once

#include "models/series.h"

typedef struct {
    Time issued_at;
    SeriesPoint point;
} IssuedPoint;

/* Takes over `points`, an array of IssuedPoint in any order. */
Issued *issued_new(GArray *points);
void issued_free(Issued *issued);

/* The latest forecast for `time` that had been issued by `known_at`, or NULL. */
const SeriesPoint *issued_find(const Issued *issued, Time time, Time known_at);
