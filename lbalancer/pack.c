#include "lbalancer/pack.h"

#include "lbalancer/restrictions.h"

enum {
    CPU,
    MEMORY,
    DIMENSIONS
};

/* An affinity group is packed as one unit, and so is each other VM. */
typedef struct {
    const Problem *problem;
    int count;
    int *unit_of;     /* by VM */
    int *first_vm;    /* by unit */
    int *next_vm;     /* by VM, within its unit */
    bool confined;    /* some unit may not use every host */
    bool conflicting; /* some units may not share one */
} Units;

static const Vm *vm_of(const Units *units, int vm)
{
    return units->problem->snapshot->vms[vm].vm;
}

static bool is_fixed(const Units *units, int vm)
{
    return !vm_of(units, vm)->rules.managed && units->problem->items[vm].home != NO_INDEX;
}

static bool allows(const void *context, int unit, int host)
{
    const Units *units = context;
    for (int vm = units->first_vm[unit]; vm != NO_INDEX; vm = units->next_vm[vm]) {
        if (is_fixed(units, vm) ? host != units->problem->items[vm].home
                                : restrictions_check_place(units->problem, vm, host) != RULE_NONE) {
            return false;
        }
    }
    return true;
}

static bool are_rivals(const Item *one, const Item *other)
{
    for (guint i = 0; one->anti_affinity && other->anti_affinity && i < one->anti_affinity->len;
         i++) {
        if (one != other &&
            g_ptr_array_find(other->anti_affinity, one->anti_affinity->pdata[i], NULL)) {
            return true;
        }
    }
    return false;
}

static bool conflict(const void *context, int unit, int other_unit)
{
    const Units *units = context;
    const Item *items = units->problem->items;
    for (int vm = units->first_vm[unit]; vm != NO_INDEX; vm = units->next_vm[vm]) {
        for (int other = units->first_vm[other_unit]; other != NO_INDEX;
             other = units->next_vm[other]) {
            if (are_rivals(&items[vm], &items[other])) {
                return true;
            }
        }
    }
    return false;
}

static void gather(Units *units, double *sizes)
{
    for (int vm = 0; vm < units->problem->item_count; vm++) {
        const Item *item = &units->problem->items[vm];
        int leader = item->affinity ? g_array_index(item->affinity->members, int, 0) : vm;
        int unit = units->unit_of[vm] = leader == vm ? units->count++ : units->unit_of[leader];
        units->next_vm[vm] = leader == vm ? NO_INDEX : units->first_vm[unit];
        units->first_vm[unit] = vm;
        sizes[unit * DIMENSIONS + CPU] += item->load.cpu_ghz;
        sizes[unit * DIMENSIONS + MEMORY] += item->load.memory_gib;
        units->confined |= item->restricted || is_fixed(units, vm);
        units->conflicting |= item->anti_affinity != NULL;
    }
}

static bool fits_alone(const Packing *packing, int unit)
{
    const double *size = packing->sizes + unit * DIMENSIONS;
    for (int host = 0; host < packing->bin_count; host++) {
        const double *capacity = packing->capacities + host * DIMENSIONS;
        if (size[CPU] <= capacity[CPU] + PACKING_TOLERANCE &&
            size[MEMORY] <= capacity[MEMORY] + PACKING_TOLERANCE &&
            allows(packing->context, unit, host)) {
            return true;
        }
    }
    return false;
}

static bool check_units(const Packing *packing, const Units *units, GError **error)
{
    for (int unit = 0; unit < units->count; unit++) {
        int vm = units->first_vm[unit];
        const double *size = packing->sizes + unit * DIMENSIONS;
        if (conflict(units, unit, unit)) {
            return fail(error, ERROR_INPUT,
                        "the affinity group %s holds VMs that anti_affinity keeps apart",
                        vm_of(units, vm)->rules.affinity[0]);
        }
        if (!fits_alone(packing, unit)) {
            return fail(error, ERROR_INPUT,
                        "the VM %s%s needs %g GHz and %g GiB, and no host that it may use has that",
                        vm_of(units, vm)->name,
                        units->next_vm[vm] == NO_INDEX ? "" : " with its affinity group", size[CPU],
                        size[MEMORY]);
        }
    }
    return true;
}

static bool refuse(const Packing *packing, const PackingResult *result, GError **error)
{
    return result->lower_bound > packing->bin_count
               ? fail(error, ERROR_INPUT, "the VMs need more than the fleet's %d hosts",
                      packing->bin_count)
               : fail(error, ERROR_INPUT,
                      "found no way to fit the VMs on the fleet's %d hosts; add hosts or relax "
                      "rules",
                      packing->bin_count);
}

bool pack_vms(const Snapshot *snapshot, int *host_of, PackingResult *result, GError **error)
{
    g_autoptr(Problem) problem = problem_new(snapshot);
    int count = problem->item_count;
    g_autofree int *unit_of = g_new(int, count);
    g_autofree int *first_vm = g_new(int, count);
    g_autofree int *next_vm = g_new(int, count);
    g_autofree double *sizes = g_new0(double, (count * DIMENSIONS));
    g_autofree double *capacities = g_new(double, (problem->bin_count * DIMENSIONS));
    Units units = {
        .problem = problem, .unit_of = unit_of, .first_vm = first_vm, .next_vm = next_vm};
    gather(&units, sizes);
    for (int host = 0; host < problem->bin_count; host++) {
        const Bin *bin = &problem->bins[host];
        capacities[host * DIMENSIONS + CPU] = MIN(bin->capacity_ghz, bin->cpu_limit_ghz);
        capacities[host * DIMENSIONS + MEMORY] = bin->memory_gib;
        units.confined |= !bin->usable;
    }
    const Packing packing = {
        .dimensions = DIMENSIONS,
        .item_count = units.count,
        .sizes = sizes,
        .bin_count = problem->bin_count,
        .capacities = capacities,
        .allows = units.confined ? allows : NULL,
        .conflict = units.conflicting ? conflict : NULL,
        .context = &units,
    };
    if (!check_units(&packing, &units, error)) {
        return false;
    }
    g_autofree int *host_of_unit = g_new(int, units.count);
    *result = packing_solve(&packing, PACKING_STEPS, host_of_unit);
    for (int vm = 0; vm < count; vm++) {
        host_of[vm] = host_of_unit[unit_of[vm]];
    }
    return result->bins > 0 || refuse(&packing, result, error);
}
