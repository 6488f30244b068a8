#include "lbalancer/balancer.h"

#include <string.h>

#include "lbalancer/descent.h"
#include "lbalancer/first_fit.h"
#include "lbalancer/genetic.h"
#include "lbalancer/plan.h"
#include "lbalancer/sequence.h"

/* The effort of a round grows with the fleet. */
#define DESCENT_STEPS_PER_VM 1000
#define GENETIC_STEPS_PER_VM 60
#define GENETIC_STEPS_MIN 20000

struct Balancer {
    const char *name;
    Placement *(*place)(Search *search);
    int levels;
};

static Placement *place_none(Search *search)
{
    return placement_clone(search->current);
}

/* Where a repacking does not pay or cannot be carried out, it still mends and relieves. */
static Placement *place_ffd(Search *search)
{
    g_autoptr(Search) flat = search_new(search->current, LEVEL_HOST + 1);
    Placement *placement = first_fit_decreasing(flat);
    sequence_settle(flat, placement);
    if (!placement_beats(placement, search->current->cost)) {
        placement_assign(placement, search->current);
    }
    double cost = placement->cost;
    descent_mend(flat, placement);
    if (placement_beats(placement, cost)) {
        sequence_settle(flat, placement);
    }
    search->steps += flat->steps;
    return placement;
}

static Placement *improve(Search *search, Placement *placement)
{
    int64_t step_limit =
        search->steps + (int64_t)DESCENT_STEPS_PER_VM * search->problem->item_count;
    descent_mend(search, placement);
    descent_save(search, placement, step_limit);
    sequence_settle(search, placement);
    return placement;
}

static Placement *place_genetic(Search *search)
{
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)placement_free);
    g_ptr_array_add(seeds, place_none(search));
    g_ptr_array_add(seeds, place_ffd(search));
    g_ptr_array_add(seeds, improve(search, place_none(search)));
    Placement *refilled = first_fit_refill(search);
    sequence_order(search, refilled, NULL);
    if (placement_beats(refilled, search->current->cost)) {
        g_ptr_array_add(seeds, improve(search, refilled));
    } else {
        placement_free(refilled);
    }
    int64_t steps = (int64_t)GENETIC_STEPS_PER_VM * search->problem->item_count;
    return genetic_evolve(search, seeds, search->steps + MAX(steps, GENETIC_STEPS_MIN));
}

static const Balancer balancers[] = {
    {"mlgga", place_genetic, LEVEL_COUNT},
    {"gga", place_genetic, LEVEL_HOST + 1},
    {"ffd", place_ffd, LEVEL_HOST + 1},
    {"none", place_none, LEVEL_HOST + 1},
};

const Balancer *balancer_find(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Balancer *entry = balancers; entry < balancers + G_N_ELEMENTS(balancers); entry++) {
        if (!name || strcmp(name, entry->name) == 0) {
            return entry;
        }
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", entry->name);
    }
    fail_field(error, "policy", "balancer", "must be one of %s, not \"%s\"", names->str, name);
    return NULL;
}

const char *balancer_name(const Balancer *balancer)
{
    return balancer->name;
}

BalancerPlan *balancer_plan(const Balancer *balancer, const Snapshot *snapshot)
{
    g_autoptr(Problem) problem = problem_new(snapshot);
    g_autoptr(Placement) current = placement_new(problem);
    g_autoptr(Search) search = search_new(current, balancer->levels);
    bool can_move = snapshot->vm_count > 0 && snapshot->moves_left > 0 && search->usable_count > 0;
    g_autoptr(Placement) placement = can_move ? balancer->place(search) : place_none(search);
    if (!placement_beats(placement, current->cost)) {
        placement_assign(placement, current);
    }
    return plan_describe(search, placement);
}
