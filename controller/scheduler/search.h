/* The best site, start and frequency for one job, in what the timeline has left. */
#pragma once

#include <stdatomic.h>

#include "controller/scheduler/run_cost.h"

typedef struct Crowding Crowding;

typedef struct {
    Timeline *timeline;
    const Fleet *fleet;
    const Outlook *outlook; /* NULL is blind to cost */
    Time now;
    int pool;                       /* the only one to try, or NO_INDEX for all */
    Crowding *crowding;             /* NULL for an exact search */
    const atomic_bool *is_unwanted; /* may be NULL; see replan_heed */
} Search;

typedef struct {
    Placement placement;
    double cost;
} Option;

/* The cheapest run that ends by `due` and starts within the horizon. */
bool search_cheapest(const Search *search, const Demand *demand, Time due, Option *best);

/* The demand at the highest frequency that the site of the pool at `index` allows. */
Request search_fastest(const Search *search, const Demand *demand, int index);

/* The first run, at the highest frequency that the site allows, that starts by `latest_start`. A
 * job with a deadline gets the one that ends first. */
bool search_earliest(const Search *search, const Demand *demand, Time latest_start, Option *best);

/* Moves the placement to its pool's first free start, unless energy costs more there. Scarcity may
 * steer a job, but is no reason to leave cores idle. */
void search_sooner(const Search *search, const Demand *demand, Placement *placement);

/* The cheapest run that meets the deadline, begun sooner if that costs no more. */
bool search_in_time(const Search *search, const Demand *demand, Option *best);

/* Deadlines first, then profit: the cheapest run in time, or else the earliest. */
bool search_best(const Search *search, const Demand *demand, Option *best);

/* What a placement costs a search; 0 if that is blind to cost. */
double search_cost(const Search *search, const Demand *demand, const Placement *placement);

/* What a run of this length keeps free before its deadline, for an overrun. */
Time search_margin_s(const Search *search, const Pool *pool, Time duration_s);

/* The last start that leaves a margin for an overrun before `due`, within the horizon. */
Time search_latest_start(const Search *search, const Request *request, Time due);

bool search_may_use(const Search *search, const Demand *demand, int pool);

/* The least IT energy that the job could do with; INFINITY if no price is negative, since only then
 * does it matter. */
double search_least_energy_j(const Search *search, const Demand *demand);
