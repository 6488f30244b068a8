#include "lbalancer/rule.h"

static const struct {
    const char *name;
    const char *explanation;
} rules[RULE_COUNT] = {
    [RULE_NONE] = {"none", "nothing stands in the way"},
    [RULE_UNMANAGED] = {"unmanaged", "the VM is not managed"},
    [RULE_MOVING] = {"moving", "the VM is already moving"},
    [RULE_SAME_HOST] = {"same_host", "the VM is already there"},
    [RULE_SOURCE_DOWN] = {"source_down", "the VM's own host is down"},
    [RULE_HOST_DOWN] = {"host_down", "the host is down"},
    [RULE_DRAINED] = {"drained", "the host is drained"},
    [RULE_PINS] = {"pins", "the VM is pinned to other hosts"},
    [RULE_SITES] = {"sites", "the site is not among the VM's allowed sites"},
    [RULE_LATENCY] = {"latency", "the site is too far from the VM's users"},
    [RULE_AFFINITY] = {"affinity", "the VM must share a host with its affinity group"},
    [RULE_CPU_COMPATIBILITY] = {"cpu_compatibility", "the host's CPU lacks what the guest uses"},
    [RULE_FAILED_BEFORE] = {"failed_before", "a move of this VM to this host has failed before"},
    [RULE_CROSS_SITE] = {"cross_site_migration", "policy.cross_site_migration is off"},
    [RULE_COMMON_NETWORK] = {"common_network", "no link declares a network common to both sites"},
    [RULE_CONVERGENCE] = {"convergence", "the guest rewrites memory too fast for a copy to end"},
    [RULE_ANTI_AFFINITY] = {"anti_affinity", "the host runs a VM of the same anti-affinity group"},
    [RULE_MEMORY] = {"memory", "the host has too little free memory"},
    [RULE_CPU_OVERCOMMIT] = {"cpu_overcommit", "the host would exceed policy.cpu_overcommit on the "
                                               "cores that running and planned jobs leave"},
    [RULE_SPARE_HOSTS] = {"spare_hosts", "the site would have too few spare hosts"},
    [RULE_POWER_CAP] = {"power_cap", "the site could exceed its power cap"},
    [RULE_OVERLOAD_RISK] = {"overload_risk", "the host would exceed policy.max_overload_ratio"},
    [RULE_HOST_BUSY] = {"host_busy", "one of the two hosts has all the moves that it may"},
    [RULE_LINK_BUSY] = {"link_busy", "the link has all the moves that it may"},
};

const char *rule_name(Rule rule)
{
    return rules[rule].name;
}

const char *rule_explanation(Rule rule)
{
    return rules[rule].explanation;
}

bool rule_may_lift(Rule rule)
{
    return rule >= RULE_ANTI_AFFINITY;
}
