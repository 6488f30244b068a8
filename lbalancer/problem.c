#include "lbalancer/problem.h"

#include "lbalancer/restrictions.h"

/* A host is relieved at any price once it keeps less than this share of its headroom. Above that,
 * which is within a prediction's error, the price of its risk decides; so noise moves no VM. */
#define ALARM_RATIO 0.7
/* What headroom is worth at the limit, against the idle power of the same capacity. */
#define RISK_WEIGHT 1.5
/* What a GHz of headroom is worth anywhere, against its worth at the limit. */
#define POOLING_WEIGHT 1.5
/* How many deviations above the limit's headroom a risk stops having a price. */
#define RISK_REACH 2
#define NEARNESS_LIMIT 2

/* The headroom is steered so that this share of the allowed overload is used. A day's allowance of
 * less than RECORD_PRIOR_S counts for little. */
#define RECORD_AIM 0.95
#define RECORD_PRIOR_S 5000.0
#define RECORD_GAIN 1.5
#define CORRECTION_MIN 0.85
#define CORRECTION_MAX 2.0

/* Keeps the penalties above zero where energy is free. */
#define COST_PER_J_MIN 1e-15
#define RESERVED_MOVES_RATIO 0.05
/* Moves are scarce once less than this share of the day's is left. */
#define SCARCE_MOVES_RATIO 0.5
#define SCARCITY_LIMIT 3
/* The default for the day allows for following the sun; within a site less is spent on savings. */
#define LOCAL_MOVES_RATIO 0.6
#define RESTING_PENALTY_FACTOR 2

/* A negative price is no reason to burn energy. */
static double site_cost_per_j(const Problem *problem, int site)
{
    return MAX(problem->snapshot->sites[site].cost_per_j, 0);
}

static Bin make_bin(const Problem *problem, int host)
{
    const Snapshot *snapshot = problem->snapshot;
    const SnapshotHost *state = &snapshot->hosts[host];
    const Pool *pool = &snapshot->fleet->pools[snapshot->fleet->hosts[host].pool];
    const ServerModel *model = pool->model;
    double top_ghz = server_top_ghz(model);
    double full_w = model->power_w.values[model->power_w.count - 1];
    Bin bin = {
        .capacity_ghz = MAX(model->cores - state->job_cores, 0) * top_ghz,
        .memory_gib = MAX(model->memory_gib - state->job_memory_gib, 0),
        .cost_per_w = site_cost_per_j(problem, pool->site) * snapshot->limits.payback_s,
        .site = pool->site,
        .usable = state->up && !state->drained,
        .always_awake = !state->sleeps || state->job_cores > 0,
        .has_peak = snapshot->sites[pool->site].peak_cost_per_w > 0,
        .groups = {host, state->rack * problem->site_count + pool->site, pool->site},
        .model = model,
        .job_load = (double)state->job_cores / model->cores,
        .load_per_ghz = 1 / (model->cores * top_ghz),
    };
    bin.cpu_limit_ghz = bin.capacity_ghz * snapshot->fleet->policy.cpu_overcommit;
    bin.cost_per_ghz = bin.cost_per_w * (full_w - server_idle_w(model)) * bin.load_per_ghz;
    bin.headroom_cost_per_ghz =
        RISK_WEIGHT * bin.cost_per_w * server_idle_w(model) * bin.load_per_ghz;
    bin.full_w = full_w * (1 - bin.job_load);
    return bin;
}

static void add_bins(Problem *problem)
{
    const BalancerLimits *limits = &problem->snapshot->limits;
    double dearest = 0;
    double sum_per_j = 0;
    double most_w = 1;
    for (int host = 0; host < problem->bin_count; host++) {
        const Bin *bin = &problem->bins[host];
        problem->bins[host] = make_bin(problem, host);
        sum_per_j += site_cost_per_j(problem, bin->site);
        dearest =
            MAX(dearest, bin->cost_per_w + problem->snapshot->sites[bin->site].peak_cost_per_w);
        most_w = MAX(most_w, bin->full_w);
    }
    problem->mean_cost_per_j = MAX(sum_per_j / problem->bin_count, COST_PER_J_MIN);
    problem->cost_scale = MAX(dearest, COST_PER_J_MIN * limits->payback_s) * most_w +
                          problem->mean_cost_per_j * problem->move_penalty_wh * HOUR_S;
}

