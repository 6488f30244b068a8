/* Which real pools can run below the top frequency, from what their hosts' agents show. */
#include "controller/core/core_private.h"

#include "controller/scheduler/slowing.h"

void frequencies_handle(Core *core, const Event *event)
{
    Frequencies *frequencies = &core->frequencies;
    if (event->kind == EVENT_LEASE_LOST) {
        OpenJob *open = g_hash_table_lookup(core->jobs, &event->job_id);
        if (open) {
            courses_speed_up(core, open);
        }
        return;
    }
    if (!frequencies->can_set) {
        frequencies->can_set = g_new0(bool, core->fleet->host_count);
    }
    frequencies->can_set[event->host] = !event->failed;
    frequencies->is_stale = true;
}

/* A job may land on any host of its pool, so all that are up must be able. */
static bool pool_can_set(const Core *core, const Pool *pool)
{
    bool any = false;
    for (int host = pool->first_host; host < pool->first_host + pool->host_count; host++) {
        const HostState *state = &core->vms.hosts[host];
        if (!core->frequencies.can_set[host] && state->is_up) {
            return false;
        }
        any |= core->frequencies.can_set[host];
    }
    return any;
}

void frequencies_review(Core *core)
{
    core->frequencies.is_stale = false;
    for (int index = 0; index < core->fleet->pool_count; index++) {
        const Pool *pool = &core->fleet->pools[index];
        planner_allow_slowing(core->planner, index,
                              pool->sets_frequency || pool_can_set(core, pool));
    }
}
