/* Which real pools can run below the top frequency, from what their hosts' agents show. */
#include "controller/core/core_private.h"

#include "controller/scheduler/slowing.h"

static bool runs_on(const Job *job, int host)
{
    return job->state == JOB_RUNNING &&
           shares_have_host(job->attempt.shares, job->attempt.share_count, host);
}

void frequencies_handle(Core *core, const Event *event)
{
    Frequencies *frequencies = &core->frequencies;
    if (event->kind == EVENT_LEASE_LOST) {
        OpenJob *open = g_hash_table_lookup(core->jobs, &event->job_id);
        if (open && runs_on(open->job, event->host)) {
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

static bool lacks_an_agent(const Core *core, const OpenJob *open)
{
    const Job *job = open->job;
    for (int i = 0; job->state == JOB_RUNNING && i < job->attempt.share_count; i++) {
        int host = job->attempt.shares[i].host;
        if (fleet_pool_of(core->fleet, host)->driver == DRIVER_LIBVIRT &&
            core->vms.hosts[host].is_up && !core->frequencies.can_set[host]) {
            return true;
        }
    }
    return false;
}

void frequencies_review(Core *core)
{
    core->frequencies.is_stale = false;
    for (int index = 0; index < core->fleet->pool_count; index++) {
        const Pool *pool = &core->fleet->pools[index];
        planner_allow_slowing(core->planner, index,
                              pool->sets_frequency || pool_can_set(core, pool));
    }
    g_autoptr(GPtrArray) unslowed = lifecycle_select(core, lacks_an_agent);
    for (guint i = 0; i < unslowed->len; i++) {
        courses_speed_up(core, unslowed->pdata[i]);
    }
}
