#include "api/cli/slurm_time.h"

#include <string.h>

#include "models/codec.h"
#include "sql/database.h"

#define HALF_DAY_HOURS 12
#define CENTURY_YEAR 2000

/* The groups of a whole match, from 1, with "" for those that took no part; or NULL. */
static char **match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) info = NULL;
    if (!g_regex_match(regex, text, 0, &info)) {
        return NULL;
    }
    g_autoptr(GStrvBuilder) groups = g_strv_builder_new();
    for (int i = 0; i <= g_regex_get_capture_count(regex); i++) {
        g_autofree char *group = g_match_info_fetch(info, i);
        g_strv_builder_add(groups, group ? group : "");
    }
    return g_strv_builder_end(groups);
}

static int number(const char *digits)
{
    return (int)g_ascii_strtoll(digits, NULL, 10);
}

json_t *slurm_duration(const char *text, GError **error)
{
    if (g_regex_match_simple("^(unlimited|infinite|-1)$", text, G_REGEX_CASELESS, 0)) {
        return json_integer(0);
    }
    g_auto(GStrv) parts =
        match("^(?:(\\d{1,9})-)?(\\d{1,9})(?::(\\d{1,9}))?(?::(\\d{1,9}))?$", text);
    if (!parts) {
        fail(error, ERROR_INPUT, "\"%s\" is not minutes, M:S, H:M:S, D-H, D-H:M or D-H:M:S", text);
        return NULL;
    }
    Time unit_s = *parts[1] || *parts[4] ? HOUR_S : MINUTE_S;
    Time seconds = (Time)number(parts[1]) * DAY_S + number(parts[2]) * unit_s +
                   number(parts[3]) * (unit_s / MINUTE_S) + number(parts[4]);
    return json_integer((seconds + MINUTE_S - 1) / MINUTE_S * MINUTE_S);
}

static bool read_offset(const char *text, Time *time)
{
    static const struct {
        const char *name;
        Time seconds;
    } units[] = {{"seconds", 1},
                 {"minutes", MINUTE_S},
                 {"hours", HOUR_S},
                 {"days", DAY_S},
                 {"weeks", 7 * DAY_S}};
    g_auto(GStrv) parts = match("^now(?:\\+(\\d{1,9}) ?([a-z]*))?$", text);
    for (size_t i = 0; parts && i < G_N_ELEMENTS(units); i++) {
        if (g_ascii_strncasecmp(units[i].name, parts[2], strlen(parts[2])) == 0) {
            *time = wall_clock() + number(parts[1]) * units[i].seconds;
            return true;
        }
    }
    return false;
}

/* As typed_time reads it, or NULL. */
static char *rewrite_clock(const char *text)
{
    static const char *const words[][2] = {
        {"midnight", "00:00"}, {"elevenses", "11:00"},         {"noon", "12:00"},
        {"fika", "15:00"},     {"tomorrow", "tomorrow 00:00"}, {"teatime", "16:00"},
        {"today", "+0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i][0]) == 0) {
            return g_strdup(words[i][1]);
        }
    }
    g_auto(GStrv) parts = match("^(0?\\d|1[0-2])(:\\d\\d(?::\\d\\d)?) ?(?:am|(pm))$", text);
    return parts
               ? g_strdup_printf(
                     "%02d%s", number(parts[1]) % HALF_DAY_HOURS + (*parts[3] ? HALF_DAY_HOURS : 0),
                     parts[2])
               : NULL;
}

/* Likewise. The month comes first. */
static char *rewrite_date(const char *text)
{
    if (g_regex_match_simple("^\\d{4}-\\d\\d-\\d\\d$", text, G_REGEX_RAW, 0)) {
        return g_strconcat(text, "T00:00", NULL);
    }
    g_auto(GStrv) parts =
        match("^(\\d\\d)[/.]?(\\d\\d)(?:[/.]?(\\d\\d))?(?:-(\\d\\d:\\d\\d(?::\\d\\d)?))?$", text);
    if (!parts) {
        return NULL;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    bool has_passed = number(parts[1]) < g_date_time_get_month(now) ||
                      (number(parts[1]) == g_date_time_get_month(now) &&
                       number(parts[2]) < g_date_time_get_day_of_month(now));
    int year = *parts[3] ? CENTURY_YEAR + number(parts[3]) : g_date_time_get_year(now) + has_passed;
    return g_strdup_printf("%d-%s-%sT%s", year, parts[1], parts[2], *parts[4] ? parts[4] : "00:00");
}

json_t *slurm_moment(const char *text, GError **error)
{
    Time time;
    if (read_offset(text, &time)) {
        return time_to_json(time);
    }
    g_autofree char *clock = rewrite_clock(text);
    g_autofree char *date = rewrite_date(text);
    json_t *moment = typed_time(clock ? clock : date ? date : text, NULL);
    if (!moment) {
        fail(error, ERROR_INPUT,
             "\"%s\" is not a time such as now+2hours, 16:00, tomorrow or 2030-01-01T08:00", text);
    }
    return moment;
}