static double price_of(const Problem *problem, const MigrationEstimate *estimate, int from_site,
                       int to_site)
{
    double cost_per_j =
        (site_cost_per_j(problem, from_site) + site_cost_per_j(problem, to_site)) / 2;
    return cost_per_j * (estimate->energy_j + estimate->wide_area_energy_j) + estimate->egress_cost;
}

static double cost_of(const Problem *problem, const Item *item, const MigrationEstimate *estimate,
                      int to_site)
{
    if (!estimate->converges) {
        return INFINITY;
    }
    const BalancerLimits *limits = &problem->snapshot->limits;
    const Bin *home = &problem->bins[item->home];
    double penalty_wh = problem->move_penalty_wh * (item->resting ? RESTING_PENALTY_FACTOR : 1) +
                        limits->downtime_penalty_wh_per_s * estimate->downtime_s;
    /* The source cannot sleep before the copy ends. */
    double idle_w = server_idle_w(fleet_pool_of(problem->snapshot->fleet, item->home)->model);
    double waiting_j = home->always_awake ? 0 : idle_w * estimate->duration_s;
    return price_of(problem, estimate, home->site, to_site) +
           site_cost_per_j(problem, home->site) * waiting_j +
           problem->mean_cost_per_j * penalty_wh * HOUR_S;
}

MigrationEstimate problem_estimate(const Problem *problem, int vm, int host)
{
    const Fleet *fleet = problem->snapshot->fleet;
    int home = problem->items[vm].home;
    MigrationPath path = snapshot_path(problem->snapshot, home, host);
    MigrationEstimate estimate = migration_estimate(problem->snapshot->vms[vm].vm, &path);
    estimate.energy_j *= (fleet_pool_of(fleet, home)->model->migration_power_ratio +
                          fleet_pool_of(fleet, host)->model->migration_power_ratio) /
                         2;
    return estimate;
}

double problem_move_price(const Problem *problem, int vm, int host)
{
    MigrationEstimate estimate = problem_estimate(problem, vm, host);
    return price_of(problem, &estimate, problem->bins[problem->items[vm].home].site,
                    problem->bins[host].site);
}

double problem_move_cost(const Problem *problem, int vm, int host)
{
    const Item *item = &problem->items[vm];
    if (item->home == NO_INDEX || item->home == host) {
        return 0;
    }
    int site = problem->bins[host].site;
    if (site == problem->bins[item->home].site && !isnan(item->local_move_cost)) {
        return item->local_move_cost;
    }
    MigrationEstimate estimate = problem_estimate(problem, vm, host);
    return cost_of(problem, item, &estimate, site);
}

void problem_set_home(Problem *problem, int vm, int host)
{
    Item *item = &problem->items[vm];
    const Vm *spec = problem->snapshot->vms[vm].vm;
    item->home = host;
    item->moving_to = NO_INDEX;
    item->local_move_cost = NAN;
    if (host != NO_INDEX && spec->disk_gib == 0) {
        MigrationEstimate estimate = problem_estimate(problem, vm, host);
        item->local_move_cost = cost_of(problem, item, &estimate, problem->bins[host].site);
    }
}

static void add_items(Problem *problem)
{
    const Snapshot *snapshot = problem->snapshot;
    g_autofree const UsageHistory **histories = g_new(const UsageHistory *, problem->item_count);
    g_autofree Load *loads = g_new(Load, problem->item_count);
    for (int vm = 0; vm < problem->item_count; vm++) {
        const SnapshotVm *state = &snapshot->vms[vm];
        histories[vm] = &state->usage;
        loads[vm] = (Load){.cpu_ghz = state->vm->cpu_ghz, .memory_gib = state->vm->memory_gib};
    }
    usage_predict(histories, loads, problem->item_count);
    for (int vm = 0; vm < problem->item_count; vm++) {
        const SnapshotVm *state = &snapshot->vms[vm];
        problem->items[vm] = (Item){
            .load = loads[vm],
            .resting = state->moved_at != TIME_NEVER &&
                       snapshot->now < state->moved_at + snapshot->limits.cooldown_s,
        };
        problem_set_home(problem, vm, state->host);
        problem->items[vm].moving_to = state->moving_to;
    }
}

