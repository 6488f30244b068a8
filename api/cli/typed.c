#include "api/cli/typed.h"

#include <math.h>
#include <string.h>

#include "api/http/duration.h"
#include "models/codec.h"
#include "sql/database.h"

#define TOMORROW "tomorrow "
#define BYTE_UNIT_STEP 1024.0
#define SPAN_LIMIT_S (1000.0 * YEAR_S)

static json_t *refuse(const char *text, const char *expected, GError **error)
{
    fail(error, ERROR_INPUT, "\"%s\" is not %s", text, expected);
    return NULL;
}

json_t *typed_text(const char *text, GError **error)
{
    json_t *json = json_string(text);
    return json ? json : refuse(text, "UTF-8 text", error);
}

json_t *typed_number(const char *text, GError **error)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(number) ? number_to_json(number)
                                                    : refuse(text, "a number", error);
}

json_t *typed_list(const char *text, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    json_auto_t *list = json_array();
    for (char **item = items; *item; item++) {
        if (*g_strstrip(*item) && json_array_append_new(list, typed_text(*item, error)) != 0) {
            return NULL;
        }
    }
    return g_steal_pointer(&list);
}

json_t *typed_duration(const char *text, GError **error)
{
    double seconds;
    return duration_parse(text, &seconds) && seconds < SPAN_LIMIT_S
               ? number_to_json(seconds)
               : refuse(text, "a duration such as 90s, 45m or 1h30m", error);
}

json_t *typed_memory(const char *text, GError **error)
{
    static const char prefixes[] = "kmgt";
    g_autofree char *lower = g_ascii_strdown(text, -1);
    char *unit;
    double number = g_ascii_strtod(lower, &unit);
    bool has_number = unit != lower && isfinite(number);
    unit += strspn(unit, " ");
    const char *prefix = strchr(prefixes, *unit ? *unit++ : 'g');
    if (!has_number || !prefix ||
        !g_strv_contains((const char *[]){"", "b", "i", "ib", NULL}, unit)) {
        return refuse(text, "a size such as 512M or 8G", error);
    }
    return number_to_json(number * pow(BYTE_UNIT_STEP, (double)(prefix - strchr(prefixes, 'g'))));
}

static bool parse_time_of_day(const char *text, int days_ahead, GTimeZone *zone, Time *time)
{
    g_autoptr(GDateTime) now = g_date_time_new_now(zone);
    g_autoptr(GDateTime) day = g_date_time_add_days(now, days_ahead);
    g_autofree char *date = g_date_time_format(day, "%FT");
    bool short_hour = strchr(text, ':') == text + 1;
    g_autofree char *whole = g_strconcat(date, short_hour ? "0" : "", text, NULL);
    return strchr(text, ':') && time_parse(whole, zone, time, NULL);
}

static bool parse_time(const char *text, Time after, Time *time)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    double seconds;
    if (*text == '+' && duration_parse(text + 1, &seconds) && seconds < SPAN_LIMIT_S) {
        *time = wall_clock() + (Time)ceil(seconds);
        return true;
    }
    if (g_str_has_prefix(text, TOMORROW)) {
        return parse_time_of_day(text + strlen(TOMORROW), 1, zone, time);
    }
    int days_ahead = (int)(MAX(after - wall_clock() - HOUR_S, 0) / DAY_S);
    while (parse_time_of_day(text, days_ahead++, zone, time)) {
        if (*time > after) {
            return true;
        }
    }
    return time_parse(text, zone, time, NULL);
}

json_t *typed_time(const char *text, GError **error)
{
    return typed_time_after(text, wall_clock(), error);
}

json_t *typed_time_after(const char *text, Time after, GError **error)
{
    Time time;
    return parse_time(text, after, &time)
               ? time_to_json(time)
               : refuse(text, "a time such as +6h, 08:00, tomorrow 08:00 or 2030-01-01T08:00Z",
                        error);
}

bool typed_set(json_t *object, const char *key, const GOptionEntry *option, TypedReader read,
               GError **error)
{
    const char *text = *(char **)option->arg_data;
    if (text && json_object_set_new(object, key, read(text, error)) != 0) {
        g_prefix_error(error, "--%s: ", option->long_name);
        return false;
    }
    return true;
}
