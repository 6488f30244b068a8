#include "lbalancer/restrictions.h"

static void group_free(void *group)
{
    g_array_unref(((Group *)group)->members);
    g_free(group);
}

static Group *join_group(GHashTable *groups, char *name, int vm)
{
    Group *group = g_hash_table_lookup(groups, name);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){g_array_new(FALSE, FALSE, sizeof(int)), NO_INDEX};
        g_hash_table_insert(groups, name, group);
    }
    g_array_append_val(group->members, vm);
    return group;
}

static const VmRules *rules_of(const Problem *problem, int vm)
{
    return &problem->snapshot->vms[vm].vm->rules;
}

static void join_groups(Problem *problem, int vm)
{
    const VmRules *rules = rules_of(problem, vm);
    Item *item = &problem->items[vm];
    item->restricted = rules->pins || rules->sites || rules->users;
    if (rules->affinity && *rules->affinity) {
        item->affinity = join_group(problem->affinity_groups, *rules->affinity, vm);
    }
    for (char **name = rules->anti_affinity; name && *name; name++) {
        if (!item->anti_affinity) {
            item->anti_affinity = g_ptr_array_new();
        }
        g_ptr_array_add(item->anti_affinity, join_group(problem->anti_affinity_groups, *name, vm));
    }
}

static void *pair_key(const Problem *problem, int vm, int host)
{
    return GSIZE_TO_POINTER((size_t)vm * problem->bin_count + host);
}

Rule restrictions_check_place(const Problem *problem, int vm, int host)
{
    const Snapshot *snapshot = problem->snapshot;
    const VmRules *rules = rules_of(problem, vm);
    int site = problem->bins[host].site;
    if (!problem->bins[host].usable) {
        return snapshot->hosts[host].up ? RULE_DRAINED : RULE_HOST_DOWN;
    }
    if (!problem->items[vm].restricted) {
        return RULE_NONE;
    }
    if (!vm_rules_allow_host(rules, &snapshot->fleet->hosts[host])) {
        return RULE_PINS;
    }
    if (!vm_rules_allow_site(rules, &snapshot->fleet->sites[site])) {
        return RULE_SITES;
    }
    return vm_rules_allow_latency(rules, snapshot->network, site) ? RULE_NONE : RULE_LATENCY;
}

static int destination_of(const Item *item)
{
    return item->moving_to != NO_INDEX ? item->moving_to : item->home;
}

/* How many of the group would be together if it gathered on this host, and then how few must move.
 */
static int64_t anchor_merit(const Problem *problem, const Group *group, int host)
{
    int64_t merit = 0;
    for (guint i = 0; i < group->members->len; i++) {
        int vm = g_array_index(group->members, int, i);
        bool there = destination_of(&problem->items[vm]) == host;
        bool allowed = !restrictions_check_place(problem, vm, host);
        merit += there + (int64_t)(allowed && (there || rules_of(problem, vm)->managed)) *
                             (group->members->len + 1);
    }
    return merit;
}

static void choose_anchor(const Problem *problem, Group *group)
{
    int64_t best = 0;
    for (guint i = 0; i < group->members->len; i++) {
        int host = destination_of(&problem->items[g_array_index(group->members, int, i)]);
        int64_t merit =
            host == NO_INDEX || host == group->anchor ? 0 : anchor_merit(problem, group, host);
        if (merit > best) {
            best = merit;
            group->anchor = host;
        }
    }
}

static bool breaks_affinity(const Item *item, int host)
{
    const Group *group = item->affinity;
    return group && group->members->len > 1 && group->anchor != NO_INDEX && group->anchor != host;
}

static bool is_tied(const Problem *problem, int vm)
{
    const VmRules *rules = rules_of(problem, vm);
    return !rules->managed || (rules->pins && *rules->pins) || problem->items[vm].affinity;
}

/* Of two that should be apart, the one that is freer to go is at fault, or else the later. */
static bool must_give_way(const Problem *problem, int vm)
{
    const Item *item = &problem->items[vm];
    for (guint index = 0; item->anti_affinity && index < item->anti_affinity->len; index++) {
        const GArray *members = ((Group *)item->anti_affinity->pdata[index])->members;
        for (guint i = 0; i < members->len; i++) {
            int other = g_array_index(members, int, i);
            if (other != vm && destination_of(&problem->items[other]) == item->home &&
                (is_tied(problem, other) == is_tied(problem, vm) ? other < vm
                                                                 : is_tied(problem, other))) {
                return true;
            }
        }
    }
    return false;
}

