/* The classic policies. Jobs wait in a line: an order says who is next, a placement says where,
 * and a backfilling rule says who may pass a job that cannot start. A new part is one function and
 * one row in its kind's table. */
#pragma once

#include "controller/scheduler/planner_private.h"

/* What one pool would mean for one job. */
typedef struct {
    double ready_s; /* until it could start there; INFINITY if never */
    double run_s;   /* likewise INFINITY */
} Prospect;

/* One job's prospects, by pool. */
typedef struct {
    const Prospect *pools;
    int count;
    bool *is_balanced; /* a memory from job to job */
} Prospects;

/* One walk along a line. */
typedef struct {
    Planner *planner;
    Search search;
    bool is_passing;   /* a job ahead could not start */
    Time latest_start; /* that is of any use to the next job */
    Booking reserved; /* if it has a demand, held from the first try to pass it to the walk's end */
} Walk;

struct Part {
    const char *name;

    /* An order. The lowest rank goes first, and of equals the oldest. NULL keeps the line as is. */
    double (*rank)(const Demand *demand, Time now);

    /* A placement. It ends the sentence "The job got ...". */
    const char *rule;
    /* With `pick`, each pool has its own line, and an arrival joins the one that is returned. */
    int (*pick)(const Prospects *prospects);
    /* If set, waiting jobs are assigned together, the most urgent first. */
    double (*urgency)(const Prospects *prospects);
    /* Without `pick`, there is one line, and this finds the run when a job's turn comes. */
    bool (*find)(Planner *planner, const Search *search, const Demand *demand, Time latest_start,
                 Option *option);
    /* If set, the search's cost per joule in a slot. A job may then wait or crawl to lower it. */
    double (*goal)(const Site *site, const SiteOutlook *rates, int slot);

    /* Backfilling. Deals with a job that could only start later, and says whether to walk on. */
    bool (*hold)(Walk *walk, Ticket *ticket, const Placement *placement);
    bool books_ahead; /* jobs keep their reservations, and move up when others end early */
};

/* Each ends with a part without a name, and begins with the default. */
extern const Part order_parts[];
extern const Part placement_parts[];
extern const Part backfilling_parts[];

/* The run that the demand would get if no job were ahead of it. */
bool line_quote(Planner *planner, const Demand *demand, Option *option);

/* Orders Tickets. `context` is the planner. */
int line_compare(const void *a, const void *b, void *context);

/* Moves the jobs of the common line to their pools' lines. */
void line_assign(Planner *planner);

/* The pool whose line the demand would join, or NO_INDEX. */
int line_preferred_pool(Planner *planner, const Demand *demand);

/* Books a job for later; the planner launches it. */
void line_book(Planner *planner, Ticket *ticket, const Placement *placement);
