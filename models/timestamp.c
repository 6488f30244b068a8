#include "models/timestamp.h"

#include <string.h>
#include <time.h>

#define DATE_LENGTH (sizeof "2030-01-01" - 1)
#define THROUGH_MINUTES_LENGTH (sizeof "2030-01-01T08:00" - 1)
#define LAST_WRITABLE_TIME 253402300799 /* the end of the year 9999 */

/* GLib wants seconds and capitals, which RFC 3339 and several feeds do not insist on. */
static GDateTime *parse_leniently(const char *text, GTimeZone *zone)
{
    g_autoptr(GString) strict = g_string_ascii_up(g_string_new(text));
    if (strict->len >= THROUGH_MINUTES_LENGTH && strict->str[DATE_LENGTH + 3] == ':' &&
        strict->str[THROUGH_MINUTES_LENGTH] != ':') {
        g_string_insert(strict, THROUGH_MINUTES_LENGTH, ":00");
    }
    return g_date_time_new_from_iso8601(strict->str, zone);
}

static bool fail_to_parse(const char *text, GError **error)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) without_zone = parse_leniently(text, utc);
    if (without_zone) {
        return fail(error, ERROR_INPUT, "\"%s\" has no time zone; add Z or an offset like +01:00",
                    text);
    }
    return fail(error, ERROR_INPUT, "\"%s\" is not a time like 2030-01-01T08:00:00Z", text);
}

bool time_parse(const char *text, GTimeZone *zone, Time *time, GError **error)
{
    g_autoptr(GDateTime) parsed = g_date_time_new_from_iso8601(text, zone);
    if (!parsed) {
        parsed = parse_leniently(text, zone);
    }
    if (!parsed) {
        return fail_to_parse(text, error);
    }
    *time = g_date_time_to_unix(parsed);
    if (*time < 0 || *time > LAST_WRITABLE_TIME) {
        return fail(error, ERROR_INPUT, "\"%s\" is not between the years 1970 and 9999", text);
    }
    return true;
}

TimeText time_format(Time time)
{
    TimeText result;
    time_t seconds = CLAMP(time, 0, LAST_WRITABLE_TIME);
    struct tm fields;
    strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &fields));
    return result;
}

json_t *time_to_json(Time time)
{
    return time == TIME_NEVER ? json_null() : json_string_nocheck(time_format(time).text);
}
