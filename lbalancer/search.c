#include "lbalancer/search.h"

/* In a large fleet a choice is made among this many hosts that fit. */
#define CANDIDATE_LIMIT 48
#define EJECTION_HOSTS 8
#define EJECTION_LIMIT 8
#define ROOMY_SAMPLE 16
#define MOVE_STEPS 8

/* Of the room that a choice leaves unused, against the cost of a host. */
#define SLACK_WEIGHT 0.01

typedef struct {
    int vm;
    int host;
} Entry;

double bin_capacity_cost(const Bin *bin)
{
    return bin->always_awake ? bin->cost_per_ghz
                             : bin->cost_per_w * bin->full_w / bin->capacity_ghz;
}

/* A search that knows nothing of sites ranks hosts by their watts alone. */
static void rank_hosts(Search *search)
{
    const Problem *problem = search->problem;
    g_autofree Ranked *ranked = g_new(Ranked, problem->bin_count);
    for (int host = 0; host < problem->bin_count; host++) {
        Bin bin = problem->bins[host];
        if (bin.usable && bin.capacity_ghz > 0) {
            double key = search->levels > LEVEL_SITE ? bin_capacity_cost(&bin)
                                                     : bin.full_w / bin.capacity_ghz;
            ranked[search->usable_count++] = (Ranked){key, host};
        }
    }
    ranked_sort(ranked, search->usable_count);
    for (int rank = 0; rank < search->usable_count; rank++) {
        search->by_merit[rank] = ranked[rank].index;
    }
}

Search *search_new(const Placement *current, int levels)
{
    const Problem *problem = current->problem;
    Search *search = g_new(Search, 1);
    *search = (Search){
        .problem = problem,
        .current = current,
        .levels = levels,
        .random = {problem->snapshot->seed},
        .by_merit = g_new(int, problem->bin_count),
        .orphans = g_new(Ranked, problem->item_count),
        .journal = g_array_new(FALSE, FALSE, sizeof(Entry)),
    };
    rank_hosts(search);
    return search;
}

void search_free(Search *search)
{
    if (search) {
        g_array_unref(search->journal);
        g_free(search->by_merit);
        g_free(search->orphans);
        g_free(search);
    }
}

void search_begin(Search *search, const Placement *placement)
{
    g_array_set_size(search->journal, 0);
    search->orphan_count = 0;
    search->cost_before = placement->cost;
}

void search_move(Search *search, Placement *placement, int vm, int host)
{
    Entry entry = {vm, placement->seats[vm].host};
    g_array_append_val(search->journal, entry);
    placement_move(placement, vm, host);
    search->steps += MOVE_STEPS;
}

void search_undo(Search *search, Placement *placement)
{
    for (guint i = search->journal->len; i-- > 0;) {
        const Entry *entry = &g_array_index(search->journal, Entry, i);
        placement_move(placement, entry->vm, entry->host);
    }
    placement->cost = search->cost_before;
    search_begin(search, placement);
}

bool search_conclude(Search *search, Placement *placement, bool succeeded)
{
    if (succeeded && placement_beats(placement, search->cost_before)) {
        return true;
    }
    search_undo(search, placement);
    return false;
}

/* The share of a host that the load takes, by what it is shortest of. */
static double fill_ratio(const Problem *problem, const Bin *bin, const Load *load)
{
    double cpu = MAX(load_peak_ghz(load, problem->deviations) / bin->capacity_ghz,
                     load->cpu_ghz / bin->cpu_limit_ghz);
    return load->memory_gib > cpu * bin->memory_gib ? load->memory_gib / bin->memory_gib : cpu;
}

/* Against one host for all VMs, so that sizes compare. */
static double size_of(const Search *search, int vm)
{
    const Problem *problem = search->problem;
    return fill_ratio(problem, &problem->bins[search->by_merit[0]], &problem->items[vm].load);
}

void search_lift(Search *search, Placement *placement, int vm)
{
    search_move(search, placement, vm, NO_INDEX);
    search->orphans[search->orphan_count++] = (Ranked){size_of(search, vm), vm};
}

void search_dissolve(Search *search, Placement *placement, int host)
{
    for (int vm = placement->hosts[host].first, next; vm != NO_INDEX; vm = next) {
        next = placement->seats[vm].next;
        if (search->problem->items[vm].movable) {
            search_lift(search, placement, vm);
        }
    }
}

bool search_allows(Search *search, const Placement *placement, int vm, int host)
{
    int home = search->problem->items[vm].home;
    int from = placement->seats[vm].host;
    bool adds_move = host != home && (from == NO_INDEX || from == home);
    return (!adds_move || placement->moves < search->problem->snapshot->moves_left) &&
           search_fits(search, placement, vm, host);
}

static double added_peak_cost(const Placement *placement, int host, const Load *load)
{
    const Bin *bin = &placement->problem->bins[host];
    double more_w = bin_power_w(bin, load, true) - placement_draw_w(placement, host);
    return placement_peak_cost(placement, bin->site, more_w) -
           placement_peak_cost(placement, bin->site, 0);
}

/* What the choice costs, with a slight preference for a tight fit. */
static double score(const Problem *problem, const Placement *placement, int vm, int host)
{
    const Bin *bin = &problem->bins[host];
    const Item *item = &problem->items[vm];
    const Load *before = &placement->hosts[host].load;
    Load after = load_add(before, &item->load, 1);
    return bin->cost_per_ghz * item->load.mean_ghz + problem_move_cost(problem, vm, host) +
           problem_headroom_cost(problem, bin, &after) -
           problem_headroom_cost(problem, bin, before) +
           SLACK_WEIGHT * problem->cost_scale * (1 - fill_ratio(problem, bin, &after)) +
           (bin->has_peak ? added_peak_cost(placement, host, &after) : 0);
}

