#include "controller/core/measured.h"

#include "controller/core/core_private.h"

void core_recall_run(Core *core, const JobSpec *spec, double runtime_s, double slowdown)
{
    habits_observe(&core->habits, spec, runtime_s, slowdown);
}

void core_correct_carbon(Core *core, Time time, double change_g)
{
    planner_note_carbon(core->planner, time, change_g);
}

double core_host_power_w(const Core *core, int host)
{
    return ledger_host_power_w(core->ledger, host);
}

bool core_host_is_off(const Core *core, int host)
{
    return core->vms.hosts[host].record.power != POWER_ON;
}
