/* What a planner may believe about a signal's future. */
#pragma once

#include "models/series.h"

typedef struct {
    Time known_at; /* later values are hidden; TIME_NEVER shows them all */
    Time start;
    Time step_s;
    int count;
} ForecastWindow;

/* Writes the signal's expected mean over each step of the window: the value where it is known,
 * and otherwise the builtin forecast from the end of what is known. */
void forecast_means(const Series *series, const ForecastWindow *window, double *means);
