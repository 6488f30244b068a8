#include "lbalancer/sequence.h"

/* The longest chain of moves in which each waits for the room that the next one leaves. */
#define PASS_LIMIT 8
#define SETTLE_LIMIT 4

/* How much the moves from this host hold up others. Moves queue at their destination and last as
 * long as their memory takes, so each counts by its own memory and by all that gathers there. */
static double hindrance(const Search *search, const Placement *target, int host)
{
    double sum = 0;
    FOR_EACH_GUEST (vm, search->current, host) {
        int to = target->seats[vm].host;
        if (to != host) {
            sum += search->problem->items[vm].load.memory_gib * target->hosts[to].load.memory_gib;
        }
    }
    return sum;
}

/* Host by host, so that each can sleep early: first the hosts in trouble, and then those that hold
 * up the others least. Returns how many VMs move. */
static int list_moves(const Search *search, const Placement *target, int *vms)
{
    const Problem *problem = search->problem;
    g_autofree Ranked *sources = g_new(Ranked, target->moves);
    int source_count = 0;
    for (int host = 0; host < problem->bin_count; host++) {
        int leaving = search->current->hosts[host].count + target->hosts[host].arrivals -
                      target->hosts[host].count;
        if (leaving == 0) {
            continue;
        }
        bool urgent = problem->bins[host].alarmed;
        FOR_EACH_GUEST (vm, search->current, host) {
            urgent |= problem->items[vm].broken != RULE_NONE;
        }
        sources[source_count++] = (Ranked){urgent ? -1 : hindrance(search, target, host), host};
    }
    ranked_sort(sources, source_count);
    int count = 0;
    for (int i = 0; i < source_count; i++) {
        FOR_EACH_GUEST (vm, search->current, sources[i].index) {
            if (target->seats[vm].host != sources[i].index) {
                vms[count++] = vm;
            }
        }
    }
    return count;
}

void sequence_order(Search *search, Placement *placement, int *order)
{
    g_autofree int *waiting = g_new(int, placement->moves);
    int count = list_moves(search, placement, waiting);
    g_autoptr(Placement) reached = placement_clone(search->current);
    search->steps += search->problem->bin_count;
    for (int pass = 0, before = 0; pass < PASS_LIMIT && count != before; pass++) {
        before = count;
        count = 0;
        for (int i = 0; i < before; i++) {
            int vm = waiting[i];
            int host = placement->seats[vm].host;
            if (!search_allows(search, reached, vm, host)) {
                waiting[count++] = vm;
                continue;
            }
            if (order) {
                order[reached->moves] = vm;
            }
            search_begin(search, reached);
            search_move(search, reached, vm, host);
        }
    }
    placement_assign(placement, reached);
}

static bool send_home(Search *search, Placement *placement, int vm)
{
    int home = search->problem->items[vm].home;
    if (placement->seats[vm].host == home) {
        return true;
    }
    if (!search_allows(search, placement, vm, home)) {
        return false;
    }
    search_move(search, placement, vm, home);
    return true;
}

static bool keep_host(Search *search, Placement *placement, int host)
{
    bool returned = true;
    search_begin(search, placement);
    FOR_EACH_GUEST (vm, search->current, host) {
        returned = returned && send_home(search, placement, vm);
    }
    return search_conclude(search, placement, returned);
}

static bool prune(Search *search, Placement *placement)
{
    g_autofree int *vms = g_new(int, placement->moves);
    int count = list_moves(search, placement, vms);
    const Item *items = search->problem->items;
    bool pruned = false;
    for (int i = 0; i < count; i++) {
        int home = items[vms[i]].home;
        if (i == 0 || items[vms[i - 1]].home != home) {
            pruned |= keep_host(search, placement, home);
        }
        search_begin(search, placement);
        pruned |= search_conclude(search, placement, send_home(search, placement, vms[i]));
    }
    return pruned;
}

void sequence_settle(Search *search, Placement *placement)
{
    sequence_order(search, placement, NULL);
    for (int round = 0; round < SETTLE_LIMIT && prune(search, placement); round++) {
        sequence_order(search, placement, NULL);
    }
}
