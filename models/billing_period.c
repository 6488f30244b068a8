#include "models/billing_period.h"

#include "models/calendar.h"

#define WEEK_DAYS 7
#define YEAR_MONTHS 12

const char *const billing_kind_names[] = {"month", "day", "week", "year", NULL};

static Time midnight(const GDate *date, GTimeZone *zone)
{
    Time local = date_to_time(date);
    return local - zone_offset_s(zone, local - zone_offset_s(zone, local));
}

BillingPeriod billing_period_at(BillingKind kind, GTimeZone *zone, Time time)
{
    GDate first = time_to_date(time + zone_offset_s(zone, time));
    const guint days_begun[] = {
        [BILLING_MONTH] = g_date_get_day(&first),
        [BILLING_DAY] = 1,
        [BILLING_WEEK] = g_date_get_weekday(&first),
        [BILLING_YEAR] = g_date_get_day_of_year(&first),
    };
    g_date_subtract_days(&first, days_begun[kind] - 1);
    GDate next = first;
    if (kind == BILLING_DAY || kind == BILLING_WEEK) {
        g_date_add_days(&next, kind == BILLING_DAY ? 1 : WEEK_DAYS);
    } else {
        g_date_add_months(&next, kind == BILLING_MONTH ? 1 : YEAR_MONTHS);
    }
    /* Where clocks change at midnight, an edge can be off by that change. */
    return (BillingPeriod){MIN(midnight(&first, zone), time), MAX(midnight(&next, zone), time + 1)};
}
