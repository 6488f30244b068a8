#include "models/billing_period.h"

#include "models/calendar.h"

#define WEEK_DAYS 7
#define YEAR_MONTHS 12

const char *const billing_kind_names[] = {"month", "day", "week", "year", NULL};

static int offset_s(GTimeZone *zone, Time time)
{
    return zone ? g_time_zone_get_offset(
                      zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time))
                : 0;
}

static Time midnight(const GDate *date, GTimeZone *zone)
{
    Time local = ((Time)g_date_get_julian(date) - UNIX_EPOCH_JULIAN_DAY) * DAY_S;
    return local - offset_s(zone, local - offset_s(zone, local));
}

BillingPeriod billing_period_at(BillingKind kind, GTimeZone *zone, Time time)
{
    GDate first = time_to_date(time + offset_s(zone, time));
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
