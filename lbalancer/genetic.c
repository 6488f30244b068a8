#include "lbalancer/genetic.h"

#include "lbalancer/descent.h"
#include "lbalancer/sequence.h"

#define POPULATION_SIZE 8
/* The children in a row that may fail to improve on the best. */
#define PATIENCE 24
#define CROSSOVER_RATIO 0.4
#define MUTATED_HOSTS_LIMIT 3
#define COPY_ITEMS_PER_STEP 8

static Placement *member(const GPtrArray *population, guint index)
{
    return population->pdata[index];
}

static const Placement *tournament(Search *search, const GPtrArray *population)
{
    const Placement *one = member(population, random_below(&search->random, (int)population->len));
    const Placement *other =
        member(population, random_below(&search->random, (int)population->len));
    return other->cost < one->cost ? other : one;
}

/* A host under a VM that the two parents place differently, or NO_INDEX. */
static int find_difference(Search *search, const Placement *child, const Placement *donor)
{
    int count = search->problem->item_count;
    int start = random_below(&search->random, count);
    for (int i = 0; i < count; i++) {
        int vm = start + i < count ? start + i : start + i - count;
        if (child->seats[vm].host != donor->seats[vm].host) {
            return (random_below(&search->random, 2) ? child : donor)->seats[vm].host;
        }
    }
    return NO_INDEX;
}

/* The child takes one whole group from the donor: the VMs that it had there are lifted, and those
 * that the donor has there leave their other hosts. */
static bool cross(Search *search, Placement *child, const Placement *donor, Level level)
{
    const Problem *problem = search->problem;
    int changed_host = find_difference(search, child, donor);
    if (changed_host == NO_INDEX) {
        return false;
    }
    int group = problem->bins[changed_host].groups[level];
    for (int vm = 0; vm < problem->item_count; vm++) {
        int own = child->seats[vm].host;
        int given = donor->seats[vm].host;
        if (own == given) {
            continue;
        }
        if (problem->bins[given].groups[level] == group) {
            search_move(search, child, vm, given);
        } else if (problem->bins[own].groups[level] == group) {
            search_lift(search, child, vm);
        }
    }
    Scope scope = {.wakes = true, .shunned = NO_INDEX};
    return search_repair(search, child, &scope);
}

/* Of two awake hosts, the one that costs more for the demand that it serves. */
static int pick_weak_host(Search *search, const Placement *placement)
{
    int one = placement->awake[random_below(&search->random, placement->awake_count)];
    int other = placement->awake[random_below(&search->random, placement->awake_count)];
    const Occupancy *a = &placement->hosts[one];
    const Occupancy *b = &placement->hosts[other];
    return a->count > 0 && a->cost * b->load.mean_ghz >= b->cost * a->load.mean_ghz ? one : other;
}

/* Drives members out of one group. Those of a host are VMs, which go wherever they fit; those of a
 * higher group are hosts, whose loads move as wholes to other groups where they can. */
static bool mutate(Search *search, Placement *child, Level level)
{
    const Bin *bins = search->problem->bins;
    if (child->awake_count == 0) {
        return false;
    }
    int host = pick_weak_host(search, child);
    Scope scope = {.wakes = true, .ejects = true, level, bins[host].groups[level]};
    int attempts = 1 + random_below(&search->random, MUTATED_HOSTS_LIMIT);
    for (; attempts > 0 && child->awake_count > 0; attempts--) {
        if (bins[host].groups[level] == scope.shunned &&
            (level == LEVEL_HOST || !descent_rehouse(search, child, host, &scope))) {
            search_dissolve(search, child, host);
        }
        host = child->awake_count > 0 ? pick_weak_host(search, child) : host;
    }
    if (random_below(&search->random, 2)) {
        scope.shunned = NO_INDEX;
    }
    return search_repair(search, child, &scope);
}

/* Whether the level tells any two hosts apart that the level above does not. */
static bool level_matters(const Search *search, int level)
{
    const Problem *problem = search->problem;
    for (int host = 1; host < problem->bin_count; host++) {
        const int *groups = problem->bins[host].groups;
        const int *before = problem->bins[host - 1].groups;
        if (groups[level] != before[level] &&
            (level + 1 == LEVEL_COUNT || groups[level + 1] == before[level + 1])) {
            return true;
        }
    }
    return false;
}

static bool breed(Search *search, const GPtrArray *population, Placement *child, Level level)
{
    const Problem *problem = search->problem;
    placement_assign(child, tournament(search, population));
    search->steps += (problem->item_count + problem->bin_count) / COPY_ITEMS_PER_STEP + 1;
    search_begin(search, child);
    if (random_ratio(&search->random) < CROSSOVER_RATIO) {
        return cross(search, child, tournament(search, population), level);
    }
    return mutate(search, child, level);
}

static guint find_extreme(const GPtrArray *population, double sign)
{
    guint found = 0;
    for (guint i = 1; i < population->len; i++) {
        if (sign * member(population, i)->cost > sign * member(population, found)->cost) {
            found = i;
        }
    }
    return found;
}

static bool has_twin(const GPtrArray *population, const Placement *child)
{
    for (guint i = 0; i < population->len; i++) {
        const Placement *other = member(population, i);
        if (!placement_beats(child, other->cost) && !placement_beats(other, child->cost)) {
            return true;
        }
    }
    return false;
}

static void admit(GPtrArray *population, const Placement *child)
{
    Placement *worst = member(population, find_extreme(population, 1));
    if (has_twin(population, child)) {
        return;
    }
    if (population->len < POPULATION_SIZE) {
        g_ptr_array_add(population, placement_clone(child));
    } else if (child->cost < worst->cost) {
        placement_assign(worst, child);
    }
}

Placement *genetic_evolve(Search *search, GPtrArray *seeds, int64_t step_limit)
{
    g_autoptr(GPtrArray) population = seeds;
    Placement *best = placement_clone(member(population, find_extreme(population, -1)));
    g_autoptr(Placement) child = placement_clone(best);
    Level levels[LEVEL_COUNT] = {LEVEL_HOST};
    int level_count = 1;
    for (int level = LEVEL_HOST + 1; level < search->levels; level++) {
        if (level_matters(search, level)) {
            levels[level_count++] = level;
        }
    }
    search->steps_to_best = search->steps;
    for (int barren = 0; barren < PATIENCE && search->steps < step_limit; barren++) {
        if (!breed(search, population, child, levels[random_below(&search->random, level_count)])) {
            continue;
        }
        /* Only a child that may be the best is worth the cost of ordering its moves. */
        if (placement_beats(child, best->cost)) {
            sequence_settle(search, child);
        }
        if (placement_beats(child, best->cost)) {
            placement_assign(best, child);
            search->steps_to_best = search->steps;
            barren = 0;
        }
        admit(population, child);
    }
    return best;
}
