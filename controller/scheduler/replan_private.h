/* A replan's contents, which review.c fills and reads. */
#pragma once

#include "controller/scheduler/arrivals.h"
#include "controller/scheduler/budget.h"
#include "controller/scheduler/caps.h"
#include "controller/scheduler/repack.h"
#include "controller/scheduler/replan.h"

struct Replan {
    const Fleet *fleet;
    Time now;
    HostRoom *hosts;
    Caps *caps;       /* may be NULL */
    Outlook *outlook; /* comes back with new prices */
    Arrivals *arrivals;
    int market_rounds; /* 0 keeps the prices */
    GArray *running;   /* Booking */
    GArray *waiting;   /* Entry; comes back with new placements */
    CarbonPolicy *policy;
    Budget budget;  /* comes back solved, if it has a limit */
    bool repacks;   /* false only solves the budget */
    bool must_rush; /* jobs outside the plan need the room that slowing would take */
    bool has_plan;
    const atomic_bool *is_unwanted;
};

/* Copies the outlook, the arrivals and the hosts' states; the bookings are added after. */
Replan *replan_new(const Outlook *outlook, const Arrivals *arrivals, const HostRoom *hosts,
                   Time now);

/* Returns the place of a waiting booking's entry. */
guint replan_add(Replan *replan, const Booking *booking);

/* The entry at `place`, or NULL if that is not this demand's. */
Entry *replan_entry(const Replan *replan, guint place, const Demand *demand);
