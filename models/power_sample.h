/* One point to fit a server's power to. NAN stands for unknown. */
#pragma once

#include "models/codec_list.h"
#include "models/host_reading.h"

typedef struct {
    double utilisation; /* 0 to 1 */
    double power_w;     /* of the whole server */
    double frequency_ghz;
    double package_w;
    double dram_w;
    double instructions_per_s;
    double cycles_per_s;
    double cache_misses_per_s;
} PowerSample;

extern const PowerSample power_sample_unknown;
extern const ListType power_sample_list;

PowerSample power_sample_of(const HostReading *reading);
