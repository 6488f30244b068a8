/* The core's own memory: it holds every open job, as that is stored, and nothing for one that has
 * ended. */
#include "controller/core/core_private.h"
#include "tests/faults/trial.h"

static const Job *held_job(const Trial *trial, int64_t id)
{
    const OpenJob *open = g_hash_table_lookup(trial->core->jobs, &id);
    return open ? open->job : NULL;
}

bool core_holds_job(const Trial *trial, int64_t id)
{
    return held_job(trial, id) != NULL;
}

static void check_job(const Trial *trial, int id)
{
    const JobRow *row = &trial->store.jobs[id];
    const Job *job = held_job(trial, id);
    if (job_state_is_final(row->state)) {
        REQUIRE(trial, !job || row->cancel_requested, "memory: job %d is kept after its end", id);
        return;
    }
    REQUIRE(trial, job, "lost: the core no longer knows job %d", id);
    REQUIRE(trial,
            job->state == row->state && job->attempt.number == row->attempt.number &&
                job->attempt.outcome == row->attempt.outcome &&
                job_task_cores(job) == row_task_cores(trial, id),
            "lost: a change of job %d was not stored", id);
}

void check_core(const Trial *trial)
{
    for (int id = 1; id <= trial->store.job_count; id++) {
        check_job(trial, id);
    }
    const Core *core = trial->core;
    guint jobs = g_hash_table_size(core->jobs);
    guint most_per_job = MAX(MAX(core->time_limits.count, core->wakes_ahead.count),
                             core->held->len + core->changes_held->len);
    REQUIRE(trial, most_per_job <= jobs && g_hash_table_size(core->steps.latches) <= jobs,
            "memory: the core has more timers, queue entries or latches than its %u jobs", jobs);
    REQUIRE(trial,
            (int)core->vms.guests->len <= trial->vm_count &&
                (int)g_hash_table_size(core->vms.migrations) <= trial->vm_count,
            "memory: the core has more VMs or moves than there are VMs");
}

void check_core_is_empty(const Trial *trial)
{
    const Core *core = trial->core;
    REQUIRE(trial, g_hash_table_size(core->jobs) + g_hash_table_size(core->steps.watchers) == 0,
            "memory: the core still holds jobs, or waits for some");
    Amount claims[HOST_LIMIT];
    planner_job_claims(core->planner, claims);
    FOR_EACH_HOST(host, trial)
    {
        REQUIRE(trial,
                claims[host].units == 0 && ledger_job_cores(core->ledger, host) == 0 &&
                    (core->vms.hosts[host].claims == 0 || core->vms.unfinished->len > 0),
                "memory: %s is still claimed", host_name(trial, host));
    }
}
