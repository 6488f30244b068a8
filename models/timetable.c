#include "models/timetable.h"

#include <string.h>

#include "models/calendar.h"

#define PERIOD_COUNT_LIMIT 1000
#define EVERY (~0U)

typedef struct {
    unsigned weekdays; /* a bit for each, from Monday */
    unsigned months;
    int from_s;
    int to_s; /* at or before `from_s` if the period runs past midnight */
    double value;
} Period;

struct Timetable {
    GTimeZone *zone;
    double value; /* outside every period */
    Period *periods;
    int period_count;
};

typedef struct {
    char *timezone;
    double value;
    json_t *periods;
} TimetableEntry;

typedef struct {
    char **days;
    char **months;
    char *from;
    char *to;
    double value;
} PeriodEntry;

static const char *const day_names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday",    NULL};
static const char *const month_names[] = {"january",  "february", "march",  "april",     "may",
                                          "june",     "july",     "august", "september", "october",
                                          "november", "december", NULL};

/* The name that begins with the `length` letters at `text`, or -1. */
static int find_name(const char *const *names, const char *text, size_t length)
{
    for (int i = 0; names[i] && length >= strlen("mon"); i++) {
        if (g_ascii_strncasecmp(names[i], text, length) == 0) {
            return i;
        }
    }
    return -1;
}

/* Items such as "sat" and "nov-mar". Returns 0 if one is not understood. */
static unsigned parse_names(char **items, const char *const *names)
{
    unsigned bits = items ? 0 : EVERY;
    for (; items && *items; items++) {
        const char *dash = strchr(*items, '-');
        int index = find_name(names, *items, strcspn(*items, "-"));
        int last = dash ? find_name(names, dash + 1, strlen(dash + 1)) : index;
        if (index < 0 || last < 0) {
            return 0;
        }
        for (bits |= 1U << last; index != last; index = names[index + 1] ? index + 1 : 0) {
            bits |= 1U << index;
        }
    }
    return bits;
}

/* Seconds since midnight, or -1. */
static int parse_clock(const char *text)
{
    if (!g_regex_match_simple("^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$", text, 0, 0)) {
        return -1;
    }
    char *colon;
    gint64 hours = g_ascii_strtoll(text, &colon, 10);
    return (int)(hours * HOUR_S + g_ascii_strtoll(colon + 1, NULL, 10) * MINUTE_S);
}

static Field value_field(const Field *value, size_t offset)
{
    return (Field){value->name, offset, FIELD_NUMBER, true, .min = value->min, .max = value->max};
}

static bool period_from_json(const json_t *json, const Field *value, const char *path,
                             Period *period, GError **error)
{
    const Field period_fields[] = {
        {FIELD(PeriodEntry, days, FIELD_TEXTS), .min = 1},
        {FIELD(PeriodEntry, months, FIELD_TEXTS), .min = 1},
        {FIELD(PeriodEntry, from, FIELD_TEXT)},
        {FIELD(PeriodEntry, to, FIELD_TEXT)},
        value_field(value, offsetof(PeriodEntry, value)),
        {0},
    };
    PeriodEntry entry = {0};
    bool decoded = codec_decode(period_fields, json, path, &entry, error);
    *period = (Period){
        .weekdays = parse_names(entry.days, day_names),
        .months = parse_names(entry.months, month_names),
        .from_s = entry.from ? parse_clock(entry.from) : 0,
        .to_s = entry.to ? parse_clock(entry.to) : DAY_S,
        .value = entry.value,
    };
    codec_clear(period_fields, &entry);
    if (!decoded) {
        return false;
    }
    if (!period->weekdays) {
        return fail_field(error, path, "days", "must be days or ranges, such as [mon-fri, sun]");
    }
    if (!period->months) {
        return fail_field(error, path, "months", "must be months or ranges, such as [nov-mar]");
    }
    if (period->from_s < 0 || period->to_s < 0) {
        return fail_field(error, path, period->from_s < 0 ? "from" : "to",
                          "must be a time of day from 00:00 to 24:00");
    }
    return period->from_s != period->to_s ||
           fail_field(error, path, "to", "is the same as from; leave both out for the whole day");
}

