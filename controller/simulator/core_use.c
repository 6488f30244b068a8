#include "controller/simulator/core_use.h"

#include "controller/scheduler/profile.h"

GArray *core_use_list(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Step));
}

void core_use_add(GArray *list, Time start, Time end, int cores)
{
    const Step changes[] = {{start, {cores, 0}}, {MAX(end, start + 1), {-cores, 0}}};
    g_array_append_vals(list, changes, G_N_ELEMENTS(changes));
}

CoreUse core_use_of(GArray *list)
{
    Profile busy = {0};
    profile_from_changes(&busy, (Step *)list->data, (int)list->len);
    CoreUse use = {0};
    double total_core_s = 0;
    for (const Step *step = busy.steps + 1; step + 1 < busy.steps + busy.count; step++) {
        double core_s = step->free.units * (double)(step[1].time - step->time);
        use.peak_cores = MAX(use.peak_cores, step->free.units);
        use.typical_cores += step->free.units * core_s;
        total_core_s += core_s;
    }
    use.typical_cores /= MAX(total_core_s, 1);
    profile_clear(&busy);
    return use;
}
