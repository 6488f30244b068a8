#include "lbalancer/descent.h"

#define PROBE 1e-3
/* Once this many hosts of a site in a row cannot be emptied, the less promising are not tried. */
#define FAILURE_LIMIT 3
/* How many times a host's largest VM counts again, for being hard to seat elsewhere. */
#define LARGEST_VM_WEIGHT 2

static const Scope awake_hosts = {.shunned = NO_INDEX};
static const Scope all_hosts = {.wakes = true, .shunned = NO_INDEX};

static void mend_rule(Search *search, Placement *placement, int vm)
{
    for (int ejects = 0; ejects <= 1; ejects++) {
        Scope scope = {.wakes = true, .ejects = ejects, .shunned = NO_INDEX};
        search_begin(search, placement);
        search_lift(search, placement, vm);
        if (search_conclude(search, placement, search_repair(search, placement, &scope))) {
            return;
        }
    }
}

/* What the VM's host would save without it, in the terms of a Choice's score. */
static double leaving_gain(const Placement *placement, int vm)
{
    const Problem *problem = placement->problem;
    int host = placement->seats[vm].host;
    const Bin *bin = &problem->bins[host];
    const Load *load = &placement->hosts[host].load;
    Load rest = load_add(load, &problem->items[vm].load, -1);
    return bin->cost_per_ghz * problem->items[vm].load.mean_ghz +
           problem_headroom_cost(problem, bin, load) - problem_headroom_cost(problem, bin, &rest) +
           problem_move_cost(problem, vm, host);
}

/* Moves the VM that takes away most of the excess; of those that end it, the one that fits best
 * elsewhere for the headroom that it frees here. */
static bool relieve_once(Search *search, Placement *placement, int host, const Scope *scope)
{
    const Problem *problem = search->problem;
    const Load *load = &placement->hosts[host].load;

    double least_excess = placement_excess(problem, host, load);
    Choice best = {NO_INDEX, -INFINITY};
    int best_vm = NO_INDEX;
    FOR_EACH_GUEST (vm, placement, host) {
        const Item *item = &problem->items[vm];
        Load rest = load_add(load, &item->load, -1);
        double excess = placement_excess(problem, host, &rest);
        if (!item->movable || excess > least_excess) {
            continue;
        }
        Choice choice = search_choose(search, placement, vm, scope);
        choice.score -= leaving_gain(placement, vm);
        if (choice.host != NO_INDEX && (excess < least_excess || choice.score < best.score)) {
            least_excess = excess;
            best = choice;
            best_vm = vm;
        }
    }
    if (best_vm != NO_INDEX) {
        search_move(search, placement, best_vm, best.host);
    }
    return best_vm != NO_INDEX;
}

static bool is_relieved(const Placement *placement, int host)
{
    return placement_excess(placement->problem, host, &placement->hosts[host].load) == 0;
}

static void relieve_within(Search *search, Placement *placement, int host, const Scope *scope)
{
    search_begin(search, placement);
    while (!is_relieved(placement, host) && relieve_once(search, placement, host, scope)) {
    }
}

/* Wakes a host only where that is cheaper than using the room on those that are awake. */
static void relieve(Search *search, Placement *placement, int host)
{
    relieve_within(search, placement, host, &awake_hosts);
    double cost_without_waking = placement->cost;
    search_undo(search, placement);
    relieve_within(search, placement, host, &all_hosts);
    if (!placement_beats(placement, cost_without_waking)) {
        search_undo(search, placement);
        relieve_within(search, placement, host, &awake_hosts);
    }
    search_conclude(search, placement, true);
}

void descent_mend(Search *search, Placement *placement)
{
    const Problem *problem = search->problem;
    for (int vm = 0; vm < problem->item_count; vm++) {
        const Item *item = &problem->items[vm];
        if (item->broken && item->movable && placement->seats[vm].host == item->home) {
            mend_rule(search, placement, vm);
        }
    }
    g_autofree Ranked *crowded = g_new(Ranked, problem->bin_count);
    int count = 0;
    for (int host = 0; host < problem->bin_count; host++) {
        if (!is_relieved(placement, host)) {
            crowded[count++] =
                (Ranked){-placement_excess(problem, host, &placement->hosts[host].load), host};
        }
    }
    ranked_sort(crowded, count);
    for (int i = 0; i < count; i++) {
        relieve(search, placement, crowded[i].index);
    }
}

static int find_empty(Search *search, const Placement *placement, int vm, const Scope *scope)
{
    for (int rank = 0; rank < search->usable_count; rank++) {
        int host = search->by_merit[rank];
        if (placement->hosts[host].count == 0 &&
            search->problem->bins[host].groups[scope->level] != scope->shunned &&
            search_allows(search, placement, vm, host)) {
            return host;
        }
    }
    return NO_INDEX;
}

