/* A rate over a window of time, by slot, with running sums so that any span costs O(1). Times are
 * seconds from the window's start. */
#pragma once

#include "models/timestamp.h"

#define SLOT_S (15 * MINUTE_S)
#define SLOTS_PER_HOUR (HOUR_S / SLOT_S)
#define SLOTS_PER_DAY (DAY_S / SLOT_S)

typedef struct {
    int slots;    /* at least a day's */
    double *rate; /* one more than `slots`: the last holds for ever */
    double *sum;  /* up to each slot's start */
} Curve;

/* All zeros. */
Curve curve_new(int slots);
Curve curve_copy(const Curve *curve);
void curve_clear(Curve *curve);

/* Call after writing the slots' rates. Beyond them holds the last day's mean. */
void curve_finish(Curve *curve);

static inline double curve_sum_until(const Curve *curve, Time offset_s)
{
    Time slot = MIN(offset_s / SLOT_S, curve->slots);
    return curve->sum[slot] + curve->rate[slot] * (double)(offset_s - slot * SLOT_S);
}

static inline double curve_sum(const Curve *curve, Time from_s, Time to_s)
{
    return curve_sum_until(curve, to_s) - curve_sum_until(curve, from_s);
}
