#include "models/named_period.h"

#include <string.h>

#define QUARTER_MONTHS 3
#define FIRST_YEAR 1970
#define LAST_YEAR 9998
#define NOON 12

enum {
    GROUP_YEAR = 1,
    GROUP_QUARTER,
    GROUP_MONTH,
    GROUP_DAY
};

static BillingPeriod quarter_at(GTimeZone *zone, Time time)
{
    BillingPeriod quarter = {.end = billing_period_at(BILLING_YEAR, zone, time).start};
    while (quarter.end <= time) {
        quarter.start = quarter.end;
        for (int month = 0; month < QUARTER_MONTHS; month++) {
            /* A day in, since clocks may change at the very edge. */
            quarter.end = billing_period_at(BILLING_MONTH, zone, quarter.end + DAY_S).end;
        }
    }
    return quarter;
}

static bool unit_at(const char *unit, GTimeZone *zone, Time time, BillingPeriod *period)
{
    if (g_str_equal(unit, "quarter")) {
        *period = quarter_at(zone, time);
        return true;
    }
    for (BillingKind kind = 0; billing_kind_names[kind]; kind++) {
        if (g_str_equal(unit, billing_kind_names[kind])) {
            *period = billing_period_at(kind, zone, time);
            return true;
        }
    }
    return false;
}

static bool parse_relative(const char *text, GTimeZone *zone, Time now, BillingPeriod *period)
{
    const char *words = g_str_equal(text, "today")       ? "this day"
                        : g_str_equal(text, "yesterday") ? "last day"
                                                         : text;
    g_auto(GStrv) parts = g_regex_split_simple("[\\s_-]+", words, 0, 0);
    if (g_strv_length(parts) != 2 || !unit_at(parts[1], zone, now, period)) {
        return false;
    }
    return g_str_equal(parts[0], "this") ||
           (g_str_equal(parts[0], "last") &&
            unit_at(parts[1], zone, period->start - DAY_S / 2, period));
}

/* -1 if the group did not match. */
static int number_in(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits && *digits ? (int)g_ascii_strtoll(digits, NULL, 10) : -1;
}

static bool parse_dated(const char *text, GTimeZone *zone, BillingPeriod *period)
{
    g_autoptr(GRegex) form =
        g_regex_new("^([0-9]{4})(?:[- ]?q([1-4])|-([0-9]{1,2})(?:-([0-9]{1,2}))?)?$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match)) {
        return false;
    }
    int year = number_in(match, GROUP_YEAR);
    int quarter = number_in(match, GROUP_QUARTER);
    int month = number_in(match, GROUP_MONTH);
    int day = number_in(match, GROUP_DAY);
    const char *unit = day >= 0 ? "day" : month >= 0 ? "month" : quarter >= 0 ? "quarter" : "year";
    month = month >= 0 ? month : MAX(quarter * QUARTER_MONTHS, 1);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) noon =
        g_date_time_new(zone ? zone : utc, year, month, day >= 0 ? day : 1, NOON, 0, 0);
    return noon && year >= FIRST_YEAR && year <= LAST_YEAR &&
           unit_at(unit, zone, g_date_time_to_unix(noon), period);
}

bool named_period_parse(const char *text, GTimeZone *zone, Time now, BillingPeriod *period)
{
    g_autofree char *plain = g_strstrip(g_ascii_strdown(text, -1));
    return parse_dated(plain, zone, period) ||
           (now != TIME_NEVER && parse_relative(plain, zone, now, period));
}

bool named_period_start(const char *text, GTimeZone *zone, Time now, Time *start)
{
    BillingPeriod period;
    if (named_period_parse(text, zone, now, &period)) {
        *start = period.start;
        return true;
    }
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    return time_parse(text, zone ? zone : utc, start, NULL);
}
