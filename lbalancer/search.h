/* What every operator of the search builds on: lifting VMs, finding them new hosts, and taking it
 * all back. */
#pragma once

#include "lbalancer/placement.h"
#include "lbalancer/ranked.h"
#include "models/random.h"

typedef struct {
    const Problem *problem;
    const Placement *current;
    int levels; /* how many it knows of, from LEVEL_HOST up */
    Random random;
    int64_t steps; /* one for each host looked at, and the like for other work */
    int64_t steps_to_best;
    int *by_merit; /* the usable hosts, the cheapest per GHz first */
    int usable_count;
    Ranked *orphans; /* the VMs that are lifted */
    int orphan_count;
    GArray *journal;
    double cost_before;
} Search;

Search *search_new(const Placement *current, int levels);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* Where VMs may be put. */
typedef struct {
    bool wakes;  /* whether sleeping hosts are woken for VMs that fit nowhere else */
    bool ejects; /* whether such a VM may first take the place of a smaller one */
    Level level;
    int shunned; /* a group at that level that takes none, or NO_INDEX */
} Scope;

typedef struct {
    int host; /* NO_INDEX if there is none */
    double score;
} Choice;

/* Starts a trial, which search_undo takes back. */
void search_begin(Search *search, const Placement *placement);
void search_move(Search *search, Placement *placement, int vm, int host);
void search_undo(Search *search, Placement *placement);

/* Keeps the trial if it `succeeded` and lowered the cost, and says which. */
bool search_conclude(Search *search, Placement *placement, bool succeeded);

void search_lift(Search *search, Placement *placement, int vm);

/* Lifts the host's movable VMs. */
void search_dissolve(Search *search, Placement *placement, int host);

/* The best host for a VM, other than the one that it is on. */
Choice search_choose(Search *search, const Placement *placement, int vm, const Scope *scope);

/* Finds every lifted VM a host, largest first. After a failure the placement is incomplete. */
bool search_repair(Search *search, Placement *placement, const Scope *scope);

/* Whether the VM may go to the host. It is the innermost step of every search. */
static inline bool search_fits(Search *search, const Placement *placement, int vm, int host)
{
    const Problem *problem = search->problem;
    const Item *item = &problem->items[vm];
    /* Most hosts are full, and this is the quickest way to see it. */
    Load load = load_add(&placement->hosts[host].load, &item->load, 1);
    search->steps++;
    return (host == item->home || !placement_check_load(problem, &problem->bins[host], &load)) &&
           !placement_check(placement, vm, host, ASKED_BY_BALANCER);
}

/* The same, within the day's moves. */
bool search_allows(Search *search, const Placement *placement, int vm, int host);

/* What a GHz of a host's capacity is worth, when the host is full. */
double bin_capacity_cost(const Bin *bin);
