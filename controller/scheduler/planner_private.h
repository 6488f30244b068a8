/* What the planner's own files share. */
#pragma once

#include "controller/scheduler/arrivals.h"
#include "controller/scheduler/budget.h"
#include "controller/scheduler/explain.h"
#include "controller/scheduler/occupancy.h"
#include "controller/scheduler/planner.h"
#include "controller/scheduler/quick_search.h"
#include "controller/scheduler/scheduler_placers.h"
#include "models/standing.h"

/* A job is booked this long before its not_before, so that it has a day of starts to choose from.
 */
#define RELEASE_LEAD_S (HORIZON_S / 2)

typedef struct {
    GQueue hurried; /* booked, and waiting only for room */
    GQueue backlog; /* not booked, because `hurried` is full; or the pool's own line */
    GQueue holding; /* steered jobs that keep cores through a pause */
    GQueue eager;   /* saved jobs that wait only for room */
    bool freed;     /* has gained capacity that the plan did not expect */
} PoolQueues;

typedef struct {
    bool is_under_way;
    bool is_urgent; /* a job is planned late */
    bool was_urgent;
    bool is_stale; /* something has happened that the plan did not expect */
    bool policy_changed;
    bool has_prices;
    int fruitless; /* urgent replans in a row that helped no late job */
    Time last_at;
    Time lead_s;    /* a replan leaves alone what starts within this */
    guint waiting;  /* jobs, at that time */
    Time priced_at; /* 0 if the prices are of no use */
    guint priced_for;
} Review;

typedef struct Gate Gate;

struct Planner {
    const Fleet *fleet;
    Scheduler *scheduler;
    PlannerListener listener;
    Time now;
    bool has_restarted;
    Time wakeup; /* a time at which the scheduler wants to look again */

    int *offered_cores;
    HostRoom *hosts;
    bool *sites_changed; /* a host came or went */
    Occupancy *occupancy;
    Timeline *timeline;
    Crowding *crowding;
    Time tidied_at;
    Time site_caps_expire;
    Standings standings;
    Gate *gate; /* NULL until sharing begins */

    CarbonPolicy *policy;
    Budget budget; /* its tax is the one in force, with or without a limit */
    Outlook *outlook;
    Time outlook_expires;
    Arrivals *history;
    Review review;
    Outlook *goal_outlook; /* NULL unless a classic policy has a goal */
    bool is_balanced;      /* the memory of the placement `switching` */

    GQueue arrivals; /* not yet placed, oldest first */
    GQueue blocked;  /* no host that is up could run them */
    GQueue line;     /* waiting without a booking, under a classic policy */
    PoolQueues *pools;
    Heap releases; /* tickets that may not start for some time */
    Heap starts;
    Heap ends;
    Heap steps;     /* Steering */
    GArray *shares; /* scratch */

    int explained;     /* jobs that have joined a crowd in this turn */
    json_t *last_wait; /* the last explanation of a wait; or NULL */
    Time last_wait_at;
};

Search planner_search(Planner *planner);

/* Takes the ticket out of its queue, and puts it at the end of `queue` unless that is NULL. */
void ticket_enqueue(Ticket *ticket, GQueue *queue);

/* Likewise for its timer. */
void ticket_set_timer(Ticket *ticket, Heap *heap, Time time);

/* Books the placement and tells the listener. The ticket must not be booked. */
void planner_book(Planner *planner, Ticket *ticket, const Placement *placement);

/* Tells the listener of a booked ticket's new placement. */
void planner_announce_move(Planner *planner, Ticket *ticket, int moved_before);

/* Leaves the ticket without a placement, in `queue`. */
void planner_defer(Planner *planner, Ticket *ticket, GQueue *queue, const char *reason);

/* Holds the ticket back if it may not start within `lead_s`. */
bool planner_hold_until_release(Planner *planner, Ticket *ticket, Time lead_s);

/* Gives hosts to a booking that starts now, unless its pool is pinned and it has them. */
void planner_pick_hosts(Planner *planner, Booking *booking);

/* How much longer a job is expected to last that has outrun its estimate. */
Time overrun_s(Time elapsed_s);

/* Starts a booked ticket. */
void planner_launch(Planner *planner, Ticket *ticket);

int planner_free_cores(const Planner *planner, int pool);

/* hosts.c: counts the booking's cores as busy, or with a `sign` of -1 as free again. */
void planner_occupy(Planner *planner, const Booking *booking, int sign);

/* Follows what its hosts have left for jobs after that. */
void planner_review_hosts(Planner *planner, const Booking *booking);

/* Checks the plan again at each site whose hosts have changed. */
void planner_follow_hosts(Planner *planner);

/* Books every job that has outrun its booking and follows the hosts, so that the timeline shows all
 * the power that is drawn now. Only then may a running job be given more. */
void planner_catch_up(Planner *planner);

/* site_caps.c: has the site's plan checked again, and its waiting jobs offered what is free. */
void planner_reconsider_site(Planner *planner, int site);
void site_caps_refresh(Planner *planner);

/* Whether a replan is under way or due. */
bool review_is_at_hand(const Planner *planner);

/* mend.c: the ticket is due, and overbooked. */
void mend_blocked_start(Planner *planner, Ticket *ticket);

/* reserve.c: every job gets a booking as it arrives. */
void reserve_track(Planner *planner, Ticket *ticket);
bool reserve_is_deferred(const Planner *planner, const Demand *demand, const Placement *placement);
void reserve_again(Planner *planner, Ticket *ticket);
