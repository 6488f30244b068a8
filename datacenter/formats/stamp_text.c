#include "datacenter/formats/stamp_text.h"

#include <string.h>
#include <time.h>

#include "models/calendar.h"

#define TM_FIRST_YEAR 1900
#define FIRST_YEAR 1970
#define CENTURY_YEARS 100
#define HALF_DAY_HOURS 12
#define OFFSET_LIMIT_HOURS 14
#define UNIX_SECONDS_DIGITS 10
#define UNIX_MILLISECONDS_DIGITS 13

typedef struct {
    const char *format;
    DateOrder order; /* DATE_ORDER_AUTO if it needs none */
    bool short_year; /* the year may have two digits */
} DateFormat;

static const DateFormat date_formats[] = {
    {"%Y-%m-%d", DATE_ORDER_AUTO, false},        {"%Y/%m/%d", DATE_ORDER_AUTO, false},
    {"%Y.%m.%d", DATE_ORDER_AUTO, false},        {"%m.%d.%Y", DATE_ORDER_MONTH_FIRST, true},
    {"%d.%m.%Y", DATE_ORDER_AUTO, true},         {"%d/%m/%Y", DATE_ORDER_DAY_FIRST, true},
    {"%m/%d/%Y", DATE_ORDER_MONTH_FIRST, true},  {"%d-%m-%Y", DATE_ORDER_DAY_FIRST, false},
    {"%m-%d-%Y", DATE_ORDER_MONTH_FIRST, false}, {"%d-%b-%Y", DATE_ORDER_AUTO, true},
    {"%d %b %Y", DATE_ORDER_AUTO, false},        {"%b %d, %Y", DATE_ORDER_AUTO, false},
    {"%b %d %Y", DATE_ORDER_AUTO, false},
};

static const char *scan_date_as(const char *text, const DateFormat *format, Time *midnight)
{
    struct tm fields = {0};
    const char *end = strptime(text, format->format, &fields);
    int year = fields.tm_year + TM_FIRST_YEAR;
    if (format->short_year && year < CENTURY_YEARS) {
        year += TM_FIRST_YEAR + (year + TM_FIRST_YEAR < FIRST_YEAR ? CENTURY_YEARS : 0);
    }
    if (!end || g_ascii_isdigit(*end) || year < FIRST_YEAR ||
        !g_date_valid_dmy(fields.tm_mday, fields.tm_mon + 1, year)) {
        return NULL;
    }
    GDate date = {0};
    g_date_set_dmy(&date, fields.tm_mday, fields.tm_mon + 1, year);
    *midnight = date_to_time(&date);
    return end;
}

static const char *scan_date(const char *text, DateOrder order, Time *midnight)
{
    const char *end = NULL;
    for (size_t i = 0; !end && i < G_N_ELEMENTS(date_formats); i++) {
        if (date_formats[i].order == DATE_ORDER_AUTO || date_formats[i].order == order) {
            end = scan_date_as(text, &date_formats[i], midnight);
        }
    }
    return end;
}

/* Takes up to two digits; -1 if there are none. */
static int take_digits(const char **text)
{
    int value = -1;
    for (int count = 0; count < 2 && g_ascii_isdigit(**text); count++) {
        value = MAX(value, 0) * 10 + *(*text)++ - '0';
    }
    return value;
}

/* Takes `word`, in any case, and the spaces before it. */
static bool take(const char **text, const char *word)
{
    const char *start = *text;
    while (*start == ' ') {
        start++;
    }
    size_t length = strlen(word);
    bool found = g_ascii_strncasecmp(start, word, length) == 0;
    *text = found ? start + length : *text;
    return found;
}

/* Takes the two digits of a minute or a second; -1 if they are none. */
static int take_sixtieths(const char **text)
{
    const char *start = *text;
    int value = take_digits(text);
    return *text - start == 2 && value < MINUTE_S ? value : -1;
}

static const char *scan_time_of_day(const char *text, int *seconds)
{
    int hour = take_digits(&text);
    int minute = take(&text, ":") ? take_sixtieths(&text) : -1;
    int second = take(&text, ":") ? take_sixtieths(&text) : 0;
    if (hour < 0 || minute < 0 || second < 0) {
        return NULL;
    }
    if (*text == '.' || *text == ',') {
        text += 1 + strspn(text + 1, G_CSET_DIGITS);
    }
    bool afternoon = take(&text, "pm");
    if (afternoon || take(&text, "am")) {
        if (hour > HALF_DAY_HOURS) {
            return NULL;
        }
        hour = hour % HALF_DAY_HOURS + (afternoon ? HALF_DAY_HOURS : 0);
    }
    *seconds = hour * HOUR_S + minute * MINUTE_S + second;
    return *seconds <= DAY_S ? text : NULL;
}

const char *stamp_text_scan_offset(const char *text, int *offset_s)
{
    *offset_s = 0;
    bool named = take(&text, "z") || take(&text, "utc") || take(&text, "gmt");
    bool west = take(&text, "-");
    if (!west && !take(&text, "+")) {
        return named ? text : NULL;
    }
    int hours = take_digits(&text);
    int minutes = take(&text, ":") || g_ascii_isdigit(*text) ? take_sixtieths(&text) : 0;
    *offset_s = (west ? -1 : 1) * (hours * HOUR_S + minutes * MINUTE_S);
    return hours >= 0 && hours <= OFFSET_LIMIT_HOURS && minutes >= 0 ? text : NULL;
}

static bool parse_unix_time(const char *text, StampText *stamp)
{
    size_t digits = strspn(text, G_CSET_DIGITS);
    /* From 2001 to 2033 they begin with 1, which tells them from 2023010100. */
    if (text[digits] || *text != '1' ||
        (digits != UNIX_SECONDS_DIGITS && digits != UNIX_MILLISECONDS_DIGITS)) {
        return false;
    }
    Time count = g_ascii_strtoll(text, NULL, 10);
    *stamp = (StampText){digits == UNIX_SECONDS_DIGITS ? count : count / 1000, 0, true, true};
    return true;
}

bool stamp_text_parse(const char *text, DateOrder order, StampText *stamp)
{
    *stamp = (StampText){0};
    const char *next = scan_date(text, order, &stamp->clock);
    if (!next) {
        return parse_unix_time(text, stamp);
    }
    if (*next) {
        int seconds = 0;
        next = scan_time_of_day(next + strspn(next, "Tt, "), &seconds);
        stamp->clock += seconds;
        stamp->has_time_of_day = true;
    }
    if (next && *next) {
        next = stamp_text_scan_offset(next, &stamp->offset_s);
        stamp->has_offset = true;
    }
    return next && !*next;
}

bool stamp_text_is_valid(const char *text)
{
    StampText stamp;
    return stamp_text_parse(text, DATE_ORDER_DAY_FIRST, &stamp) ||
           stamp_text_parse(text, DATE_ORDER_MONTH_FIRST, &stamp);
}

bool stamp_text_shows_order(const char *text, DateOrder *order)
{
    StampText stamp;
    if (stamp_text_parse(text, DATE_ORDER_AUTO, &stamp)) {
        return true;
    }
    bool day_first = stamp_text_parse(text, DATE_ORDER_DAY_FIRST, &stamp);
    if (day_first == stamp_text_parse(text, DATE_ORDER_MONTH_FIRST, &stamp)) {
        return false;
    }
    *order = day_first ? DATE_ORDER_DAY_FIRST : DATE_ORDER_MONTH_FIRST;
    return true;
}
