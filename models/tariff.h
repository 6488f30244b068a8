/* What a contract adds to the price of energy: rates by local time of use, and surcharges. */
#pragma once

#include "models/series.h"

typedef struct {
    double per_mwh;
    double ratio; /* of the price with all else added */
} Surcharge;

/* `rates` is NULL, or the setting `tariff`, whose zone the caller has looked up as `zone`. */
Tariff *tariff_new(const json_t *rates, GTimeZone *zone, Surcharge surcharge, const char *path,
                   GError **error);
void tariff_free(Tariff *tariff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tariff, tariff_free)

/* The rate at `time`, and an interval in which it holds. */
SeriesPoint tariff_rate_at(const Tariff *tariff, Time time);

/* What is paid for energy at `price`, within the interval that it shares with `rate`. */
SeriesPoint tariff_charge(const Tariff *tariff, SeriesPoint price, SeriesPoint rate);