/* A VM that is leaving raises no alarm, since its host is already being relieved of it. */
static void raise_alarms(Problem *problem)
{
    g_autofree Load *loads = g_new0(Load, problem->bin_count);
    for (const Item *item = problem->items; item < problem->items + problem->item_count; item++) {
        int host = item->moving_to != NO_INDEX ? item->moving_to : item->home;
        if (host != NO_INDEX) {
            loads[host] = load_add(&loads[host], &item->load, 1);
        }
    }
    for (int host = 0; host < problem->bin_count; host++) {
        Bin *bin = &problem->bins[host];
        bin->alarmed = load_peak_ghz(&loads[host], problem->alarm_deviations) >
                           bin->capacity_ghz + SIZE_TOLERANCE ||
                       loads[host].memory_gib > bin->memory_gib + SIZE_TOLERANCE ||
                       loads[host].cpu_ghz > bin->cpu_limit_ghz + SIZE_TOLERANCE;
    }
}

static void mark_movable(Problem *problem)
{
    const Snapshot *snapshot = problem->snapshot;
    for (int vm = 0; vm < problem->item_count; vm++) {
        Item *item = &problem->items[vm];
        item->movable = item->home != NO_INDEX && item->moving_to == NO_INDEX &&
                        snapshot->vms[vm].vm->rules.managed && snapshot->hosts[item->home].up &&
                        (!item->resting || item->broken || problem->bins[item->home].alarmed);
    }
}

static int count_occupied_hosts(const Snapshot *snapshot)
{
    g_autofree bool *occupied = g_new0(bool, snapshot->fleet->host_count);
    int count = 0;
    for (const SnapshotVm *vm = snapshot->vms; vm < snapshot->vms + snapshot->vm_count; vm++) {
        if (vm->host != NO_INDEX && !occupied[vm->host]) {
            occupied[vm->host] = true;
            count++;
        }
    }
    return count;
}

/* What the headroom is multiplied by, given how often hosts have in fact been overloaded. The
 * excess is set against a whole day's allowance, or a first bad hour would wake hosts that take
 * many moves to empty again. */
static double correction(const Snapshot *snapshot)
{
    double ratio = RECORD_AIM * snapshot->fleet->policy.max_overload_ratio;
    double day_s = MAX(snapshot->awake_s, (double)count_occupied_hosts(snapshot) * DAY_S);
    double excess_s = snapshot->overloaded_s - ratio * snapshot->awake_s;
    double factor = 1 + RECORD_GAIN * excess_s / (ratio * day_s + RECORD_PRIOR_S);
    return CLAMP(factor, CORRECTION_MIN, CORRECTION_MAX);
}

/* Whether a host that is filled with the fleet's mix of VMs runs out of headroom before it runs out
 * of memory, of overcommitted CPU or of VMs. */
static bool headroom_binds(const Problem *problem, const Bin *bin)
{
    Load all = {0};
    for (int vm = 0; vm < problem->item_count; vm++) {
        all = load_add(&all, &problem->items[vm].load, 1);
    }
    double fills = MAX(all.memory_gib / bin->memory_gib, all.cpu_ghz / bin->cpu_limit_ghz);
    Load mix = load_add(&(Load){0}, &all, 1 / MAX(fills, 1));
    return load_peak_ghz(&mix, problem->deviations) > bin->capacity_ghz + SIZE_TOLERANCE;
}

/* One price for the whole fleet, and the lowest, so that it is no reason to change sites. */
static void price_pooling(Problem *problem)
{
    const Bin *cheapest = NULL;
    for (const Bin *bin = problem->bins; bin < problem->bins + problem->bin_count; bin++) {
        if (bin->usable && !bin->always_awake &&
            (!cheapest || bin->headroom_cost_per_ghz < cheapest->headroom_cost_per_ghz)) {
            cheapest = bin;
        }
    }
    if (cheapest && headroom_binds(problem, cheapest)) {
        problem->pooling_cost_per_ghz = POOLING_WEIGHT * cheapest->headroom_cost_per_ghz;
    }
}

