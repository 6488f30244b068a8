#include "models/tariff.h"

#include <string.h>

#include "models/calendar.h"
#include "models/codec.h"

#define PERIOD_COUNT_LIMIT 1000
#define RATE_LIMIT 1e12
#define EVERY (~0U)

typedef struct {
    unsigned weekdays; /* a bit for each, from Monday */
    unsigned months;
    int from_s;
    int to_s; /* at or before `from_s` if the period runs past midnight */
    double per_mwh;
} Period;

struct Tariff {
    GTimeZone *zone;
    double per_mwh; /* outside every period */
    Period *periods;
    int period_count;
    Surcharge surcharge;
};

typedef struct {
    char *timezone;
    double per_mwh;
    json_t *periods;
} RatesEntry;

static const Field rates_fields[] = {
    {FIELD(RatesEntry, timezone, FIELD_TEXT), .min = 1},
    {FIELD(RatesEntry, per_mwh, FIELD_NUMBER), .required = true, .min = -RATE_LIMIT,
     .max = RATE_LIMIT},
    {FIELD(RatesEntry, periods, FIELD_ARRAY)},
    {0},
};

typedef struct {
    char **days;
    char **months;
    char *from;
    char *to;
    double per_mwh;
} PeriodEntry;

static const Field period_fields[] = {
    {FIELD(PeriodEntry, days, FIELD_TEXTS), .min = 1},
    {FIELD(PeriodEntry, months, FIELD_TEXTS), .min = 1},
    {FIELD(PeriodEntry, from, FIELD_TEXT)},
    {FIELD(PeriodEntry, to, FIELD_TEXT)},
    {FIELD(PeriodEntry, per_mwh, FIELD_NUMBER), .required = true, .min = -RATE_LIMIT,
     .max = RATE_LIMIT},
    {0},
};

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

static bool period_from_json(const json_t *json, const char *path, Period *period, GError **error)
{
    PeriodEntry entry = {0};
    bool decoded = codec_decode(period_fields, json, path, &entry, error);
    *period = (Period){
        .weekdays = parse_names(entry.days, day_names),
        .months = parse_names(entry.months, month_names),
        .from_s = entry.from ? parse_clock(entry.from) : 0,
        .to_s = entry.to ? parse_clock(entry.to) : DAY_S,
        .per_mwh = entry.per_mwh,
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

static bool add_periods(Tariff *tariff, const json_t *periods, const char *path, GError **error)
{
    size_t count = json_array_size(periods);
    if (count > PERIOD_COUNT_LIMIT) {
        return fail_field(error, path, "periods", "has more than %d items", PERIOD_COUNT_LIMIT);
    }
    if (count > 0 && !tariff->zone) {
        return fail_field(error, path, "timezone", "is required with periods");
    }
    tariff->periods = g_new(Period, count);
    tariff->period_count = (int)count;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *item = g_strdup_printf("%s.periods[%zu]", path, i);
        if (!period_from_json(json_array_get(periods, i), item, &tariff->periods[i], error)) {
            return false;
        }
    }
    return true;
}

Tariff *tariff_new(const json_t *rates, GTimeZone *zone, Surcharge surcharge, const char *path,
                   GError **error)
{
    g_autoptr(Tariff) tariff = g_new(Tariff, 1);
    *tariff = (Tariff){.zone = zone ? g_time_zone_ref(zone) : NULL, .surcharge = surcharge};
    RatesEntry entry = {0};
    bool decoded = !rates || (codec_decode(rates_fields, rates, path, &entry, error) &&
                              add_periods(tariff, entry.periods, path, error));
    tariff->per_mwh = entry.per_mwh;
    codec_clear(rates_fields, &entry);
    return decoded ? g_steal_pointer(&tariff) : NULL;
}

void tariff_free(Tariff *tariff)
{
    if (tariff) {
        g_clear_pointer(&tariff->zone, g_time_zone_unref);
        g_free(tariff->periods);
        g_free(tariff);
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

/* In local time. The first period that holds gives the rate. */
static SeriesPoint local_rate_at(const Tariff *tariff, Time local)
{
    Time midnight = time_floor(local, DAY_S);
    GDate date = time_to_date(local);
    SeriesPoint rate = {midnight, midnight + DAY_S, tariff->per_mwh, false};
    for (int i = tariff->period_count - 1; i >= 0; i--) {
        const Period *period = &tariff->periods[i];
        rate.value = period_holds(period, &date, local - midnight) ? period->per_mwh : rate.value;
        const Time edges[] = {midnight + period->from_s, midnight + period->to_s};
        for (size_t edge = 0; edge < G_N_ELEMENTS(edges); edge++) {
            if (edges[edge] <= local) {
                rate.start = MAX(rate.start, edges[edge]);
            } else {
                rate.end = MIN(rate.end, edges[edge]);
            }
        }
    }
    return rate;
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

SeriesPoint tariff_rate_at(const Tariff *tariff, Time time)
{
    if (tariff->period_count == 0) {
        return (SeriesPoint){-TIME_NEVER, TIME_NEVER, tariff->per_mwh, false};
    }
    int interval = zone_interval(tariff->zone, time);
    int offset_s = g_time_zone_get_offset(tariff->zone, interval);
    SeriesPoint rate = local_rate_at(tariff, time + offset_s);
    rate.start = reach(tariff->zone, interval, time, rate.start - offset_s);
    rate.end = reach(tariff->zone, interval, time, rate.end - offset_s - 1) + 1;
    return rate;
}

SeriesPoint tariff_charge(const Tariff *tariff, SeriesPoint price, SeriesPoint rate)
{
    const Surcharge *surcharge = &tariff->surcharge;
    return (SeriesPoint){
        .start = MAX(price.start, rate.start),
        .end = MIN(price.end, rate.end),
        .value = (price.value + rate.value + surcharge->per_mwh) * (1 + surcharge->ratio),
        .estimated = price.estimated,
    };
}
