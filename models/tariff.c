#include "models/tariff.h"

#include "models/timetable.h"

#define RATE_LIMIT 1e12

struct Tariff {
    Timetable *rates;
    Surcharge surcharge;
};

Tariff *tariff_new(const json_t *rates, GTimeZone *zone, Surcharge surcharge, const char *path,
                   GError **error)
{
    static const Field rate = {"per_mwh", .min = -RATE_LIMIT, .max = RATE_LIMIT};
    Tariff tariff = {timetable_new(rates, &rate, zone, path, error), surcharge};
    return tariff.rates ? g_memdup2(&tariff, sizeof tariff) : NULL;
}

void tariff_free(Tariff *tariff)
{
    if (tariff) {
        timetable_free(tariff->rates);
        g_free(tariff);
    }
}

SeriesPoint tariff_rate_at(const Tariff *tariff, Time time)
{
    return timetable_at(tariff->rates, time);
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
