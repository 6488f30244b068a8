#include "models/vm.h"

#include <math.h>

#define DEFAULT_DIRTY_MIB_PER_S 10
#define LIST_LENGTH_LIMIT 1000
#define SIZE_LIMIT 1e6

const Field vm_rules_fields[] = {
    {FIELD(VmRules, managed, FIELD_BOOL)},
    {FIELD(VmRules, pins, FIELD_TEXTS), .max = LIST_LENGTH_LIMIT},
    {FIELD(VmRules, sites, FIELD_TEXTS), .max = LIST_LENGTH_LIMIT},
    {FIELD(VmRules, affinity, FIELD_TEXTS), .max = 1},
    {FIELD(VmRules, anti_affinity, FIELD_TEXTS), .max = LIST_LENGTH_LIMIT},
    {FIELD(VmRules, users, FIELD_TEXT), .max = 255},
    {FIELD(VmRules, max_latency_ms, FIELD_NUMBER), .max = 1e5},
    {0},
};

const Field vm_fields[] = {
    {FIELD(Vm, name, FIELD_TEXT), .required = true, .min = 1, .max = 255},
    {FIELD(Vm, cpu_ghz, FIELD_NUMBER), .required = true, .max = SIZE_LIMIT},
    {FIELD(Vm, memory_gib, FIELD_NUMBER), .required = true, .max = SIZE_LIMIT},
    {FIELD(Vm, dirty_mib_per_s, FIELD_NUMBER), .max = SIZE_LIMIT},
    {FIELD(Vm, disk_gib, FIELD_NUMBER), .max = SIZE_LIMIT},
    {0},
};

Vm *vm_new(void)
{
    Vm *vm = g_atomic_rc_box_new0(Vm);
    vm->dirty_mib_per_s = DEFAULT_DIRTY_MIB_PER_S;
    vm->rules.max_latency_ms = NAN;
    return vm;
}

Vm *vm_copy(const Vm *vm)
{
    Vm *copy = g_atomic_rc_box_dup(sizeof *vm, (Vm *)vm);
    copy->name = g_strdup(vm->name);
    copy->rules.pins = g_strdupv(vm->rules.pins);
    copy->rules.sites = g_strdupv(vm->rules.sites);
    copy->rules.affinity = g_strdupv(vm->rules.affinity);
    copy->rules.anti_affinity = g_strdupv(vm->rules.anti_affinity);
    copy->rules.users = g_strdup(vm->rules.users);
    return copy;
}

const Vm *vm_ref(const Vm *vm)
{
    return g_atomic_rc_box_acquire((Vm *)vm);
}

static void vm_clear(void *vm)
{
    codec_clear(vm_fields, vm);
    codec_clear(vm_rules_fields, &((Vm *)vm)->rules);
}

void vm_unref(const Vm *vm)
{
    if (vm) {
        g_atomic_rc_box_release_full((Vm *)vm, vm_clear);
    }
}

static bool list_allows(char *const *list, const char *name)
{
    return !list || !*list || g_strv_contains((const char *const *)list, name);
}

static bool has_users(const VmRules *rules)
{
    return rules->users && *rules->users;
}

bool vm_rules_allow_host(const VmRules *rules, const Host *host)
{
    return list_allows(rules->pins, host->name);
}

bool vm_rules_allow_site(const VmRules *rules, const Site *site)
{
    return list_allows(rules->sites, site->name);
}

bool vm_rules_allow_latency(const VmRules *rules, const Network *network, int site)
{
    return !has_users(rules) || isnan(rules->max_latency_ms) ||
           network_user_latency_ms(network, rules->users, site) <= rules->max_latency_ms;
}

static bool check_names(const VmRules *rules, const Fleet *fleet, const Network *network,
                        GError **error)
{
    for (char **pin = rules->pins; pin && *pin; pin++) {
        if (fleet_find_host(fleet, *pin) == NO_INDEX) {
            return fail_field(error, "", "pins", "\"%s\" is not a host", *pin);
        }
    }
    for (char **site = rules->sites; site && *site; site++) {
        if (fleet_find_site(fleet, *site) == NO_INDEX) {
            return fail_field(error, "", "sites", "\"%s\" is not a site", *site);
        }
    }
    if (!rules->users && !isnan(rules->max_latency_ms)) {
        return fail_field(error, "", "max_latency_ms", "needs users, the place to measure from");
    }
    return !has_users(rules) || network_has_location(network, rules->users) ||
           fail_field(error, "", "users", "\"%s\" is not in network.user_latency_ms", rules->users);
}

static bool pins_reach_site(const VmRules *rules, const Fleet *fleet, int site)
{
    for (char **pin = rules->pins; pin && *pin; pin++) {
        if (fleet->pools[fleet->hosts[fleet_find_host(fleet, *pin)].pool].site == site) {
            return true;
        }
    }
    return !rules->pins || !*rules->pins;
}

bool vm_rules_check(const VmRules *rules, const Fleet *fleet, const Network *network,
                    GError **error)
{
    if (!check_names(rules, fleet, network, error)) {
        return false;
    }
    for (int site = 0; site < fleet->site_count; site++) {
        if (vm_rules_allow_site(rules, &fleet->sites[site]) &&
            vm_rules_allow_latency(rules, network, site) && pins_reach_site(rules, fleet, site)) {
            return true;
        }
    }
    return fail(error, ERROR_INPUT, "no host meets pins, sites and max_latency_ms together");
}
