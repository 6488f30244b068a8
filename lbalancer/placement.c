#include "lbalancer/placement.h"

#include <string.h>

#include "lbalancer/restrictions.h"

/* Multiples of the cost scale. Rules come before risks, and risks before any saving. */
#define RULE_PENALTY 1e6
#define RISK_PENALTY 1e3
#define ROUNDING 1e-5

static double overshoot(double used, double limit)
{
    return used > limit + SIZE_TOLERANCE ? (used - limit) / used : 0;
}

static double size_excess(const Bin *bin, const Load *load)
{
    return overshoot(load->memory_gib, bin->memory_gib) +
           overshoot(load->cpu_ghz, bin->cpu_limit_ghz);
}

static double risk_excess(const Problem *problem, const Bin *bin, const Load *load)
{
    return overshoot(load_peak_ghz(load, problem->deviations), bin->capacity_ghz);
}

double placement_excess(const Problem *problem, int host, const Load *load)
{
    const Bin *bin = &problem->bins[host];
    return bin->alarmed ? size_excess(bin, load) + risk_excess(problem, bin, load) : 0;
}

/* A step, so that the last of an excess is worth removing, and a slope, so that any of it is. */
static double penalty(double excess)
{
    return excess > 0 ? 1 + excess : 0;
}

static double host_cost(const Problem *problem, const Bin *bin, const Occupancy *occupancy)
{
    double cost = bin->cost_per_w * bin_power_w(bin, &occupancy->load, occupancy->count > 0) +
                  problem_headroom_cost(problem, bin, &occupancy->load);
    if (bin->alarmed) {
        cost += problem->cost_scale *
                (RULE_PENALTY * penalty(size_excess(bin, &occupancy->load)) +
                 RISK_PENALTY * penalty(risk_excess(problem, bin, &occupancy->load)));
    }
    return cost;
}

static double site_cost(const Placement *placement, int site)
{
    const Problem *problem = placement->problem;
    const SiteUse *use = &placement->sites[site];
    int missing = MAX(problem->snapshot->limits.spare_hosts - use->spare_hosts, 0);
    double excess = overshoot(use->power_w, problem->snapshot->sites[site].power_limit_w);
    return problem->cost_scale * RISK_PENALTY * (missing + penalty(excess));
}

static bool can_be_spare(const Bin *bin)
{
    return bin->usable && bin->job_load == 0;
}

static void set_awake(Placement *placement, int host, bool awake)
{
    if (awake) {
        placement->hosts[host].slot = placement->awake_count;
        placement->awake[placement->awake_count++] = host;
    } else {
        int last = placement->awake[--placement->awake_count];
        placement->awake[placement->hosts[host].slot] = last;
        placement->hosts[last].slot = placement->hosts[host].slot;
    }
}

/* A host has taken its first VM, or with a `sign` of -1 lost its last. */
static void change_occupied(Placement *placement, int host, int sign)
{
    const Bin *bin = &placement->problem->bins[host];
    placement->cost -= site_cost(placement, bin->site);
    placement->sites[bin->site].spare_hosts -= sign * can_be_spare(bin);
    placement->sites[bin->site].power_w += sign * bin->full_w;
    placement->cost += site_cost(placement, bin->site);
    if (bin->usable && !bin->always_awake) {
        set_awake(placement, host, sign > 0);
    }
}

static void add_load(Placement *placement, int vm, int host, int sign)
{
    Occupancy *occupancy = &placement->hosts[host];
    occupancy->count += sign;
    occupancy->load = occupancy->count == 0
                          ? (Load){0}
                          : load_add(&occupancy->load, &placement->problem->items[vm].load, sign);
    if (occupancy->count == (sign > 0)) {
        change_occupied(placement, host, sign);
    }
}

double placement_peak_cost(const Placement *placement, int site, double more_w)
{
    const SnapshotSite *billed = &placement->problem->snapshot->sites[site];
    return billed->peak_cost_per_w *
           MAX(placement->sites[site].added_w + more_w - billed->peak_room_w, 0);
}

