#include "lbalancer/plan.h"

#include "lbalancer/sequence.h"

const char *const move_reason_names[] = {"rule",    "overload",  "consolidate",
                                         "cheaper", "make_room", NULL};

/* The rule that the VM's leaving helps to mend. */
static Rule find_mended(const Placement *before, const Placement *after, int vm)
{
    const Problem *problem = before->problem;
    const Item *item = &problem->items[vm];
    const Bin *bin = &problem->bins[item->home];
    const SiteUse *use = &before->sites[bin->site];
    if (item->broken) {
        return item->broken;
    }
    if (bin->alarmed) {
        return placement_check_load(problem, bin, &before->hosts[item->home].load);
    }
    if (after->hosts[item->home].count > 0) {
        return RULE_NONE;
    }
    if (use->spare_hosts < problem->snapshot->limits.spare_hosts) {
        return RULE_SPARE_HOSTS;
    }
    return use->power_w > problem->snapshot->sites[bin->site].power_limit_w ? RULE_POWER_CAP
                                                                            : RULE_NONE;
}

static MoveReason find_saving(const Placement *before, const Placement *after, int from, int to)
{
    const Problem *problem = before->problem;
    const Bin *source = &problem->bins[from];
    const Bin *target = &problem->bins[to];
    if (after->hosts[from].count == 0 && !source->always_awake) {
        return target->cost_per_w < source->cost_per_w ? REASON_CHEAPER : REASON_CONSOLIDATE;
    }
    if (target->cost_per_ghz < source->cost_per_ghz) {
        return REASON_CHEAPER;
    }
    if (problem_risk_cost(problem, source, &after->hosts[from].load) <
        problem_risk_cost(problem, source, &before->hosts[from].load)) {
        return REASON_OVERLOAD;
    }
    return after->hosts[from].arrivals > 0 ? REASON_MAKE_ROOM : REASON_CHEAPER;
}

static Move describe_move(const Placement *before, const Placement *after, int vm)
{
    const Problem *problem = before->problem;
    Move move = {.vm = vm, .from = problem->items[vm].home, .to = after->seats[vm].host};
    Rule mended = find_mended(before, after, vm);
    move.estimate = problem_estimate(problem, vm, move.to);
    if (mended == RULE_OVERLOAD_RISK) {
        move.reason = REASON_OVERLOAD;
    } else if (mended) {
        move.reason = REASON_RULE;
        move.mends = mended;
    } else {
        move.reason = find_saving(before, after, move.from, move.to);
    }
    return move;
}

static void add_host_savings(BalancerPlan *plan, const Placement *before, const Placement *after)
{
    const Problem *problem = before->problem;
    const Snapshot *snapshot = problem->snapshot;
    for (int host = 0; host < problem->bin_count; host++) {
        const Bin *bin = &problem->bins[host];
        const Occupancy *was = &before->hosts[host];
        const Occupancy *is = &after->hosts[host];
        if (was->count == is->count && is->arrivals == 0) {
            continue;
        }
        double saved_j =
            snapshot->limits.payback_s * (bin_power_w(bin, &was->load, was->count > 0) -
                                          bin_power_w(bin, &is->load, is->count > 0));
        plan->energy_saved_j += saved_j;
        plan->gain += saved_j * snapshot->sites[bin->site].cost_per_j;
        plan->carbon_saved_g += saved_j * snapshot->sites[bin->site].carbon_g_per_j;
        plan->hosts_emptied += (was->count > 0) - (is->count > 0);
    }
}

static void charge_move(BalancerPlan *plan, const Problem *problem, const Move *move)
{
    const SnapshotSite *from = &problem->snapshot->sites[problem->bins[move->from].site];
    const SnapshotSite *to = &problem->snapshot->sites[problem->bins[move->to].site];
    double energy_j = move->estimate.energy_j + move->estimate.wide_area_energy_j;
    plan->energy_saved_j -= energy_j;
    plan->carbon_saved_g -= energy_j * (from->carbon_g_per_j + to->carbon_g_per_j) / 2;
    plan->gain -= problem_move_price(problem, move->vm, move->to);
}

BalancerPlan *plan_describe(Search *search, Placement *placement)
{
    g_autofree int *order = g_new(int, placement->moves);
    sequence_order(search, placement, order);
    BalancerPlan *plan = g_new(BalancerPlan, 1);
    *plan = (BalancerPlan){
        .moves = g_new(Move, placement->moves),
        .move_count = placement->moves,
        .objective = placement->cost,
        .steps = search->steps,
        .steps_to_best = search->steps_to_best,
    };
    add_host_savings(plan, search->current, placement);
    for (int site = 0; site < search->problem->site_count; site++) {
        plan->gain -= placement_peak_cost(placement, site, 0);
    }
    for (int i = 0; i < plan->move_count; i++) {
        plan->moves[i] = describe_move(search->current, placement, order[i]);
        charge_move(plan, search->problem, &plan->moves[i]);
    }
    return plan;
}

void balancer_plan_free(BalancerPlan *plan)
{
    if (plan) {
        g_free(plan->moves);
        g_free(plan);
    }
}
