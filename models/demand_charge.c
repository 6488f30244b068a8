#include "models/demand_charge.h"

#include <float.h>

#define DEFAULT_INTERVAL_S (15 * MINUTE_S)

static const Field charge_fields[] = {
    {FIELD(DemandCharge, per_kw, FIELD_NUMBER), .required = true, .max = 1e9},
    {FIELD(DemandCharge, period, FIELD_CHOICE), .choices = billing_kind_names},
    {FIELD(DemandCharge, interval_s, FIELD_INT), .min = MINUTE_S, .max = HOUR_S},
    {FIELD(DemandCharge, timezone, FIELD_TEXT), .min = 1},
    {0},
};

static const Field meter_fields[] = {
    {"period_start", offsetof(PeakMeter, period.start), FIELD_TIME, .required = true},
    {"period_end", offsetof(PeakMeter, period.end), FIELD_TIME, .required = true},
    {FIELD(PeakMeter, since, FIELD_TIME)},
    {FIELD(PeakMeter, metered_until, FIELD_TIME)},
    {FIELD(PeakMeter, interval_j, FIELD_NUMBER), .max = DBL_MAX},
    {FIELD(PeakMeter, peak_w, FIELD_NUMBER), .max = DBL_MAX},
    {FIELD(PeakMeter, accrued, FIELD_NUMBER), .max = DBL_MAX},
    {0},
};

bool demand_charge_decode(DemandCharge *charge, const char *path, GError **error)
{
    charge->interval_s = DEFAULT_INTERVAL_S;
    return codec_decode(charge_fields, charge->source, path, charge, error) &&
           (HOUR_S % charge->interval_s == 0 ||
            fail_field(error, path, "interval_s", "must divide an hour, as 900 does"));
}

void demand_charge_clear(DemandCharge *charge)
{
    codec_clear(charge_fields, charge);
    g_clear_pointer(&charge->zone, g_time_zone_unref);
    g_clear_pointer(&charge->source, json_decref);
}

static double cost_per_w(const PeakMeter *meter, const DemandCharge *charge, Time until)
{
    return charge->per_kw / W_PER_KW * (double)(until - meter->since) /
           (double)(meter->period.end - meter->period.start);
}

void peak_meter_add(PeakMeter *meter, const DemandCharge *charge, Time from, Time to, double grid_w)
{
    for (; from < to; from = meter->metered_until) {
        if (from >= meter->period.end) {
            *meter = (PeakMeter){billing_period_at(charge->period, charge->zone, from), from,
                                 .owed = meter->owed};
        }
        Time interval_start = time_floor(from, charge->interval_s);
        meter->interval_j = meter->metered_until > interval_start ? meter->interval_j : 0;
        meter->metered_until = MIN(MIN(to, meter->period.end), interval_start + charge->interval_s);
        meter->interval_j += grid_w * (double)(meter->metered_until - from);
        meter->peak_w = MAX(meter->peak_w, meter->interval_j / charge->interval_s);
        double accrued = meter->peak_w * cost_per_w(meter, charge, meter->metered_until);
        meter->owed += MAX(accrued - meter->accrued, 0);
        meter->accrued = MAX(accrued, meter->accrued);
    }
}

double peak_meter_daily_cost_per_w(const PeakMeter *meter, const DemandCharge *charge)
{
    double days_left = (double)(meter->period.end - meter->metered_until) / DAY_S;
    return cost_per_w(meter, charge, meter->period.end) / MAX(days_left, 1);
}

json_t *peak_meter_to_json(const PeakMeter *meter)
{
    return codec_encode(meter_fields, meter);
}

bool peak_meter_from_json(const json_t *json, PeakMeter *meter, GError **error)
{
    return codec_decode(meter_fields, json, "", meter, error);
}
