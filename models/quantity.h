/* What a site has a series of, and values of it that know where they came from. */
#pragma once

#include "models/fleet.h"

#define POINT_LENGTH_LIMIT_S (31 * DAY_S)
#define SERIES_FUTURE_S (400 * DAY_S)

typedef enum {
    QUANTITY_CARBON,
    QUANTITY_PRICE,
    QUANTITY_GENERATION,
    QUANTITY_TEMPERATURE,
    QUANTITY_HUMIDITY,
    QUANTITY_COUNT,
} Quantity;

extern const char *const quantity_names[];

static inline bool quantity_is_weather(Quantity quantity)
{
    return quantity == QUANTITY_TEMPERATURE || quantity == QUANTITY_HUMIDITY;
}

/* Where the site keeps the series, which is NULL if it has none. */
Series **site_series(Site *site, Quantity quantity);

/* The site's setting for it, or NULL. Temperature and humidity share `weather`. */
const json_t *site_setting(const Site *site, Quantity quantity);

/* Checks a point that is delivered at `now`. One that lies ahead becomes an estimate, unless it is
 * a price, which a market or a contract may have fixed. */
bool point_admit(SeriesPoint *point, Quantity quantity, Time now, GError **error);

/* An estimated point is a forecast, or a value that its source may yet revise. */
typedef struct {
    SeriesPoint point;
    Provenance provenance;
} SourcedPoint;

/* The arrays below hold SourcedPoint, sorted and not overlapping. */
GArray *points_new(void);

static inline SourcedPoint *points_at(const GArray *points, size_t index)
{
    return &g_array_index(points, SourcedPoint, index);
}

/* All of `top`, and those parts of `bottom` that it does not cover. */
GArray *points_overlay(const GArray *top, const GArray *bottom);

/* An actual value stands over any estimate, and otherwise the later issue stands, with `given`
 * winning a tie. A value that is only repeated keeps its first time of issue. */
GArray *points_merge(const GArray *stored, const GArray *given);

typedef struct {
    Time from;
    Time to;
} Period;

/* The least period that holds each point of `after` that `before` lacks. False if there is none. */
bool points_find_change(const GArray *before, const GArray *after, Period *change);

json_t *point_to_json(const SeriesPoint *point);
