/* What the steering files share, and what the rest of the planner calls of them. */
#pragma once

#include <math.h>

#include "controller/scheduler/itinerary.h"
#include "controller/scheduler/planner_private.h"
#include "controller/scheduler/steering.h"

/* A plan is given up only for one that costs this share less. */
#define LEAST_GAIN_RATIO 2e-4

/* A job that is denied the hosts or the cores that it needs asks again after this. */
#define RETRY_S MINUTE_S

struct Steering {
    Ticket *ticket;
    Demand *own; /* the whole job at its own size */
    Shape shape;
    HeapNode timer;
    Time review_at;
    Time molded_at; /* once a second at most, so that two sizes cannot take turns */
    /* From the launch on: */
    GArray *legs; /* Leg, the present one first; NULL before */
    GQueue ahead; /* Ticket: the bookings of the others */
    int pool;
    Share *hosts;
    int host_count;
    GArray *loads;    /* Share: the same with each host once, which after a move it may not be */
    bool holds_cores; /* through its pauses, so that its pool need not be booked host by host */
    Ticket *origin;   /* during a move, the booking of the hosts that it leaves */
    Time ready_at;    /* when its boot or its change should be over */
    Time calm_until;  /* it is neither saved, resumed nor moved before */
    int failures;
};

static inline Leg *leg_at(const GArray *legs, guint index)
{
    return &g_array_index(legs, Leg, index);
}

static inline bool is_gain(double cost, double before, double least_ratio)
{
    return isfinite(cost) && (isinf(before) || cost < before - least_ratio * fabs(before));
}

/* 0 where there is nothing to compare with. */
static inline double gain_ratio(double cost, double before)
{
    return isfinite(before) && cost < before && before != 0 ? (before - cost) / fabs(before) : 0;
}

/* steering.c: hooks for tickets whose job is flexible. */
Steering *steering_of(Ticket *ticket);
void steering_note_booked(Planner *planner, Ticket *ticket);
void steering_launch(Planner *planner, Ticket *ticket);
void steering_restore(Planner *planner, Ticket *ticket);
void steering_remove(Planner *planner, Ticket *ticket);

/* Whether the end of the ticket's booking is only that of a leg, and no overrun. */
bool steering_goes_on(const Ticket *ticket);

/* Takes the steps that are due. */
void steering_advance(Planner *planner);

/* The forecast or the taxes have changed. */
void steering_review_all(Planner *planner);

void steering_follow_site(Planner *planner, int index);

/* The present leg is the only one, as its booking now stands. */
void steering_follow_booking(Planner *planner, Steering *steering);

/* steering_legs.c */
/* A new reference, at a size of its shape. One that has begun counts against no start rate and
 * stages no files. */
Demand *steering_demand(const Planner *planner, const Steering *steering, int index,
                        bool has_begun);

int steering_size_of(const Steering *steering, int tasks, int cores_per_task);
void steering_set_hosts(Steering *steering, int pool, const Share *hosts, int count);

/* Takes all its legs out of the timeline, or puts them in. Its cores stay occupied in between. */
void steering_unbook(Planner *planner, Steering *steering);
void steering_book(Planner *planner, Steering *steering);

/* Holds the hosts that it leaves until `end`, or lets go of them. */
void steering_hold_origin(Planner *planner, Steering *steering, const Share *hosts, int count,
                          Time end);
void steering_drop_origin(Planner *planner, Steering *steering);

/* Finds hosts for a run that starts now, and leaves them in the booking, which is not booked. */
bool steering_find_hosts(Planner *planner, Booking *booking);

/* steering_trip.c */
/* Whether jobs wait for nothing but room in the pool. */
bool pool_is_wanted(const Planner *planner, int pool);

/* Whether the job's cores are to go to others while it does not use them. */
bool steering_lends(Planner *planner, const Steering *steering, int pool);

/* Whether a size would have a full pool booked host by host, which costs more than it gains. */
bool steering_would_fragment(const Planner *planner, const Steering *steering, const Demand *demand,
                             int pool);

/* Pins the pool if it lends. Call it while the job is booked, so that its hosts stay its own. */
void steering_pin(Planner *planner, const Steering *steering, int pool);

/* The rest of the job's work, from now, in a pool. `search` must outlive it. */
Trip steering_trip(Planner *planner, const Steering *steering, const Search *search, int index);

/* Makes it that of tasks which take `move_s` to arrive, at their present size. */
void trip_arrive(Trip *trip, const Steering *steering, Time move_s);

void trip_clear(Trip *trip);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trip, trip_clear)

/* The first way to end that has room, with no thought of cost. A job that runs goes on even
 * without room. One that is saved and finds none gets only a pause. */
GArray *trip_plain_legs(const Trip *trip, const Leg *present);

/* Cuts the last leg of an evolving job into its phases. */
void trip_cut_phases(const Trip *trip, GArray *legs);

/* steering_start.c: may book a waiting job anew, or launch it. True if it did either. */
bool steering_review_start(Planner *planner, Steering *steering);

/* For a quote: gives a ticket that is not booked the size and the legs that it would get. Returns a
 * Booking for each leg that runs, or NULL if the job would run unchanged. */
GArray *steering_rehearse(Planner *planner, Ticket *ticket);

/* steering_review.c: plans the rest of a job that has started. `is_void` forbids its present plan.
 */
void steering_review(Planner *planner, Steering *steering, bool is_void);

/* Whether one of its hosts takes no jobs, and whether one is silent. */
bool steering_is_displaced(const Planner *planner, const Steering *steering);
bool steering_is_cut_off(const Planner *planner, const Steering *steering);

/* steering_explain.c */
typedef enum {
    CAUSE_GAIN,
    CAUSE_MOVE_GAIN,
    CAUSE_EVICTION,
    CAUSE_HASTE,
    CAUSE_PHASES,
    CAUSE_YIELD,
} Cause;

/* Tells the listener of the job's legs. `gain_ratio` is what they save of the rest of its cost. */
void steering_announce(Planner *planner, const Steering *steering, AttemptChange change,
                       Cause cause, double gain_ratio);

/* Adds its legs to a quote. */
void steering_explain_legs(const Steering *steering, json_t *explanation);

/* haste.c */
/* Speeds a slowed job up if its overrun is expected to make it late. */
void haste_for_itself(Planner *planner, Ticket *ticket);

/* Speeds slowed jobs up where that brings a waiting job back in time. */
void haste_for_others(Planner *planner);
