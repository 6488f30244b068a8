#include "models/power_sample.h"

#include <math.h>

#define SAMPLE_LIMIT 100000
#define POWER_LIMIT_W 1e7
#define RATE_LIMIT 1e27

static const Field fields[] = {
    {FIELD(PowerSample, utilisation, FIELD_NUMBER), .required = true, .max = 1},
    {FIELD(PowerSample, power_w, FIELD_NUMBER), .required = true, .max = POWER_LIMIT_W},
    {FIELD(PowerSample, frequency_ghz, FIELD_NUMBER), .max = 100},
    {FIELD(PowerSample, package_w, FIELD_NUMBER), .max = POWER_LIMIT_W},
    {FIELD(PowerSample, dram_w, FIELD_NUMBER), .max = POWER_LIMIT_W},
    {FIELD(PowerSample, instructions_per_s, FIELD_NUMBER), .max = RATE_LIMIT},
    {FIELD(PowerSample, cycles_per_s, FIELD_NUMBER), .max = RATE_LIMIT},
    {FIELD(PowerSample, cache_misses_per_s, FIELD_NUMBER), .max = RATE_LIMIT},
    {0},
};

const PowerSample power_sample_unknown = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
const ListType power_sample_list = {fields, &power_sample_unknown, sizeof(PowerSample),
                                    SAMPLE_LIMIT};

PowerSample power_sample_of(const HostReading *reading)
{
    double seconds = reading->duration_s;
    return (PowerSample){
        .utilisation = reading->utilisation,
        .power_w = reading->wall_j / seconds,
        .frequency_ghz = reading->frequency_ghz,
        .package_w = reading->package_j / seconds,
        .dram_w = reading->dram_j / seconds,
        .instructions_per_s = reading->instructions / seconds,
        .cycles_per_s = reading->cycles / seconds,
        .cache_misses_per_s = reading->cache_misses / seconds,
    };
}
