#include "lbalancer/first_fit.h"

/* A host that has refused this many VMs in a row is passed over, or large fleets would take
 * quadratic time. */
#define REFUSAL_LIMIT 2000
/* A VM is ranked as if it also used this share of its size, give or take as much. */
#define ASSUMED_USE_RATIO 0.1
/* No host's mean load is expected to be higher. */
#define FULL_LOAD_RATIO 0.8

/* Seats the lifted VMs, the highest key first. One that fits nowhere stays at home. */
static Placement *pour(Search *search, Placement *placement, const int *hosts)
{
    const Problem *problem = search->problem;
    ranked_sort(search->orphans, search->orphan_count);
    int first = 0;
    int refusals = 0;
    for (int i = search->orphan_count - 1; i >= 0; i--) {
        int vm = search->orphans[i].index;
        int rank = first;
        while (rank < search->usable_count && !search_fits(search, placement, vm, hosts[rank])) {
            rank++;
        }
        int host = rank < search->usable_count ? hosts[rank] : problem->items[vm].home;
        placement_move(placement, vm, host);
        refusals = rank == first ? 0 : refusals + 1;
        if (refusals > REFUSAL_LIMIT) {
            first = MIN(first + 1, rank);
        }
    }
    return placement;
}

Placement *first_fit_decreasing(Search *search)
{
    Placement *placement = placement_clone(search->current);
    search_begin(search, placement);
    for (int host = 0; host < search->problem->bin_count; host++) {
        search_dissolve(search, placement, host);
    }
    return pour(search, placement, search->by_merit);
}

/* By merit, and among equals the hosts with the most VMs first. */
static int *order_hosts(const Search *search)
{
    const Bin *bins = search->problem->bins;
    g_autofree Ranked *ranked = g_new(Ranked, search->usable_count);
    int tier = 0;
    for (int rank = 0; rank < search->usable_count; rank++) {
        int host = search->by_merit[rank];
        tier += rank > 0 && bin_capacity_cost(&bins[host]) !=
                                bin_capacity_cost(&bins[search->by_merit[rank - 1]]);
        double key = (double)tier * (search->problem->item_count + 1);
        ranked[rank] = (Ranked){key - search->current->hosts[host].count, host};
    }
    ranked_sort(ranked, search->usable_count);
    int *hosts = g_new0(int, search->usable_count);
    for (int rank = 0; rank < search->usable_count; rank++) {
        hosts[rank] = ranked[rank].index;
    }
    return hosts;
}

/* How many of the hosts, from the first, the VMs are sure to fill. */
static int count_needed(const Search *search, const int *hosts)
{
    const Problem *problem = search->problem;
    Load left = {0};
    for (int vm = 0; vm < problem->item_count; vm++) {
        left = load_add(&left, &problem->items[vm].load, 1);
    }
    int count = 0;
    do {
        const Bin *bin = &problem->bins[hosts[count++]];
        left.mean_ghz -= bin->capacity_ghz * FULL_LOAD_RATIO;
        left.memory_gib -= bin->memory_gib;
        left.cpu_ghz -= bin->cpu_limit_ghz;
    } while (count < search->usable_count &&
             (left.mean_ghz > 0 || left.memory_gib > 0 || left.cpu_ghz > 0));
    return count;
}

/* Variance for each GHz used. A short past tells less of that than the VM's size does. */
static double variability_ghz(const Load *load)
{
    double assumed_ghz = ASSUMED_USE_RATIO * load->cpu_ghz;
    return (load->variance + assumed_ghz * assumed_ghz) /
           (load->mean_ghz + assumed_ghz + SIZE_TOLERANCE);
}

Placement *first_fit_refill(Search *search)
{
    const Problem *problem = search->problem;
    g_autofree int *hosts = order_hosts(search);
    int needed = count_needed(search, hosts);
    Placement *placement = placement_clone(search->current);
    search_begin(search, placement);
    for (int rank = needed; rank < search->usable_count; rank++) {
        search_dissolve(search, placement, hosts[rank]);
    }
    /* Where the load spills over from the best site, that site gets the steady VMs. They fill it
     * further, and leave the others few and large VMs, which follow the prices in few moves. */
    bool spills = search->levels > LEVEL_SITE &&
                  problem->snapshot->fleet->policy.cross_site_migration &&
                  problem->bins[hosts[0]].site != problem->bins[hosts[needed - 1]].site;
    for (int i = 0; i < search->orphan_count; i++) {
        double variability = variability_ghz(&problem->items[search->orphans[i].index].load);
        search->orphans[i].key = spills ? -variability : variability;
    }
    return pour(search, placement, hosts);
}
