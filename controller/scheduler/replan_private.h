#pragma once

#include "controller/scheduler/arrivals.h"
#include "controller/scheduler/repack.h"
#include "controller/scheduler/replan.h"

struct Replan {
    const Fleet *fleet;
    Time now;
    HostRoom *hosts;
    Outlook *outlook; /* comes back with new prices */
    Arrivals *arrivals;
    int market_rounds;   /* 0 keeps the prices */
    GArray *running;     /* Booking */
    GArray *waiting;     /* Entry; comes back with new placements */
    GPtrArray *unbooked; /* Demand: waiting without a place, they only bid */
    bool has_plan;
};

/* Copies the outlook, the arrivals and the hosts' states; the bookings are added after. */
Replan *replan_new(const Outlook *outlook, const Arrivals *arrivals, const HostRoom *hosts,
                   Time now);
void replan_add(Replan *replan, const Booking *booking);