/* The fewer moves the day has left, the more each counts, so that the last go where they do most.
 */
static void budget_moves(Problem *problem)
{
    const Snapshot *snapshot = problem->snapshot;
    int daily_moves = balancer_limits_daily_moves(&snapshot->limits, snapshot->vm_count);
    bool local = snapshot->limits.max_moves_per_day < 0 &&
                 (!snapshot->fleet->policy.cross_site_migration || problem->site_count == 1);
    double budget = daily_moves * (local ? LOCAL_MOVES_RATIO : 1);
    double left = budget - (daily_moves - snapshot->moves_left);
    double plenty = daily_moves * SCARCE_MOVES_RATIO;
    double scarcity = left > 0 ? CLAMP(plenty / left, 1, SCARCITY_LIMIT) : SCARCITY_LIMIT;
    problem->move_penalty_wh = snapshot->limits.move_penalty_wh * scarcity;
    problem->free_moves = (int)MAX(ceil(left - budget * RESERVED_MOVES_RATIO), 0);
}

Problem *problem_new(const Snapshot *snapshot)
{
    const Fleet *fleet = snapshot->fleet;
    double deviations = usage_deviations(fleet->policy.max_overload_ratio) * correction(snapshot);

    Problem *problem = g_new(Problem, 1);
    *problem = (Problem){
        .snapshot = snapshot,
        .items = g_new0(Item, snapshot->vm_count),
        .item_count = snapshot->vm_count,
        .bins = g_new0(Bin, fleet->host_count),
        .bin_count = fleet->host_count,
        .site_count = fleet->site_count,
        .deviations = deviations,
        .alarm_deviations = deviations * ALARM_RATIO,
    };
    budget_moves(problem);
    add_bins(problem);
    add_items(problem);
    price_pooling(problem);
    restrictions_resolve(problem);
    raise_alarms(problem);
    mark_movable(problem);
    return problem;
}

void problem_free(Problem *problem)
{
    if (problem) {
        restrictions_clear(problem);
        g_free(problem->items);
        g_free(problem->bins);
        g_free(problem);
    }
}

/* Demand spreads around its mean, so the curve is read on both sides of it. That also keeps the
 * search from chasing the small bends of a measured curve. */
double bin_power_w(const Bin *bin, const Load *load, bool occupied)
{
    if (!occupied && !bin->always_awake) {
        return bin->model->sleep_w;
    }
    double mean = bin->job_load + load->mean_ghz * bin->load_per_ghz;
    double spread = MIN(load_deviation_ghz(load), load->mean_ghz) * bin->load_per_ghz;
    spread = CLAMP(1 - mean, 0, spread);
    return (server_power_w(bin->model, mean - spread) + server_power_w(bin->model, mean + spread)) /
           2;
}

/* A quartic follows the exponential fall of the risk, and is the same on every CPU. */
double problem_risk_cost(const Problem *problem, const Bin *bin, const Load *load)
{
    double scale_ghz = load_deviation_ghz(load) * RISK_REACH;
    double reach_ghz = scale_ghz + load_peak_ghz(load, problem->deviations) - bin->capacity_ghz;
    if (reach_ghz <= 0 || scale_ghz == 0 || load->cpu_ghz <= bin->capacity_ghz + SIZE_TOLERANCE) {
        return 0;
    }
    double nearness = MIN(reach_ghz / scale_ghz, NEARNESS_LIMIT);
    return bin->headroom_cost_per_ghz * reach_ghz * nearness * nearness * nearness / 4;
}

double problem_headroom_cost(const Problem *problem, const Bin *bin, const Load *load)
{
    double headroom_ghz = load_peak_ghz(load, problem->deviations) - load->mean_ghz;
    return problem->pooling_cost_per_ghz * headroom_ghz + problem_risk_cost(problem, bin, load);
}
