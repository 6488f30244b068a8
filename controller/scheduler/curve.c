#include "controller/scheduler/curve.h"

void curve_finish(Curve *curve)
{
    curve->sum[0] = 0;
    for (int slot = 0; slot < CURVE_SLOTS; slot++) {
        curve->sum[slot + 1] = curve->sum[slot] + curve->rate[slot] * SLOT_S;
    }
    curve->rate[CURVE_SLOTS] =
        (curve->sum[CURVE_SLOTS] - curve->sum[CURVE_SLOTS - SLOTS_PER_DAY]) / DAY_S;
}
