/* A rate over the planning window, by slot, with running sums so that any span costs O(1). Times
 * are seconds from the window's start. */
#pragma once

#include "models/timestamp.h"

#define SLOT_S (15 * MINUTE_S)
#define SLOTS_PER_DAY (DAY_S / SLOT_S)

/* Planners look for cheap starts this far ahead. */
#define HORIZON_S (2 * DAY_S)

/* Twice the horizon, so that a late start is scored on its whole run. */
#define CURVE_SLOTS (2 * HORIZON_S / SLOT_S)

typedef struct {
    double rate[CURVE_SLOTS + 1]; /* the last holds for ever */
    double sum[CURVE_SLOTS + 1];  /* up to each slot's start */
} Curve;

/* Call after writing the rates of the CURVE_SLOTS. Beyond them holds the last day's mean. */
void curve_finish(Curve *curve);

static inline double curve_sum_until(const Curve *curve, Time offset_s)
{
    Time slot = MIN(offset_s / SLOT_S, CURVE_SLOTS);
    return curve->sum[slot] + curve->rate[slot] * (double)(offset_s - slot * SLOT_S);
}

static inline double curve_sum(const Curve *curve, Time from_s, Time to_s)
{
    return curve_sum_until(curve, to_s) - curve_sum_until(curve, from_s);
}
