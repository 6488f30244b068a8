/* Calendar periods as people name them. */
#pragma once

#include "models/billing_period.h"

#define PERIOD_EXAMPLES "2030, 2030-Q1, 2030-01, 2030-01-15, yesterday, this week or last month"

/* Reads any of PERIOD_EXAMPLES, from midnight to midnight in `zone`, or in UTC if that is NULL.
 * Those that depend on `now` are refused if it is TIME_NEVER. */
bool named_period_parse(const char *text, GTimeZone *zone, Time now, BillingPeriod *period);

/* Where such a period starts, or else a time, which is in `zone` unless it has an offset. */
bool named_period_start(const char *text, GTimeZone *zone, Time now, Time *start);
