#include "models/quantity.h"

#define SERIES_PAST_S (20 * (Time)YEAR_S)

const char *const quantity_names[] = {"carbon",      "price",    "generation",
                                      "temperature", "humidity", NULL};

Series **site_series(Site *site, Quantity quantity)
{
    Series **const places[QUANTITY_COUNT] = {
        [QUANTITY_CARBON] = &site->carbon.series,
        [QUANTITY_PRICE] = &site->price.series,
        [QUANTITY_GENERATION] = &site->generation.series,
        [QUANTITY_TEMPERATURE] = &site->weather.temperature_c,
        [QUANTITY_HUMIDITY] = &site->weather.humidity_percent,
    };
    return places[quantity];
}

const json_t *site_setting(const Site *site, Quantity quantity)
{
    const json_t *const settings[QUANTITY_COUNT] = {
        [QUANTITY_CARBON] = site->carbon.source,
        [QUANTITY_PRICE] = site->price.source,
        [QUANTITY_GENERATION] = site->generation.source,
        [QUANTITY_TEMPERATURE] = site->weather.source,
        [QUANTITY_HUMIDITY] = site->weather.source,
    };
    return settings[quantity];
}

bool point_admit(SeriesPoint *point, Quantity quantity, Time now, GError **error)
{
    static const struct {
        double least;
        double most;
    } ranges[QUANTITY_COUNT] = {
        [QUANTITY_CARBON] = {0, 1e4},
        [QUANTITY_PRICE] = {-1e12, 1e12},
        [QUANTITY_GENERATION] = {0, 1e12},
        [QUANTITY_TEMPERATURE] = {LOWEST_TEMPERATURE_C, HIGHEST_TEMPERATURE_C},
        [QUANTITY_HUMIDITY] = {0, 100},
    };
    Time length_s = point->end - point->start;
    if (length_s < MINUTE_S || length_s > POINT_LENGTH_LIMIT_S) {
        return fail(error, ERROR_INPUT, "the interval from %s must last from a minute to %d days",
                    time_format(point->start).text, (int)(POINT_LENGTH_LIMIT_S / DAY_S));
    }
    if (point->start < now - SERIES_PAST_S || point->end > now + SERIES_FUTURE_S) {
        return fail(error, ERROR_INPUT, "%s is not from %d years ago to %d days ahead",
                    time_format(point->start).text, (int)(SERIES_PAST_S / YEAR_S),
                    (int)(SERIES_FUTURE_S / DAY_S));
    }
    point->estimated |= point->start > now && quantity != QUANTITY_PRICE;
    return (point->value >= ranges[quantity].least && point->value <= ranges[quantity].most) ||
           fail(error, ERROR_INPUT, "the %s at %s must be from %g to %g, not %g",
                quantity_names[quantity], time_format(point->start).text, ranges[quantity].least,
                ranges[quantity].most, point->value);
}

GArray *points_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(SourcedPoint));
}

static bool is_same_value(const SeriesPoint *first, const SeriesPoint *second)
{
    return first->start == second->start && first->end == second->end &&
           first->value == second->value && first->estimated == second->estimated;
}

/* Whether `top` stands where the two overlap. */
typedef bool (*Contest)(const SourcedPoint *top, const SourcedPoint *bottom);

/* The first point from `*next` on that ends after `time`, or NULL. */
static const SourcedPoint *advance(const GArray *points, guint *next, Time time)
{
    while (*next < points->len && points_at(points, *next)->point.end <= time) {
        ++*next;
    }
    return *next < points->len ? points_at(points, *next) : NULL;
}

static Time start_of(const SourcedPoint *point)
{
    return point ? point->point.start : TIME_NEVER;
}

/* When the point next begins or ends. */
static Time next_edge(const SourcedPoint *point, Time time)
{
    return point && point->point.start <= time ? point->point.end : start_of(point);
}

static GArray *sweep(const GArray *top, const GArray *bottom, Contest stands)
{
    GArray *result = points_new();
    const SourcedPoint *last_winner = NULL;
    guint next_top = 0;
    guint next_bottom = 0;
    for (Time time = -TIME_NEVER;;) {
        const SourcedPoint *upper = advance(top, &next_top, time);
        const SourcedPoint *lower = advance(bottom, &next_bottom, time);
        if (!upper && !lower) {
            return result;
        }
        time = MAX(time, MIN(start_of(upper), start_of(lower)));
        bool has_upper = upper && upper->point.start <= time;
        bool has_lower = lower && lower->point.start <= time;
        const SourcedPoint *winner =
            has_upper && (!has_lower || stands(upper, lower)) ? upper : lower;
        if (winner != last_winner) {
            g_array_append_vals(result, winner, 1);
            points_at(result, result->len - 1)->point.start = time;
        }
        last_winner = winner;
        time = MIN(next_edge(upper, time), next_edge(lower, time));
        points_at(result, result->len - 1)->point.end = time;
    }
}

static bool always(G_GNUC_UNUSED const SourcedPoint *top, G_GNUC_UNUSED const SourcedPoint *bottom)
{
    return true;
}

GArray *points_overlay(const GArray *top, const GArray *bottom)
{
    return sweep(top, bottom, always);
}

static bool supersedes(const SourcedPoint *given, const SourcedPoint *stored)
{
    if (!provenance_is_comparable(&given->provenance, &stored->provenance)) {
        return true;
    }
    if (given->point.estimated != stored->point.estimated) {
        return stored->point.estimated;
    }
    return given->provenance.issued_at >= stored->provenance.issued_at &&
           !is_same_value(&given->point, &stored->point);
}

GArray *points_merge(const GArray *stored, const GArray *given)
{
    return sweep(given, stored, supersedes);
}

bool points_find_change(const GArray *before, const GArray *after, Period *change)
{
    *change = (Period){TIME_NEVER, -TIME_NEVER};
    guint next = 0;
    for (guint i = 0; i < after->len; i++) {
        const SourcedPoint *now = points_at(after, i);
        const SourcedPoint *then = advance(before, &next, now->point.start);
        if (!then || !is_same_value(&then->point, &now->point) ||
            !provenance_is_comparable(&then->provenance, &now->provenance)) {
            *change = (Period){MIN(change->from, now->point.start), now->point.end};
        }
    }
    return change->from < change->to;
}

json_t *point_to_json(const SeriesPoint *point)
{
    return json_pack("{so so so sb}", "start", time_to_json(point->start), "end",
                     time_to_json(point->end), "value", number_to_json(point->value), "estimated",
                     point->estimated);
}