double placement_draw_w(const Placement *placement, int host)
{
    const Occupancy *occupancy = &placement->hosts[host];
    return bin_power_w(&placement->problem->bins[host], &occupancy->load, occupancy->count > 0);
}

static void add_draw(Placement *placement, int site, double more_w)
{
    placement->cost +=
        placement_peak_cost(placement, site, more_w) - placement_peak_cost(placement, site, 0);
    placement->sites[site].added_w += more_w;
}

static void reprice(Placement *placement, int host)
{
    Occupancy *occupancy = &placement->hosts[host];
    double cost = host_cost(placement->problem, &placement->problem->bins[host], occupancy);
    placement->cost += cost - occupancy->cost;
    occupancy->cost = cost;
}

void placement_book(Placement *placement, int vm, int host, int sign)
{
    const Bin *bin = &placement->problem->bins[host];
    double before_w = bin->has_peak ? placement_draw_w(placement, host) : 0;
    add_load(placement, vm, host, sign);
    reprice(placement, host);
    if (bin->has_peak) {
        add_draw(placement, bin->site, placement_draw_w(placement, host) - before_w);
    }
}

/* What the VM's being on this host costs, apart from the host's own cost. */
static void charge_seat(Placement *placement, int vm, int host, int sign)
{
    const Problem *problem = placement->problem;
    const Item *item = &problem->items[vm];
    if (host == item->home) {
        placement->cost += item->broken ? sign * problem->cost_scale * RULE_PENALTY : 0;
        return;
    }
    bool reserved = placement->moves + (sign > 0) > problem->free_moves;
    placement->moves += sign;
    placement->hosts[host].arrivals += sign;
    placement->cost +=
        sign * (problem_move_cost(problem, vm, host) + reserved * problem->cost_scale);
}

static void link_seat(Placement *placement, int vm, int host)
{
    int first = placement->hosts[host].first;
    placement->seats[vm] = (Seat){host, first, NO_INDEX};
    if (first != NO_INDEX) {
        placement->seats[first].previous = vm;
    }
    placement->hosts[host].first = vm;
}

static void unlink_seat(Placement *placement, int vm)
{
    Seat *seat = &placement->seats[vm];
    if (seat->next != NO_INDEX) {
        placement->seats[seat->next].previous = seat->previous;
    }
    if (seat->previous != NO_INDEX) {
        placement->seats[seat->previous].next = seat->next;
    } else {
        placement->hosts[seat->host].first = seat->next;
    }
    seat->host = NO_INDEX;
}

void placement_move(Placement *placement, int vm, int host)
{
    int from = placement->seats[vm].host;
    if (from != NO_INDEX) {
        unlink_seat(placement, vm);
        placement_book(placement, vm, from, -1);
        charge_seat(placement, vm, from, -1);
    }
    if (host != NO_INDEX) {
        link_seat(placement, vm, host);
        placement_book(placement, vm, host, 1);
        charge_seat(placement, vm, host, 1);
    }
}

static Placement *allocate(const Problem *problem)
{
    Placement *placement = g_new(Placement, 1);
    *placement = (Placement){
        .problem = problem,
        .awake = g_new(int, problem->bin_count),
        .seats = g_new(Seat, problem->item_count + 1),
        .hosts = g_new0(Occupancy, problem->bin_count),
        .sites = g_new0(SiteUse, problem->site_count),
    };
    return placement;
}

Placement *placement_new(const Problem *problem)
{
    Placement *placement = allocate(problem);
    for (int host = 0; host < problem->bin_count; host++) {
        const Bin *bin = &problem->bins[host];
        placement->hosts[host] = (Occupancy){.first = NO_INDEX};
        placement->sites[bin->site].spare_hosts += can_be_spare(bin);
        if (bin->usable && bin->always_awake) {
            set_awake(placement, host, true);
        }
    }
    for (int site = 0; site < problem->site_count; site++) {
        placement->cost += site_cost(placement, site);
    }
    for (int vm = 0; vm < problem->item_count; vm++) {
        const Item *item = &problem->items[vm];
        placement->seats[vm].host = NO_INDEX;
        if (item->home != NO_INDEX) {
            link_seat(placement, vm, item->home);
            add_load(placement, vm, item->home, 1);
            charge_seat(placement, vm, item->home, 1);
        }
        if (item->moving_to != NO_INDEX) {
            add_load(placement, vm, item->moving_to, 1);
        }
    }
    for (int host = 0; host < problem->bin_count; host++) {
        reprice(placement, host);
    }
    return placement;
}

