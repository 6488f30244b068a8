/* What timeline.c and timeline_hosts.c share. */
#pragma once

#include "controller/scheduler/caps.h"
#include "controller/scheduler/curve.h"
#include "controller/scheduler/openings.h"
#include "controller/scheduler/samples.h"
#include "controller/scheduler/timeline.h"

typedef struct {
    Profile free; /* cores, and whole GiB so that a pool's memory fits an int */
    GQueue bookings;
    int large_bookings; /* those whose tasks can be shut out by fragments */
    bool pinned;
    /* NULL until a search of a large pinned pool needs them: */
    Openings *openings;
    Samples *samples;
    int last_picked[SLOTS_PER_DAY]; /* by the start's slot: a host, counted from the pool's first */
} PoolLine;

/* A profile without steps is a limit that the site does not have. */
typedef struct {
    Profile power;
    Profile starts;
} SiteLine;

struct Timeline {
    const Fleet *fleet;
    const HostRoom *rooms;
    Time now; /* when the past was last forgotten */
    PoolLine *pools;
    SiteLine *sites;
    Caps *caps;     /* NULL until one is set */
    Profile *hosts; /* cores and MiB; in use only in pinned pools */
    GArray *picked; /* Share: the last hosts that were found, kept while nothing is booked */
    Placement picked_for;
    int64_t picked_id; /* of the job; quotes, whose id is 0, are never remembered */
    int picked_tasks;  /* with these, since a job may be tried at several sizes */
    int picked_cores;
    Profile host_starts;
};

static inline Amount times(Amount amount, int factor)
{
    return (Amount){amount.units * factor, amount.memory * factor};
}

static inline Amount task_amount(const Demand *demand, int pool)
{
    return (Amount){demand->cores_per_task, MAX(demand->task_memory_mib[pool], 0)};
}

void pool_line_drop_indexes(PoolLine *line);

/* The cores and MiB that jobs may use. */
Amount timeline_host_size(const Timeline *timeline, int host);

/* Pins the pool if the demand needs that, and says whether it is pinned. */
bool timeline_needs_hosts(Timeline *timeline, const Demand *demand, int pool);

/* Leaves the booking without hosts if there are none. */
bool timeline_assign_hosts(Timeline *timeline, Booking *booking);

void timeline_take_hosts(Timeline *timeline, const Booking *booking, int sign);
