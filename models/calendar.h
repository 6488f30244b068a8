#pragma once

#include "models/timestamp.h"

#define UNIX_EPOCH_JULIAN_DAY 719163 /* as GDate counts */

/* The date in UTC. */
static inline GDate time_to_date(Time time)
{
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, UNIX_EPOCH_JULIAN_DAY + time_floor(time, DAY_S) / DAY_S);
    return date;
}

/* Midnight UTC at the start of the date. */
static inline Time date_to_time(const GDate *date)
{
    return ((Time)g_date_get_julian(date) - UNIX_EPOCH_JULIAN_DAY) * DAY_S;
}

/* How far clocks in `zone` are ahead of UTC at `time`. NULL stands for UTC. */
static inline int zone_offset_s(GTimeZone *zone, Time time)
{
    return zone ? g_time_zone_get_offset(
                      zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time))
                : 0;
}