static bool add_periods(Timetable *timetable, const json_t *periods, const Field *value,
                        const char *path, GError **error)
{
    size_t count = json_array_size(periods);
    if (count > PERIOD_COUNT_LIMIT) {
        return fail_field(error, path, "periods", "has more than %d items", PERIOD_COUNT_LIMIT);
    }
    if (count > 0 && !timetable->zone) {
        return fail_field(error, path, "timezone", "is required with periods");
    }
    timetable->periods = g_new(Period, count);
    timetable->period_count = (int)count;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *item = g_strdup_printf("%s.periods[%zu]", path, i);
        if (!period_from_json(json_array_get(periods, i), value, item, &timetable->periods[i],
                              error)) {
            return false;
        }
    }
    return true;
}

Timetable *timetable_new(const json_t *json, const Field *value, GTimeZone *zone, const char *path,
                         GError **error)
{
    g_autoptr(Timetable) timetable = g_new(Timetable, 1);
    *timetable = (Timetable){.zone = zone ? g_time_zone_ref(zone) : NULL};
    const Field fields[] = {
        {FIELD(TimetableEntry, timezone, FIELD_TEXT), .min = 1},
        value_field(value, offsetof(TimetableEntry, value)),
        {FIELD(TimetableEntry, periods, FIELD_ARRAY)},
        {0},
    };
    TimetableEntry entry = {0};
    bool decoded = !json || (codec_decode(fields, json, path, &entry, error) &&
                             add_periods(timetable, entry.periods, value, path, error));
    timetable->value = entry.value;
    codec_clear(fields, &entry);
    return decoded ? g_steal_pointer(&timetable) : NULL;
}

void timetable_free(Timetable *timetable)
{
    if (timetable) {
        g_clear_pointer(&timetable->zone, g_time_zone_unref);
        g_free(timetable->periods);
        g_free(timetable);
    }
}

static bool period_holds(const Period *period, const GDate *date, Time second)
{
    bool begun = second >= period->from_s;
    bool ended = second >= period->to_s;
    return (period->from_s < period->to_s ? begun && !ended : begun || !ended) &&
           period->weekdays >> (g_date_get_weekday(date) - G_DATE_MONDAY) & 1 &&
           period->months >> (g_date_get_month(date) - G_DATE_JANUARY) & 1;
}

/* In local time. The first period that holds gives the value. */
static SeriesPoint local_value_at(const Timetable *timetable, Time local)
{
    Time midnight = time_floor(local, DAY_S);
    GDate date = time_to_date(local);
    SeriesPoint point = {midnight, midnight + DAY_S, timetable->value, false};
    for (int i = timetable->period_count - 1; i >= 0; i--) {
        const Period *period = &timetable->periods[i];
        point.value = period_holds(period, &date, local - midnight) ? period->value : point.value;
        const Time edges[] = {midnight + period->from_s, midnight + period->to_s};
        for (size_t edge = 0; edge < G_N_ELEMENTS(edges); edge++) {
            if (edges[edge] <= local) {
                point.start = MAX(point.start, edges[edge]);
            } else {
                point.end = MIN(point.end, edges[edge]);
            }
        }
    }
    return point;
}

static int zone_interval(GTimeZone *zone, Time time)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time);
}

/* The farthest time toward `goal` before clocks change. GLib does not list a zone's changes. */
static Time reach(GTimeZone *zone, int interval, Time time, Time goal)
{
    if (goal == time || zone_interval(zone, goal) == interval) {
        return goal;
    }
    while (llabs(goal - time) > 1) {
        Time middle = time + (goal - time) / 2;
        *(zone_interval(zone, middle) == interval ? &time : &goal) = middle;
    }
    return time;
}

SeriesPoint timetable_at(const Timetable *timetable, Time time)
{
    if (timetable->period_count == 0) {
        return (SeriesPoint){-TIME_NEVER, TIME_NEVER, timetable->value, false};
    }
    int interval = zone_interval(timetable->zone, time);
    int offset_s = g_time_zone_get_offset(timetable->zone, interval);
    SeriesPoint point = local_value_at(timetable, time + offset_s);
    point.start = reach(timetable->zone, interval, time, point.start - offset_s);
    point.end = reach(timetable->zone, interval, time, point.end - offset_s - 1) + 1;
    return point;
}
