/* The standing plan: every open job's ticket, and the timeline that they are booked in. It places
 * arrivals, says when to launch, and mends the plan when jobs or hosts do not keep to it. */
#pragma once

#include "controller/scheduler/outlook.h"
#include "controller/scheduler/replan.h"
#include "controller/scheduler/scheduler.h"
#include "controller/scheduler/timeline.h"
#include "models/carbon_policy.h"
#include "models/course.h"
#include "models/heap.h"

typedef struct Seat Seat;
typedef struct Steering Steering;

/* Zero it, and set booking.demand and owner. A stored job also has its placement set, and if it
 * runs, its hosts. */
typedef struct {
    Booking booking; /* first, so that a booking leads to its ticket */
    void *owner;
    const JobSpec *spec; /* for sharing; NULL leaves the ticket out of it */
    const Job *job;      /* NULL leaves it to run as it is launched */
    /* The planner's own: */
    Steering *steering; /* once a flexible job is booked */
    GQueue *queue;
    GList link;
    Heap *heap;
    HeapNode timer;
    guint entry; /* its place in the last replan */
    Seat *seat;  /* at the gate, once sharing has begun */
} Ticket;

typedef struct {
    /* Its placement changed, or it has none and waits for `reason`. The callee takes over
     * `explanation`, which may be NULL. */
    void (*placed)(void *context, Ticket *ticket, const char *reason, json_t *explanation);
    /* It has its hosts and is to start now. */
    void (*launch)(void *context, Ticket *ticket);
    void *context;
    bool explains;
    /* A job that has started has a new plan, size or frequency, and is to undergo `change` now.
     * The callee takes over `explanation`, which may be NULL. */
    void (*steer)(void *context, Ticket *ticket, AttemptChange change, json_t *explanation);
} PlannerListener;

/* Every host starts down. */
Planner *planner_new(const Fleet *fleet, const Scheduler *scheduler,
                     const PlannerListener *listener);

/* Leaves the tickets to their owner. */
void planner_free(Planner *planner);

void planner_set_time(Planner *planner, Time now);

typedef struct {
    bool takes_jobs; /* it is up or can be woken, and is not drained */
    int vm_cores;    /* kept for web VMs, those on their way to it included */
    int vm_memory_mib;
    bool is_silent;    /* it is not up, and cannot be woken */
    double vm_power_w; /* what its web VMs are expected to add to an empty host's */
} HostOffer;

/* Cheap unless the cores that are left for jobs change; then its site's plan is checked again. */
void planner_set_host(Planner *planner, int host, const HostOffer *offer);

/* For each host, the most cores and MiB that running and planned jobs hold at any time. */
void planner_job_claims(Planner *planner, Amount *claims);

/* The facility power that jobs and VMs leave under a site's cap from now on; INFINITY if none. */
double planner_spare_power_w(const Planner *planner, int site);

/* The IT power that they leave of what its plant is expected to cool; INFINITY if that is all. */
double planner_spare_heat_w(const Planner *planner, int site);

/* Tells it how a site's demand charge stands. */
void planner_set_peak(Planner *planner, int site, const PeakMeter *meter);

/* What energy is expected to cost, with the virtual carbon tax in force. */
const Outlook *planner_outlook(Planner *planner);

/* Forecasts and plans again, since the fleet's series have changed. */
void planner_forget_forecast(Planner *planner);

/* Takes over `policy`. `period_carbon_g` has been emitted in its budget's present period. */
void planner_set_policy(Planner *planner, CarbonPolicy *policy, double period_carbon_g);

/* Whether it sets the virtual carbon tax by a budget. */
bool planner_has_budget(const Planner *planner);

void planner_note_carbon(Planner *planner, Time time, double carbon_g);

/* Jobs may have started just before a restart, so sites with a start rate pause for a minute. */
void planner_note_restart(Planner *planner);

/* Teaches it what to expect, apart from adding the job. */
void planner_note_arrival(Planner *planner, Demand *demand, Time submitted);

/* A job ran to its end, in `runtime_s` at the top frequency. */
void planner_note_end(Planner *planner, const Demand *demand, double runtime_s);

void planner_add(Planner *planner, Ticket *ticket);

/* The job ended or was cancelled. Its ticket may be added again. */
void planner_remove(Planner *planner, Ticket *ticket);

/* Places and launches what it can, and returns when to call again. */
Time planner_decide(Planner *planner);

/* A replan to run, if one is due; otherwise it brings `wakeup` forward to the next. */
Replan *planner_review(Planner *planner, Time *wakeup);

/* Takes the finished replan back, and follows it as far as it still fits. True if the status has
 * changed. */
bool planner_adopt(Planner *planner, Replan *replan);

/* The explanation that the demand would get now. */
json_t *planner_quote(Planner *planner, Demand *demand, const JobSpec *spec);

/* The scheduler, the virtual carbon tax in force, and how the carbon budget stands. */
json_t *planner_status(const Planner *planner);