void placement_assign(Placement *placement, const Placement *source)
{
    const Problem *problem = source->problem;
    placement->cost = source->cost;
    placement->moves = source->moves;
    placement->awake_count = source->awake_count;
    memcpy(placement->awake, source->awake, source->awake_count * sizeof *source->awake);
    memcpy(placement->seats, source->seats, problem->item_count * sizeof *source->seats);
    memcpy(placement->hosts, source->hosts, problem->bin_count * sizeof *source->hosts);
    memcpy(placement->sites, source->sites, problem->site_count * sizeof *source->sites);
}

Placement *placement_clone(const Placement *placement)
{
    Placement *clone = allocate(placement->problem);
    placement_assign(clone, placement);
    return clone;
}

void placement_free(Placement *placement)
{
    if (placement) {
        g_free(placement->awake);
        g_free(placement->seats);
        g_free(placement->hosts);
        g_free(placement->sites);
        g_free(placement);
    }
}

bool placement_beats(const Placement *placement, double cost)
{
    return placement->cost < cost - ROUNDING * placement->problem->cost_scale;
}

static bool meets_rival(const Placement *placement, int vm, int host)
{
    const Item *items = placement->problem->items;
    const GPtrArray *groups = items[vm].anti_affinity;
    for (guint index = 0; groups && index < groups->len; index++) {
        const GArray *members = ((Group *)groups->pdata[index])->members;
        for (guint i = 0; i < members->len; i++) {
            int other = g_array_index(members, int, i);
            if (other != vm &&
                (placement->seats[other].host == host || items[other].moving_to == host)) {
                return true;
            }
        }
    }
    return false;
}

static Rule check_site(const Placement *placement, int vm, int host)
{
    const Problem *problem = placement->problem;
    const Bin *bin = &problem->bins[host];
    const SiteUse *use = &placement->sites[bin->site];
    int home = problem->items[vm].home;
    bool opens = placement->hosts[host].count == 0;
    if (opens && can_be_spare(bin) && use->spare_hosts <= problem->snapshot->limits.spare_hosts) {
        return RULE_SPARE_HOSTS;
    }
    bool adds_power = opens || home == NO_INDEX || problem->bins[home].site != bin->site;
    double limit_w = problem->snapshot->sites[bin->site].power_limit_w;
    bool over = use->power_w + opens * bin->full_w > limit_w + SIZE_TOLERANCE;
    return adds_power && over ? RULE_POWER_CAP : RULE_NONE;
}

Rule placement_check(const Placement *placement, int vm, int host, Asker asker)
{
    const Problem *problem = placement->problem;
    const Item *item = &problem->items[vm];
    if (host == item->home && placement->hosts[host].arrivals == 0) {
        return RULE_NONE;
    }
    Rule rule = host == item->home ? RULE_NONE : restrictions_check(problem, vm, host, asker);
    if (rule) {
        return rule;
    }
    if (asker == ASKED_BY_BALANCER && isinf(problem_move_cost(problem, vm, host))) {
        return RULE_CONVERGENCE;
    }
    if (meets_rival(placement, vm, host)) {
        return RULE_ANTI_AFFINITY;
    }
    Load load = load_add(&placement->hosts[host].load, &item->load, 1);
    Rule load_rule = placement_check_load(problem, &problem->bins[host], &load);
    if (load_rule && load_rule != RULE_OVERLOAD_RISK) {
        return load_rule;
    }
    rule = check_site(placement, vm, host);
    return rule ? rule : load_rule;
}
