/* Where a job goes. A machine of the literature is a pool here. Ties go to the first. */
#include "controller/scheduler/line.h"

#include <math.h>

/* The values of Maheswaran et al., "Dynamic mapping of a class of independent tasks", 1999. */
#define KPB_PERCENT 20
#define UNBALANCED_RATIO 0.6
#define BALANCED_RATIO 0.9

/* What a joule or a gram counts for in a goal: so much that money only breaks ties. */
#define GOAL_PER_J 1.0
#define GOAL_PER_G 1e4

typedef double (*Measure)(const Prospect *prospect);

static double readiness(const Prospect *prospect)
{
    return prospect->ready_s;
}

static double execution(const Prospect *prospect)
{
    return prospect->run_s;
}

static double completion(const Prospect *prospect)
{
    return prospect->ready_s + prospect->run_s;
}

/* The pool other than `except` with the least measure, or NO_INDEX. */
static inline int least(const Prospects *prospects, Measure measure, int except)
{
    int best = NO_INDEX;
    double lowest = INFINITY;
    for (int pool = 0; pool < prospects->count; pool++) {
        if (pool != except && measure(&prospects->pools[pool]) < lowest) {
            lowest = measure(&prospects->pools[pool]);
            best = pool;
        }
    }
    return best;
}

static int first_ready(const Prospects *prospects)
{
    return least(prospects, readiness, NO_INDEX);
}

static int first_done(const Prospects *prospects)
{
    return least(prospects, completion, NO_INDEX);
}

/* Among the fastest of the pools. Equally fast ones are all in or all out, or they would idle. */
static int first_done_among(const Prospects *prospects, int percent)
{
    const Prospect *pools = prospects->pools;
    int best = least(prospects, execution, NO_INDEX);
    for (int pool = 0; pool < prospects->count; pool++) {
        int faster = 0;
        int usable = 0;
        for (int other = 0; other < prospects->count; other++) {
            faster += pools[other].run_s < pools[pool].run_s;
            usable += pools[other].run_s < INFINITY;
        }
        if ((faster == 0 || 100 * faster < percent * usable) &&
            completion(&pools[pool]) < completion(&pools[best])) {
            best = pool;
        }
    }
    return best;
}

static int fastest(const Prospects *prospects)
{
    return first_done_among(prospects, 0);
}

static int first_done_of_fastest(const Prospects *prospects)
{
    return first_done_among(prospects, KPB_PERCENT);
}

static int fastest_while_balanced(const Prospects *prospects)
{
    double latest_s = 0;
    for (int pool = 0; pool < prospects->count; pool++) {
        double ready_s = prospects->pools[pool].ready_s;
        latest_s = ready_s < INFINITY ? MAX(latest_s, ready_s) : latest_s;
    }
    double ratio = latest_s > 0 ? prospects->pools[first_ready(prospects)].ready_s / latest_s : 0;
    *prospects->is_balanced = ratio > (*prospects->is_balanced ? UNBALANCED_RATIO : BALANCED_RATIO);
    return *prospects->is_balanced ? fastest(prospects) : first_done(prospects);
}

static double lateness(const Prospects *prospects)
{
    return completion(&prospects->pools[first_done(prospects)]);
}

static double earliness(const Prospects *prospects)
{
    return -lateness(prospects);
}

static double sufferage(const Prospects *prospects)
{
    int best = first_done(prospects);
    int second = least(prospects, completion, best);
    return second == NO_INDEX
               ? INFINITY
               : completion(&prospects->pools[second]) - completion(&prospects->pools[best]);
}

static double grid_intensity(Planner *planner, const Placement *placement)
{
    const Outlook *outlook = planner_outlook(planner);
    const SiteOutlook *rates = &outlook->sites[planner->fleet->pools[placement->pool].site];
    Time slot = MIN((placement->start - outlook->start) / SLOT_S, rates->pue.slots);
    return rates->carbon_g.rate[slot] / rates->pue.rate[slot];
}

static bool cleanest_with_room(Planner *planner, const Search *search, const Demand *demand,
                               Time latest_start, Option *best)
{
    bool found = false;
    Search one = *search;
    for (one.pool = 0; one.pool < planner->fleet->pool_count; one.pool++) {
        Option option;
        if (search_earliest(&one, demand, found ? best->placement.start : latest_start, &option) &&
            (!found || option.placement.start < best->placement.start ||
             grid_intensity(planner, &option.placement) <
                 grid_intensity(planner, &best->placement))) {
            *best = option;
            found = true;
        }
    }
    return found;
}

static bool best_in_time(G_GNUC_UNUSED Planner *planner, const Search *search, const Demand *demand,
                         Time latest_start, Option *best)
{
    if (demand->deadline == TIME_NEVER) {
        return search_earliest(search, demand, latest_start, best);
    }
    return search_best(search, demand, best) &&
           (best->placement.end <= demand->deadline || best->placement.start <= latest_start);
}

static double energy(G_GNUC_UNUSED const Site *site, const SiteOutlook *rates, int slot)
{
    return GOAL_PER_J * rates->pue.rate[slot];
}

static double carbon(G_GNUC_UNUSED const Site *site, const SiteOutlook *rates, int slot)
{
    return GOAL_PER_G * rates->carbon_g.rate[slot];
}

static double money(const Site *site, const SiteOutlook *rates, int slot)
{
    return rates->energy_cost.rate[slot] +
           site->carbon_tax_per_tonne / G_PER_TONNE * rates->carbon_g.rate[slot];
}

#define FIRST_DONE "the hosts that were expected to complete it first"

const Part placement_parts[] = {
    {.name = "first-fit"},
    {"olb", .rule = "the hosts that were expected to be free first", .pick = first_ready},
    {"met", .rule = "the hosts that run it fastest, however busy", .pick = fastest},
    {"mct", .rule = FIRST_DONE, .pick = first_done},
    {"kpb", .rule = FIRST_DONE ", among the fastest", .pick = first_done_of_fastest},
    {"switching", .rule = FIRST_DONE ", or the fastest while load is even",
     .pick = fastest_while_balanced},
    {"min-min", .rule = FIRST_DONE, .pick = first_done, .urgency = earliness},
    {"max-min", .rule = FIRST_DONE, .pick = first_done, .urgency = lateness},
    {"sufferage", .rule = FIRST_DONE, .pick = first_done, .urgency = sufferage},
    {"greenest", .rule = "the cleanest site among the first with room", .find = cleanest_with_room},
    {"least-energy", .rule = "the run with the least energy that it can wait for",
     .find = best_in_time, .goal = energy},
    {"least-carbon", .rule = "the run with the least carbon that it can wait for",
     .find = best_in_time, .goal = carbon},
    {"most-profit", .rule = "the run with the most profit that it can wait for",
     .find = best_in_time, .goal = money},
    {0},
};
