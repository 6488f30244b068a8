/* The standing plan: every open job's ticket, and the timeline that they are booked in. It places
 * arrivals, says when to launch, and mends the plan when jobs or hosts do not keep to it. */
#pragma once

#include "controller/scheduler/replan.h"
#include "controller/scheduler/scheduler.h"
#include "controller/scheduler/timeline.h"
#include "models/carbon_policy.h"
#include "models/heap.h"

/* Zero it, and set booking.demand and owner. A stored job also has its placement set, and if it
 * runs, its hosts. */
typedef struct {
    Booking booking; /* first, so that a booking leads to its ticket */
    void *owner;
    /* The planner's own: */
    GQueue *queue;
    GList link;
    Heap *heap;
    HeapNode timer;
} Ticket;

typedef struct {
    /* Its placement changed, or it has none and waits for `reason`. The callee takes over
     * `explanation`, which may be NULL. */
    void (*placed)(void *context, Ticket *ticket, const char *reason, json_t *explanation);
    /* It has its hosts and is to start now. */
    void (*launch)(void *context, Ticket *ticket);
    void *context;
    bool explains;
} PlannerListener;

/* Every host starts down. */
Planner *planner_new(const Fleet *fleet, const Scheduler *scheduler,
                     const PlannerListener *listener);

/* Leaves the tickets to their owner. */
void planner_free(Planner *planner);

void planner_set_time(Planner *planner, Time now);
void planner_set_host(Planner *planner, int host, bool up);

/* Takes over `policy`. */
void planner_set_policy(Planner *planner, CarbonPolicy *policy);

void planner_add(Planner *planner, Ticket *ticket);

/* The job ended or was cancelled. Its ticket may be added again. */
void planner_remove(Planner *planner, Ticket *ticket);

/* Places and launches what it can, and returns when to call again. */
Time planner_decide(Planner *planner);

/* The explanation that the demand would get now. */
json_t *planner_quote(Planner *planner, const Demand *demand);

/* The scheduler, the virtual carbon tax in force, and how the carbon budget stands. */
json_t *planner_status(const Planner *planner);
