#include "controller/scheduler/curve.h"

Curve curve_new(int slots)
{
    double *values = g_new0(double, 2 * (slots + 1));
    return (Curve){slots, values, values + slots + 1};
}

Curve curve_copy(const Curve *curve)
{
    double *values = g_memdup2(curve->rate, 2 * (curve->slots + 1) * sizeof(double));
    return (Curve){curve->slots, values, values + curve->slots + 1};
}

void curve_clear(Curve *curve)
{
    g_free(curve->rate);
}

void curve_finish(Curve *curve)
{
    double sum = 0;
    for (int slot = 0; slot < curve->slots; slot++) {
        curve->sum[slot] = sum;
        sum += curve->rate[slot] * SLOT_S;
    }
    curve->sum[curve->slots] = sum;
    curve->rate[curve->slots] = (sum - curve->sum[curve->slots - SLOTS_PER_DAY]) / DAY_S;
}
