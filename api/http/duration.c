#include "api/http/duration.h"

#include <glib.h>
#include <string.h>

#include "models/units.h"

static const struct {
    const char *names; /* each between spaces */
    double seconds;
} units[] = {
    {" s sec secs second seconds ", 1}, {" m min mins minute minutes ", MINUTE_S},
    {" h hr hrs hour hours ", HOUR_S},  {" d day days ", DAY_S},
    {" w week weeks ", 7 * DAY_S},
};

/* 0 if there is no such unit. */
static double unit_seconds(const char *name, size_t length)
{
    if (memchr(name, ' ', length)) {
        return 0;
    }
    g_autofree char *word = g_strdup_printf(" %.*s ", (int)length, name);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (strstr(units[i].names, word)) {
            return units[i].seconds;
        }
    }
    return 0;
}

static bool take_number(const char **text, double *number)
{
    g_autofree char *digits = g_strndup(*text, strspn(*text, G_CSET_DIGITS "."));
    char *end;
    *number = g_ascii_strtod(digits, &end);
    *text += end - digits;
    return *digits && !*end;
}

/* All three parts are needed, since 1:30 could be hours or minutes. */
static bool parse_clock(const char *text, double *seconds)
{
    const double scales[] = {HOUR_S, MINUTE_S, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(scales); i++) {
        double number;
        if ((i > 0 && *text++ != ':') || !take_number(&text, &number)) {
            return false;
        }
        *seconds += number * scales[i];
    }
    return !*text;
}

static bool parse_terms(const char *text, double *seconds)
{
    for (bool first = true; first || *text; first = false) {
        double number;
        if (!take_number(&text, &number)) {
            return false;
        }
        text += strspn(text, " ");
        size_t length = strspn(text, G_CSET_a_2_z);
        double scale = first && !*text ? 1 : unit_seconds(text, length);
        if (scale == 0) {
            return false;
        }
        *seconds += number * scale;
        text += length + strspn(text + length, " ");
    }
    return true;
}

bool duration_parse(const char *text, double *seconds)
{
    g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
    *seconds = unit_seconds(lower, strlen(lower));
    return *seconds > 0 ||
           (strchr(lower, ':') ? parse_clock(lower, seconds) : parse_terms(lower, seconds));
}
