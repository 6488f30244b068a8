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
