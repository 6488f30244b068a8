/* What the gate's own files share, and what the planner calls of them. */
#pragma once

#include "controller/scheduler/caps.h"
#include "controller/scheduler/gate.h"
#include "controller/scheduler/planner_private.h"

/* A project's waiting jobs that could use the same cores, so that none holds up a job which could
 * go elsewhere. */
typedef struct {
    Standing *standing;
    bool *pools;
    bool interactive;
    GTree *tickets;   /* by priority, then by id */
    Time front_since; /* when its first job last went in */
    /* Within a pass: */
    GTreeNode *next; /* NULL once it has had its turn */
    int passed_over;
    bool is_blocked;       /* one of its jobs has found no room */
    const char *overspent; /* the reason, once a job has not fitted its budget */
} Lane;

struct Seat {
    Standing *standing;
    Lane *lane;       /* NULL unless it waits at the gate */
    const char *told; /* the reason last given */
    guint pass;       /* the last that considered it */
    Use committed;
    int interactive_cores; /* counted against its project */
    GQueue *claims;        /* where it waits for those, or NULL */
    GList *claim;
    bool borrows;
};

typedef struct {
    Reservation reservation; /* first, so that a reservation leads here */
    int index;               /* of its cap */
} Holding;

struct Gate {
    const Sharing *sharing;
    GHashTable *seats;
    GPtrArray *lanes;
    /* Tickets: the first that had no room in each of the best lanes. Each holds the next free slot
     * against the jobs behind it, but only until the next pass. */
    GPtrArray *heads;
    guint pass;
    GPtrArray *reservations; /* Holding */
    GPtrArray *claims; /* a GQueue for each project whose Tickets wait for interactive cores */
    int reservations_made;
    Time caps_expire;
};

/* gate.c */
void gate_free(Gate *gate);

/* Before the ticket is added to the planner, and before it is removed. */
void gate_note_added(Planner *planner, Ticket *ticket);
void gate_note_removed(Planner *planner, Ticket *ticket);

Seat *gate_seat(Planner *planner, Ticket *ticket);
void gate_join_lane(Planner *planner, Ticket *ticket);
void gate_leave_lane(Planner *planner, Ticket *ticket);

/* Takes the ticket out of its lane, and counts the run against its project. */
void gate_commit(Planner *planner, Ticket *ticket, const Placement *placement);
void gate_uncommit(Ticket *ticket);

Use gate_estimate(Planner *planner, const Project *project, const Demand *demand,
                  const Placement *placement);

/* Why the project cannot afford this now, or NULL. */
const char *gate_overspent(const Standing *standing, const Use *wanted);

/* Why a quoted job would not get this placement, or NULL. */
const char *gate_would_hold(Planner *planner, const Demand *demand, const Placement *placement);

/* gate_pass.c: the heads give their slots back before anything is launched. */
void gate_withdraw_heads(Planner *planner);
void gate_place_waiting(Planner *planner);

/* gate_order.c */
typedef struct {
    const Sharing *sharing;
    Time now;
    double load; /* these two over the projects that have jobs waiting */
    double shares;
    guint done;       /* the lanes that have had their turn */
    bool has_shifted; /* the order of the others may have changed */
} Contest;

Contest contest_open(Planner *planner);

/* The lane whose turn it is, or NULL. */
Lane *contest_pick(Contest *contest, GPtrArray *lanes);

/* Whether the job that is next in the lane has waited longer than anyone should have to. */
bool contest_is_starving(const Contest *contest, const Lane *lane);

/* Whether the project has had more than this part of its fair share. */
bool contest_exceeds(const Contest *contest, const Standing *standing, double ratio);

/* gate_interactive.c */
/* For a new seat. Beyond its project's part of the interactive share, the job is a batch job. */
void interactive_claim(Planner *planner, Ticket *ticket);
void interactive_release(Ticket *ticket);

/* Gives what has been released to the jobs that still wait. The heads must have been withdrawn. */
void interactive_pass_on(Planner *planner);

/* reservations.c */
void reservations_refresh_caps(Planner *planner);
void holding_free(void *holding);
Time reservations_next_start(const Planner *planner);

/* Makes the job a member of the reservation that it names. False if it has none that it may use. */
bool reservations_join(Planner *planner, const Ticket *ticket);
void reservations_leave(Planner *planner, const Ticket *ticket);

/* Finds a run that starts now on cores that a reservation lends, and makes the job its member. */
bool reservations_lend(Planner *planner, Ticket *ticket, Option *option);

/* Saves preemptible jobs on the cores of the member's reservation, until it can start in time. */
void reservations_make_room(Planner *planner, const Ticket *ticket);

/* Goes on with that for the members that still wait. */
void reservations_take_back(Planner *planner);
