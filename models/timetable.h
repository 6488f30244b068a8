/* A value by the local time of day, the weekday and the month. */
#pragma once

#include "models/codec.h"
#include "models/series.h"

typedef struct Timetable Timetable;

/* `json` has `timezone`, `periods`, and the value outside them; NULL means zero throughout.
 * `value` gives the key and the range of values. `zone` is the one that the caller looked up. */
Timetable *timetable_new(const json_t *json, const Field *value, GTimeZone *zone, const char *path,
                         GError **error);
void timetable_free(Timetable *timetable);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timetable, timetable_free)

/* The value at `time`, and an interval in which it holds. */
SeriesPoint timetable_at(const Timetable *timetable, Time time);
