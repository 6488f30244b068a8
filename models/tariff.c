#include "models/tariff.h"

#include "models/codec_part.h"
#include "models/timetable.h"

#define RATE_LIMIT 1e12

struct Tariff {
    Timetable *rates;
    double exchange_rate;
    Surcharge surcharge;
};

Tariff *tariff_new(const json_t *rates, GTimeZone *zone, Surcharge surcharge, const char *path,
                   GError **error)
{
    static const Field rate = {"per_mwh", .min = -RATE_LIMIT, .max = RATE_LIMIT};
    static const Field own_fields[] = {
        {FIELD(Tariff, exchange_rate, FIELD_NUMBER), .min = 1e-9, .max = 1e9},
        {0},
    };
    Tariff tariff = {.exchange_rate = 1, .surcharge = surcharge};
    json_auto_t *timetable = json_copy((json_t *)rates);
    if (codec_take_part(own_fields, timetable, path, &tariff, error)) {
        tariff.rates = timetable_new(timetable, &rate, zone, path, error);
    }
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
    SeriesPoint rate = timetable_at(tariff->rates, time);
    rate.value *= tariff->exchange_rate;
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