static void transfer(Search *search, Placement *placement, int host, int target)
{
    for (int vm = placement->hosts[host].first, next; vm != NO_INDEX; vm = next) {
        next = placement->seats[vm].next;
        if (search->problem->items[vm].movable && search_allows(search, placement, vm, target)) {
            search_move(search, placement, vm, target);
        }
    }
    search_dissolve(search, placement, host);
}

bool descent_rehouse(Search *search, Placement *placement, int host, const Scope *scope)
{
    int first = placement->hosts[host].first;
    int target = first == NO_INDEX ? NO_INDEX : find_empty(search, placement, first, scope);
    if (target != NO_INDEX) {
        transfer(search, placement, host, target);
    }
    return target != NO_INDEX;
}

/* What the moves that empty the host would cost at least; INFINITY if it cannot be emptied. */
static double emptying_cost(const Placement *placement, int host)
{
    const Problem *problem = placement->problem;
    double cost = 0;
    int count = 0;
    FOR_EACH_GUEST (vm, placement, host) {
        const Item *item = &problem->items[vm];
        count += item->movable;
        cost += item->home == host && item->local_move_cost > 0 ? item->local_move_cost : 0;
    }
    return count > 0 && count == placement->hosts[host].count ? cost : INFINITY;
}

/* The room that awake hosts have left, each dimension summed by itself. */
static Load awake_room(const Placement *placement)
{
    const Problem *problem = placement->problem;
    Load room = {0};
    for (int slot = 0; slot < placement->awake_count; slot++) {
        const Bin *bin = &problem->bins[placement->awake[slot]];
        const Load *load = &placement->hosts[placement->awake[slot]].load;
        room.mean_ghz += MAX(bin->capacity_ghz - load_peak_ghz(load, problem->deviations), 0);
        room.memory_gib += MAX(bin->memory_gib - load->memory_gib, 0);
    }
    return room;
}

/* The most of the host's peak that any one VM accounts for. */
static double largest_share_ghz(const Placement *placement, int host)
{
    const Problem *problem = placement->problem;
    const Load *load = &placement->hosts[host].load;
    double peak_ghz = load_peak_ghz(load, problem->deviations);
    double least_ghz = peak_ghz;
    FOR_EACH_GUEST (vm, placement, host) {
        Load rest = load_add(load, &problem->items[vm].load, -1);
        least_ghz = MIN(least_ghz, load_peak_ghz(&rest, problem->deviations));
    }
    return peak_ghz - least_ghz;
}

/* The hosts that might be emptied, the dearest for the demand that they serve first. The room on
 * the others comes in small pieces, so a host with a large VM comes later. */
static int rank_emptiable(const Placement *placement, Ranked *ranked)
{
    const Problem *problem = placement->problem;
    int count = 0;
    for (int host = 0; host < problem->bin_count; host++) {
        double moves_cost = emptying_cost(placement, host);
        if (isfinite(moves_cost)) {
            double power_cost = problem->bins[host].cost_per_w * placement_draw_w(placement, host);
            double ghz = placement->hosts[host].load.mean_ghz +
                         LARGEST_VM_WEIGHT * largest_share_ghz(placement, host);
            ranked[count++] = (Ranked){(moves_cost - power_cost) / MAX(ghz, SIZE_TOLERANCE), host};
        }
    }
    ranked_sort(ranked, count);
    return count;
}

/* Whether the day's moves for saving would still empty the host. */
static bool has_moves_for(const Placement *placement, int host)
{
    const Occupancy *occupancy = &placement->hosts[host];
    return placement->moves + occupancy->count - occupancy->arrivals <=
           placement->problem->free_moves;
}

static bool try_emptying(Search *search, Placement *placement, int host, Load *room)
{
    const Problem *problem = search->problem;
    const Bin *bin = &problem->bins[host];
    Load load = placement->hosts[host].load;
    bool lacks_spare =
        placement->sites[bin->site].spare_hosts < problem->snapshot->limits.spare_hosts;
    double used_ghz = bin->capacity_ghz + load.mean_ghz - load_peak_ghz(&load, problem->deviations);
    if ((bin->always_awake && !lacks_spare) || used_ghz > room->mean_ghz + SIZE_TOLERANCE ||
        bin->memory_gib > room->memory_gib + SIZE_TOLERANCE ||
        (!lacks_spare && !has_moves_for(placement, host))) {
        return false;
    }
    Scope scope = {.ejects = true, .level = LEVEL_HOST, .shunned = host};
    search_begin(search, placement);
    search_dissolve(search, placement, host);
    if (!search_conclude(search, placement, search_repair(search, placement, &scope))) {
        return false;
    }
    room->mean_ghz -= used_ghz;
    room->memory_gib -= bin->memory_gib;
    return true;
}