static Rule find_broken(const Problem *problem, int vm)
{
    const Item *item = &problem->items[vm];
    if (item->home == NO_INDEX || item->moving_to != NO_INDEX) {
        return RULE_NONE;
    }
    Rule rule = restrictions_check_place(problem, vm, item->home);
    if (rule) {
        return rule;
    }
    if (breaks_affinity(item, item->home)) {
        return RULE_AFFINITY;
    }
    return must_give_way(problem, vm) ? RULE_ANTI_AFFINITY : RULE_NONE;
}

void restrictions_resolve(Problem *problem)
{
    problem->affinity_groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, group_free);
    problem->anti_affinity_groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, group_free);
    problem->failed_pairs = g_hash_table_new(NULL, NULL);
    for (int vm = 0; vm < problem->item_count; vm++) {
        join_groups(problem, vm);
    }
    const GArray *pairs = problem->snapshot->failed_pairs;
    for (guint i = 0; i < pairs->len; i++) {
        const FailedPair *pair = &g_array_index(pairs, FailedPair, i);
        g_hash_table_add(problem->failed_pairs, pair_key(problem, pair->vm, pair->host));
        problem->items[pair->vm].restricted = true;
    }
    for (int vm = 0; vm < problem->item_count; vm++) {
        Group *group = problem->items[vm].affinity;
        if (group && g_array_index(group->members, int, 0) == vm) {
            choose_anchor(problem, group);
        }
        problem->items[vm].broken = find_broken(problem, vm);
    }
}

void restrictions_clear(Problem *problem)
{
    for (int vm = 0; vm < problem->item_count; vm++) {
        g_clear_pointer(&problem->items[vm].anti_affinity, g_ptr_array_unref);
    }
    g_hash_table_unref(problem->affinity_groups);
    g_hash_table_unref(problem->anti_affinity_groups);
    g_hash_table_unref(problem->failed_pairs);
}

static Rule check_crossing(const Problem *problem, int from, int to, Asker asker)
{
    const Fleet *fleet = problem->snapshot->fleet;
    if (asker == ASKED_BY_BALANCER && !fleet->policy.cross_site_migration) {
        return RULE_CROSS_SITE;
    }
    const Pool *source = &fleet->pools[fleet->hosts[from].pool];
    const Pool *target = &fleet->pools[fleet->hosts[to].pool];
    bool simulated = source->driver == DRIVER_SIMULATED && target->driver == DRIVER_SIMULATED;
    const Link *link = network_link(problem->snapshot->network, source->site, target->site);
    return simulated || link->common_network ? RULE_NONE : RULE_COMMON_NETWORK;
}

/* A person may gather a split group on any of its hosts. */
static bool holds_member(const Problem *problem, const Group *group, int host)
{
    for (guint i = 0; i < group->members->len; i++) {
        if (destination_of(&problem->items[g_array_index(group->members, int, i)]) == host) {
            return true;
        }
    }
    return false;
}

Rule restrictions_check(const Problem *problem, int vm, int host, Asker asker)
{
    const Snapshot *snapshot = problem->snapshot;
    const Item *item = &problem->items[vm];
    Rule rule = restrictions_check_place(problem, vm, host);
    if (rule) {
        return rule;
    }
    if (breaks_affinity(item, host) &&
        (asker == ASKED_BY_BALANCER || !holds_member(problem, item->affinity, host))) {
        return RULE_AFFINITY;
    }
    if (snapshot->cpu_runs_on &&
        !snapshot->cpu_runs_on[snapshot->vms[vm].cpu_class * snapshot->cpu_class_count +
                               snapshot->hosts[host].cpu_class]) {
        return RULE_CPU_COMPATIBILITY;
    }
    if (item->restricted && asker == ASKED_BY_BALANCER &&
        g_hash_table_contains(problem->failed_pairs, pair_key(problem, vm, host))) {
        return RULE_FAILED_BEFORE;
    }
    if (item->home == NO_INDEX || problem->bins[item->home].site == problem->bins[host].site) {
        return RULE_NONE;
    }
    return check_crossing(problem, item->home, host, asker);
}
