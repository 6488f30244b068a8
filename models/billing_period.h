/* The calendar periods over which use is counted. */
#pragma once

#include "models/timestamp.h"

typedef enum {
    BILLING_MONTH,
    BILLING_DAY,
    BILLING_WEEK, /* from Monday */
    BILLING_YEAR,
} BillingKind;

extern const char *const billing_kind_names[];

typedef struct {
    Time start;
    Time end;
} BillingPeriod;

/* The one that holds `time`, from midnight to midnight in `zone`, or in UTC if that is NULL. */
BillingPeriod billing_period_at(BillingKind kind, GTimeZone *zone, Time time);