static bool try_rehousing(Search *search, Placement *placement, int host)
{
    const Bin *bins = search->problem->bins;
    Scope scope = {.level = LEVEL_HOST, .shunned = host};
    int first = placement->hosts[host].first;
    int target = first == NO_INDEX ? NO_INDEX : find_empty(search, placement, first, &scope);
    if (target == NO_INDEX || !has_moves_for(placement, host) ||
        bin_capacity_cost(&bins[target]) >= bin_capacity_cost(&bins[host])) {
        return false;
    }
    search_begin(search, placement);
    transfer(search, placement, host, target);
    return search_conclude(search, placement, search_repair(search, placement, &scope));
}

static bool regroup_hosts(Search *search, Placement *placement, int64_t step_limit)
{
    g_autofree Ranked *ranked = g_new(Ranked, search->problem->bin_count);
    int count = rank_emptiable(placement, ranked);
    Load room = awake_room(placement);
    search->steps += search->problem->item_count;
    bool improved = false;
    g_autofree int *failures = g_new0(int, search->problem->site_count);
    for (int i = 0; i < count && search->steps < step_limit; i++) {
        int host = ranked[i].index;
        int site = search->problem->bins[host].site;
        int64_t steps_before = search->steps;
        bool hopeful = failures[site] < FAILURE_LIMIT;
        if ((hopeful && try_emptying(search, placement, host, &room)) ||
            (search->levels > LEVEL_RACK && try_rehousing(search, placement, host))) {
            improved = true;
            failures[site] = 0;
        } else if (search->steps > steps_before) {
            failures[site]++;
        }
    }
    return improved;
}

/* The least that a little more of the mean, and of the variance, costs on any awake host. */
static Load least_prices(const Placement *placement)
{
    const Problem *problem = placement->problem;
    Load least = {.mean_ghz = INFINITY, .variance = INFINITY};
    for (int slot = 0; slot < placement->awake_count; slot++) {
        const Bin *bin = &problem->bins[placement->awake[slot]];
        const Load *load = &placement->hosts[placement->awake[slot]].load;
        Load higher = load_add(load, &(Load){.mean_ghz = PROBE}, 1);
        Load wider = load_add(load, &(Load){.variance = PROBE}, 1);
        if (!placement_check_load(problem, bin, &higher)) {
            double cost = problem_headroom_cost(problem, bin, load);
            double per_ghz = (problem_headroom_cost(problem, bin, &higher) - cost) / PROBE;
            double per_variance = (problem_headroom_cost(problem, bin, &wider) - cost) / PROBE;
            least.mean_ghz = MIN(least.mean_ghz, bin->cost_per_ghz + per_ghz);
            least.variance = MIN(least.variance, per_variance);
        }
    }
    return least;
}

/* The VMs that would gain by a move of their own, those that would gain most first. */
static int rank_shifts(Search *search, const Placement *placement, Ranked *ranked,
                       int64_t step_limit)
{
    const Problem *problem = search->problem;
    Load prices = least_prices(placement);
    int count = 0;
    for (int vm = 0; vm < problem->item_count && search->steps < step_limit; vm++) {
        const Item *item = &problem->items[vm];
        double gain = item->movable ? leaving_gain(placement, vm) : 0;
        search->steps += 2;
        double hope =
            gain - prices.mean_ghz * item->load.mean_ghz - prices.variance * item->load.variance;
        if (!(hope > 0) || hope <= item->local_move_cost) {
            continue;
        }
        gain -= search_choose(search, placement, vm, &awake_hosts).score;
        if (gain > 0) {
            ranked[count++] = (Ranked){-gain, vm};
        }
    }
    ranked_sort(ranked, count);
    return count;
}

/* Moves single VMs to hosts where their demand costs less. */
static bool shift_vms(Search *search, Placement *placement, int64_t step_limit)
{
    g_autofree Ranked *ranked = g_new(Ranked, search->problem->item_count);
    int count = rank_shifts(search, placement, ranked, step_limit);
    bool improved = false;
    for (int i = 0; i < count; i++) {
        int host = search_choose(search, placement, ranked[i].index, &awake_hosts).host;
        if (host != NO_INDEX) {
            search_begin(search, placement);
            search_move(search, placement, ranked[i].index, host);
            improved |= search_conclude(search, placement, true);
        }
    }
    return improved;
}

void descent_save(Search *search, Placement *placement, int64_t step_limit)
{
    while (search->steps < step_limit && (regroup_hosts(search, placement, step_limit) ||
                                          shift_vms(search, placement, step_limit))) {
    }
}
