/* Moments in time: whole seconds since 1970, in UTC. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "models/error.h"
#include "models/units.h"

typedef int64_t Time;

/* Later than every real time, with room to add durations. Also stands for "not set". */
#define TIME_NEVER (INT64_MAX / 4)

typedef struct {
    char text[sizeof "2030-01-01T08:00:00Z"];
} TimeText;

/* Reads RFC 3339; seconds may be left out, and a space may stand for the T. A time without an
 * offset is read in `zone`, and refused if that is NULL. */
bool time_parse(const char *text, GTimeZone *zone, Time *time, GError **error);

TimeText time_format(Time time);

/* RFC 3339, or null for TIME_NEVER. */
json_t *time_to_json(Time time);

static inline Time time_floor(Time time, Time step_s)
{
    Time remainder = time % step_s;
    return time - (remainder < 0 ? remainder + step_s : remainder);
}

static inline Time time_ceil(Time time, Time step_s)
{
    return time_floor(time + step_s - 1, step_s);
}
