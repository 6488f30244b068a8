/* EnergyPlus weather files. Their hours run from 1 to 24 in local standard time, and each names
 * the end of its interval. */
#include "datacenter/formats/weather_file.h"

#include <math.h>
#include <string.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/number.h"
#include "datacenter/formats/weather_samples.h"

#define MISSING_TEMPERATURE_C 99.9
#define MISSING_HUMIDITY_PERCENT 999
#define TYPICAL_YEAR 2001
#define TYPICAL_LEAP_YEAR 2000
#define MOST_RECORDS_PER_HOUR 60
#define LARGEST_OFFSET_HOURS 14

enum {
    LOCATION_OFFSET = 8,
    LOCATION_ELEVATION = 9,
    PERIODS_RECORDS_PER_HOUR = 2
};
enum {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    DRY_BULB = 6,
    HUMIDITY = 8
};

typedef struct {
    double year;
    double month;
    double day;
    double hour;
    double minute;
    Air air;
    size_t line;
} Record;

typedef struct {
    const char *path;
    double offset_hours;
    double elevation_m;
    double records_per_hour; /* 0 while in the header */
    GArray *records;
} Epw;

/* NAN unless the field is a number. */
static double field(const char *line, int index)
{
    for (; index > 0 && line; index--) {
        line = strchr(line, ',');
        line = line ? line + 1 : NULL;
    }
    double number;
    const char *end = line ? number_scan(line + strspn(line, " \""), &number) : NULL;
    return end && strchr(",", end[strspn(end, " \"")]) ? number : NAN;
}

static bool begins(const char *line, const char *keyword)
{
    return g_ascii_strncasecmp(line + (*line == '"'), keyword, strlen(keyword)) == 0;
}

static bool within(double value, double least, double most)
{
    return value >= least && value <= most;
}

static bool read_header(Epw *epw, const char *text, size_t line, GError **error)
{
    if (begins(text, "LOCATION")) {
        epw->offset_hours = field(text, LOCATION_OFFSET);
        epw->elevation_m = field(text, LOCATION_ELEVATION);
    }
    if (!begins(text, "DATA PERIODS")) {
        return true;
    }
    epw->records_per_hour = field(text, PERIODS_RECORDS_PER_HOUR);
    return (within(epw->offset_hours, -LARGEST_OFFSET_HOURS, LARGEST_OFFSET_HOURS) &&
            within(epw->records_per_hour, 1, MOST_RECORDS_PER_HOUR)) ||
           fail_at(error, epw->path, line,
                   "an EPW file is separated by commas, with its offset from UTC in LOCATION and "
                   "its records per hour in DATA PERIODS");
}

static bool read_record(Epw *epw, const char *text, size_t line, GError **error)
{
    Record record = {
        field(text, YEAR),
        field(text, MONTH),
        field(text, DAY),
        field(text, HOUR),
        field(text, MINUTE),
        {field(text, DRY_BULB), field(text, HUMIDITY)},
        line,
    };
    /* Field 10 shows that the humidity before it was not cut short. */
    if (!within(record.year, 0, 9999) || !within(record.month, 1, 12) ||
        !within(record.day, 1, 31) || !within(record.hour, 1, 24) ||
        !within(record.minute, 0, 60) || isnan(record.air.temperature_c) ||
        isnan(record.air.humidity_percent) || isnan(field(text, HUMIDITY + 1))) {
        return fail_at(error, epw->path, line,
                       "a record needs year, month, day, an hour from 1 to 24 and minute, and "
                       "numbers for dry bulb, humidity and pressure in fields 7, 9 and 10");
    }
    if (record.air.temperature_c >= MISSING_TEMPERATURE_C) {
        record.air.temperature_c = NAN;
    }
    if (record.air.humidity_percent >= MISSING_HUMIDITY_PERCENT) {
        record.air.humidity_percent = NAN;
    }
    g_array_append_val(epw->records, record);
    return true;
}

/* A typical year joins months of different years, and is laid on one. Returns 0 for real dates. */
static int layout_year(const GArray *records)
{
    bool typical = false;
    bool leap = false;
    for (guint i = 0; i < records->len; i++) {
        const Record *record = &g_array_index(records, Record, i);
        bool jumps = i > 0 && record->year != record[-1].year &&
                     !(record->year == record[-1].year + 1 && record->month < record[-1].month);
        typical |= jumps || record->year <= 1970;
        leap |= record->month == G_DATE_FEBRUARY && record->day == 29;
    }
    if (!typical) {
        return 0;
    }
    return leap ? TYPICAL_LEAP_YEAR : TYPICAL_YEAR;
}

static bool add_record(const Epw *epw, const Record *record, int year, WeatherSamples *samples,
                       GError **error)
{
    g_autoptr(GDateTime) hour =
        g_date_time_new_utc(year ? year : (int)record->year, (int)record->month, (int)record->day,
                            (int)record->hour - 1, 0, 0);
    if (!hour) {
        return fail_at(error, epw->path, record->line, "there is no such date");
    }
    bool whole = epw->records_per_hour == 1 || record->minute == 0;
    Time end = g_date_time_to_unix(hour) - llround(epw->offset_hours * HOUR_S) +
               (whole ? HOUR_S : (Time)record->minute * MINUTE_S);
    Sample when = {.point = {end - (Time)(HOUR_S / epw->records_per_hour), end, 0, false},
                   .line = record->line};
    return weather_samples_add(samples, when, record->air, error);
}

static bool read_lines(Epw *epw, const char *text, GError **error)
{
    for (size_t number = 1; *text; number++) {
        size_t length = strchrnul(text, '\n') - text;
        g_autofree char *line = g_strstrip(g_strndup(text, length));
        text += length + (text[length] == '\n');
        bool blank = line[strspn(line, ", \"")] == '\0';
        if (!blank &&
            !(epw->records_per_hour ? read_record : read_header)(epw, line, number, error)) {
            return false;
        }
    }
    return true;
}

bool weather_parse_epw(const char *text, const char *path, Weather *weather, GError **error)
{
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(Record));
    Epw epw = {.path = path, .offset_hours = NAN, .records = records};
    if (!read_lines(&epw, text, error)) {
        return false;
    }
    int year = layout_year(records);
    g_auto(WeatherSamples) samples = weather_samples_new(path);
    for (guint i = 0; i < records->len; i++) {
        if (!add_record(&epw, &g_array_index(records, Record, i), year, &samples, error)) {
            return false;
        }
    }
    weather->elevation_m = epw.elevation_m;
    if (!weather_samples_finish(&samples, SAMPLES_SPANS, weather, error)) {
        return false;
    }
    if (within((double)(weather_end(weather) - weather_start(weather)), YEAR_S - DAY_S,
               YEAR_S + DAY_S)) {
        series_repeat_yearly(weather->temperature_c);
        series_repeat_yearly(weather->humidity_percent);
    }
    return true;
}
