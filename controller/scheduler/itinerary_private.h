/* What itinerary.c and itinerary_search.c share. */
#pragma once

#include "controller/scheduler/itinerary.h"

/* One size at one frequency. */
typedef struct {
    int size;
    double frequency_ghz;
    double pace; /* work a second */
    double power_w;
    double paid_power_w; /* what counts while energy has a negative cost */
    double footprint;
    double fixed_cost_per_s;
} Gear;

/* Gear: all that the trip may use. */
GArray *trip_gears(const Trip *trip);

/* Costs a second, in a slot of the outlook. */
double gear_rate(const Trip *trip, const Gear *gear, int slot);
double pause_rate(const Trip *trip, const Gear *gear, int slot);
