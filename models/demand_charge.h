/* What a utility charges for the highest power that a site draws from the grid in each period. */
#pragma once

#include "models/billing_period.h"
#include "models/codec.h"

#define W_PER_KW 1e3

typedef struct {
    json_t *source; /* as configured, or NULL; the file loader makes the other members */
    double per_kw;  /* 0 for no charge */
    BillingKind period;
    int interval_s; /* over which power is averaged */
    char *timezone;
    GTimeZone *zone;
} DemandCharge;

/* Decodes `source`. The caller looks the zone up. */
bool demand_charge_decode(DemandCharge *charge, const char *path, GError **error);
void demand_charge_clear(DemandCharge *charge);

/* A site's peak in the present period. The charge accrues evenly over the period, and catches up
 * when the peak rises, so a period that is metered only in part is charged in part. Zero it. */
typedef struct {
    BillingPeriod period;
    Time since; /* when metering began in this period */
    Time metered_until;
    double interval_j; /* so far in the interval that is open */
    double peak_w;
    double accrued; /* in this period */
    double owed;    /* accrued and not yet in the ledger */
} PeakMeter;

void peak_meter_add(PeakMeter *meter, const DemandCharge *charge, Time from, Time to,
                    double grid_w);

/* What one more watt of peak adds to this period's bill, for each day that is left to use it. */
double peak_meter_daily_cost_per_w(const PeakMeter *meter, const DemandCharge *charge);

json_t *peak_meter_to_json(const PeakMeter *meter);
bool peak_meter_from_json(const json_t *json, PeakMeter *meter, GError **error);