static bool in_scope(const Placement *placement, int vm, int host, const Scope *scope)
{
    const Problem *problem = placement->problem;
    const Item *item = &problem->items[vm];
    return host != placement->seats[vm].host &&
           problem->bins[host].groups[scope->level] != scope->shunned &&
           (host != item->home || !item->broken);
}

static Choice choose_awake(Search *search, const Placement *placement, int vm, const Scope *scope)
{
    Choice best = {NO_INDEX, INFINITY};
    int count = placement->awake_count;
    int slot = count > CANDIDATE_LIMIT ? random_below(&search->random, count) : 0;
    for (int seen = 0, found = 0; seen < count && found < CANDIDATE_LIMIT; seen++) {
        int host = placement->awake[slot];
        slot = slot + 1 == count ? 0 : slot + 1;
        if (search_allows(search, placement, vm, host) && in_scope(placement, vm, host, scope)) {
            Choice choice = {host, score(search->problem, placement, vm, host)};
            best = choice.score < best.score ? choice : best;
            search->steps += 2;
            found++;
        }
    }
    return best;
}

/* The VM's own host comes before others that are as good. */
static Choice choose_asleep(Search *search, const Placement *placement, int vm, const Scope *scope)
{
    const Problem *problem = search->problem;
    int home = problem->items[vm].home;
    for (int rank = 0; rank < search->usable_count; rank++) {
        int host = search->by_merit[rank];
        const Bin *bin = &problem->bins[host];
        if (placement->hosts[host].count > 0 || bin->always_awake ||
            !in_scope(placement, vm, host, scope) || !search_allows(search, placement, vm, host)) {
            continue;
        }
        if (placement->hosts[home].count == 0 && in_scope(placement, vm, home, scope) &&
            bin_capacity_cost(&problem->bins[home]) <= bin_capacity_cost(bin)) {
            host = home;
        }
        return (Choice){host, score(problem, placement, vm, host) + problem->cost_scale};
    }
    return (Choice){NO_INDEX, INFINITY};
}

Choice search_choose(Search *search, const Placement *placement, int vm, const Scope *scope)
{
    Choice choice = choose_awake(search, placement, vm, scope);
    return choice.host == NO_INDEX && scope->wakes ? choose_asleep(search, placement, vm, scope)
                                                   : choice;
}

/* The smallest VM of the host, if smaller than `vm`, whose place `vm` would fit in. */
static int find_victim(Search *search, const Placement *placement, int vm, int host)
{
    const Problem *problem = search->problem;
    Load crowded = load_add(&placement->hosts[host].load, &problem->items[vm].load, 1);
    int victim = NO_INDEX;
    double least = size_of(search, vm);
    FOR_EACH_GUEST (guest, placement, host) {
        Load load = load_add(&crowded, &problem->items[guest].load, -1);
        search->steps++;
        if (problem->items[guest].movable &&
            !placement_check_load(problem, &problem->bins[host], &load) &&
            size_of(search, guest) < least) {
            victim = guest;
            least = size_of(search, guest);
        }
    }
    return victim;
}

/* The least full of a few awake hosts. */
static int pick_roomy_host(Search *search, const Placement *placement)
{
    const Problem *problem = search->problem;
    Choice best = {NO_INDEX, INFINITY};
    for (int i = 0; i < MIN(ROOMY_SAMPLE, placement->awake_count); i++) {
        int host = placement->awake[random_below(&search->random, placement->awake_count)];
        Choice choice = {host,
                         fill_ratio(problem, &problem->bins[host], &placement->hosts[host].load)};
        best = i == 0 || choice.score < best.score ? choice : best;
        search->steps++;
    }
    return best.host;
}

/* Seats the VM in place of a smaller one, which is lifted in its turn. The more room its host has,
 * the smaller that one can be. */
static bool eject(Search *search, Placement *placement, int vm, const Scope *scope)
{
    for (int attempt = 0; attempt < MIN(EJECTION_HOSTS, placement->awake_count); attempt++) {
        int host = pick_roomy_host(search, placement);
        int victim = in_scope(placement, vm, host, scope) ? find_victim(search, placement, vm, host)
                                                          : NO_INDEX;
        if (victim == NO_INDEX) {
            continue;
        }
        search_lift(search, placement, victim);
        if (search_allows(search, placement, vm, host)) {
            search_move(search, placement, vm, host);
            return true;
        }
        search->orphan_count--;
        search_move(search, placement, victim, host);
    }
    return false;
}

bool search_repair(Search *search, Placement *placement, const Scope *scope)
{
    ranked_sort(search->orphans, search->orphan_count);
    int ejections = scope->ejects ? EJECTION_LIMIT : 0;
    while (search->orphan_count > 0) {
        int vm = search->orphans[--search->orphan_count].index;
        int host = choose_awake(search, placement, vm, scope).host;
        if (host == NO_INDEX && ejections-- > 0 && eject(search, placement, vm, scope)) {
            continue;
        }
        if (host == NO_INDEX && scope->wakes) {
            host = choose_asleep(search, placement, vm, scope).host;
        }
        if (host == NO_INDEX) {
            return false;
        }
        search_move(search, placement, vm, host);
    }
    return true;
}
