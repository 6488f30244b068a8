#include "lbalancer/guard.h"

#include "lbalancer/placement.h"

struct Guard {
    Problem *problem;
    Placement *placement;
    int *host_moves;
    int *link_moves; /* site by site, the lower first */
};

static int *link_moves(const Guard *guard, int from, int to)
{
    int one = guard->problem->bins[from].site;
    int other = guard->problem->bins[to].site;
    return &guard->link_moves[MIN(one, other) * guard->problem->site_count + MAX(one, other)];
}

static void count_move(Guard *guard, const Item *item, int change)
{
    guard->host_moves[item->home] += change;
    guard->host_moves[item->moving_to] += change;
    *link_moves(guard, item->home, item->moving_to) += change;
}

Guard *guard_new(const Snapshot *snapshot)
{
    Guard *guard = g_new(Guard, 1);
    Problem *problem = problem_new(snapshot);
    *guard = (Guard){
        .problem = problem,
        .placement = placement_new(problem),
        .host_moves = g_new0(int, problem->bin_count),
        .link_moves = g_new0(int, (problem->site_count * problem->site_count)),
    };
    for (int vm = 0; vm < problem->item_count; vm++) {
        if (problem->items[vm].moving_to != NO_INDEX) {
            count_move(guard, &problem->items[vm], 1);
        }
    }
    return guard;
}

void guard_free(Guard *guard)
{
    if (guard) {
        placement_free(guard->placement);
        problem_free(guard->problem);
        g_free(guard->host_moves);
        g_free(guard->link_moves);
        g_free(guard);
    }
}

static Rule check_hard_rules(const Guard *guard, int vm, int host, Asker asker)
{
    const Snapshot *snapshot = guard->problem->snapshot;
    const Item *item = &guard->problem->items[vm];
    if (item->home != NO_INDEX) {
        if (!snapshot->vms[vm].vm->rules.managed) {
            return RULE_UNMANAGED;
        }
        if (item->moving_to != NO_INDEX) {
            return RULE_MOVING;
        }
        if (host == item->home) {
            return RULE_SAME_HOST;
        }
        if (!snapshot->hosts[item->home].up) {
            return RULE_SOURCE_DOWN;
        }
    }
    return placement_check(guard->placement, vm, host, asker);
}

Rule guard_check(const Guard *guard, int vm, int host, Asker asker)
{
    const Problem *problem = guard->problem;
    const BalancerLimits *limits = &problem->snapshot->limits;
    int home = problem->items[vm].home;
    Rule rule = check_hard_rules(guard, vm, host, asker);
    if (rule || home == NO_INDEX) {
        return rule;
    }
    if (MAX(guard->host_moves[home], guard->host_moves[host]) >= limits->max_moves_per_host) {
        return RULE_HOST_BUSY;
    }
    bool crosses = problem->bins[home].site != problem->bins[host].site;
    return crosses && *link_moves(guard, home, host) >= limits->max_moves_per_link ? RULE_LINK_BUSY
                                                                                   : RULE_NONE;
}

/* The power that the VM adds and the price of its move. */
static double added_cost(const Guard *guard, int vm, int host)
{
    const Problem *problem = guard->problem;
    const Bin *bin = &problem->bins[host];
    const Occupancy *occupancy = &guard->placement->hosts[host];
    Load load = load_add(&occupancy->load, &problem->items[vm].load, 1);
    double added_w =
        bin_power_w(bin, &load, true) - bin_power_w(bin, &occupancy->load, occupancy->count > 0);
    bool moves = problem->items[vm].home != NO_INDEX;
    return bin->cost_per_w * added_w + (moves ? problem_move_price(problem, vm, host) : 0);
}

/* Ranks the hosts that a first placement would put at risk after all others, the fullest last. */
static double crowding_cost(const Guard *guard, int vm, int host)
{
    const Problem *problem = guard->problem;
    double ghz = guard->placement->hosts[host].load.mean_ghz + problem->items[vm].load.mean_ghz;
    return problem->cost_scale * (2 + ghz / problem->bins[host].capacity_ghz);
}

int guard_pick_host(const Guard *guard, int vm, int site, Asker asker, Rule *blocker)
{
    const Problem *problem = guard->problem;
    int home = problem->items[vm].home;
    if (site == NO_INDEX && home != NO_INDEX &&
        !problem->snapshot->fleet->policy.cross_site_migration) {
        site = problem->bins[home].site;
    }
    int best = NO_INDEX;
    double best_cost = INFINITY;
    Rule furthest = RULE_NONE;
    for (int host = 0; host < problem->bin_count; host++) {
        if (site != NO_INDEX && problem->bins[host].site != site) {
            continue;
        }
        Rule rule = check_hard_rules(guard, vm, host, asker);
        furthest = MAX(furthest, rule);
        if (rule && (rule != RULE_OVERLOAD_RISK || home != NO_INDEX)) {
            continue;
        }
        double cost = rule ? crowding_cost(guard, vm, host) : added_cost(guard, vm, host);
        if (cost < best_cost) {
            best = host;
            best_cost = cost;
        }
    }
    *blocker = best == NO_INDEX ? furthest : RULE_NONE;
    return best;
}

static void settle(Guard *guard, int vm, int host)
{
    Group *group = guard->problem->items[vm].affinity;
    placement_move(guard->placement, vm, NO_INDEX);
    problem_set_home(guard->problem, vm, host);
    placement_move(guard->placement, vm, host);
    if (group && group->anchor == NO_INDEX) {
        group->anchor = host;
    }
}

void guard_start(Guard *guard, int vm, int host)
{
    Item *item = &guard->problem->items[vm];
    if (item->home == NO_INDEX) {
        settle(guard, vm, host);
        return;
    }
    item->moving_to = host;
    placement_book(guard->placement, vm, host, 1);
    count_move(guard, item, 1);
}

void guard_finish(Guard *guard, int vm, bool arrived)
{
    const Item *item = &guard->problem->items[vm];
    count_move(guard, item, -1);
    placement_book(guard->placement, vm, item->moving_to, -1);
    settle(guard, vm, arrived ? item->moving_to : item->home);
}
