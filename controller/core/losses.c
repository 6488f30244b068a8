/* Jobs that are lost with a host. Silence proves nothing, and a second attempt beside a live one
 * could spoil what both write; so an attempt is given up only once its host is fenced or has come
 * back without it, unless the job is rerunnable. A cluster judges its own nodes. */
#include "controller/core/core_private.h"

#include "models/slurm.h"

/* A rerunnable job's host may be silent this long, which outlasts a restart of its libvirtd. */
#define SILENCE_LIMIT_S MINUTE_S

void losses_note_down(Core *core, int index)
{
    HostState *host = &core->vms.hosts[index];
    if (host->is_up || !host->down_at) {
        host->down_at = core->now;
        core->losses_due = MIN(core->losses_due, core->now + SILENCE_LIMIT_S);
    }
}

static int count_hosts(const Job *job)
{
    return job->attempt.share_count + (job->course ? job->course->origin_count : 0);
}

/* Those that it is moving from come last. NULL for one that has left the fleet. */
static const HostState *host_at(const Core *core, const Job *job, int index)
{
    int count = job->attempt.share_count;
    int host =
        (index < count ? job->attempt.shares[index] : job->course->origin[index - count]).host;
    return host == NO_INDEX ? NULL : &core->vms.hosts[host];
}

static Time given_up_at(const Core *core, const Job *job, const HostState *host)
{
    if (host->record.fenced) {
        return core->now;
    }
    bool is_silent = host->down_at && !host->is_up && host->record.power == POWER_ON;
    return job->spec.rerunnable && is_silent ? host->down_at + SILENCE_LIMIT_S : TIME_NEVER;
}

/* Tasks that run on beside the next attempt would do harm, so unless the job is rerunnable its stop
 * still waits for each host that is not fenced. False if that changes nothing. */
static bool forgo_hosts(const Core *core, Job *job)
{
    Course *course = job_course(job);
    int before = course->forgone_count;
    for (int i = 0; i < count_hosts(job); i++) {
        const HostRecord *host = &host_at(core, job, i)->record;
        if ((host->fenced || job->spec.rerunnable) &&
            !shares_have_host(course->forgone, course->forgone_count, host->host)) {
            course->forgone = g_renew(Share, course->forgone, course->forgone_count + 1);
            course->forgone[course->forgone_count++] = (Share){.host = host->host};
        }
    }
    return course->forgone_count > before;
}

static void abandon(Core *core, OpenJob *open, const HostState *host)
{
    Job *job = open->job;
    if (!forgo_hosts(core, job)) {
        return;
    }
    if (job->attempt.outcome != OUTCOME_NONE) {
        lifecycle_record(core, open);
        lifecycle_command(core, COMMAND_STOP, job);
        return;
    }
    g_autofree char *message = g_strdup_printf(
        "It was lost with %s, which %s.", core->fleet->hosts[host->record.host].name,
        host->record.fenced ? "is fenced" : "does not answer");
    Time time = host->down_at ? host->down_at : core->now;
    attempts_settle(core, open,
                    &(Event){.outcome = OUTCOME_LOST,
                             .time = MAX(time, ledger_settled_until(core->ledger)),
                             .message = message});
}

static void check(Core *core, OpenJob *open)
{
    for (int i = 0; i < count_hosts(open->job); i++) {
        const HostState *host = host_at(core, open->job, i);
        Time time = given_up_at(core, open->job, host);
        if (time <= core->now) {
            abandon(core, open, host);
            return;
        }
        core->losses_due = MIN(core->losses_due, time);
    }
}

static bool is_on_hosts(const Core *core, const OpenJob *open)
{
    return job_state_has_attempt(open->job->state) && !open->is_held &&
           !job_is_on_slurm(core->fleet, open->job);
}

void losses_advance(Core *core)
{
    core->losses_due = TIME_NEVER;
    g_autoptr(GPtrArray) launched = lifecycle_select(core, is_on_hosts);
    for (guint i = 0; i < launched->len; i++) {
        check(core, launched->pdata[i]);
    }
}

/* A VM that vanishes from a host which never stopped answering was ended by someone. */
static bool was_lost_with_host(const Core *core, const Job *job)
{
    for (int i = 0; i < count_hosts(job); i++) {
        const HostState *host = host_at(core, job, i);
        if (host && host->down_at >= job->attempt.launched) {
            return true;
        }
    }
    return job_is_abandoned(job);
}

bool losses_allow_retry(const Core *core, const Job *job)
{
    return job->attempt.outcome == OUTCOME_LOST &&
           (job->course ? job->course->losses : 0) < job->spec.retries &&
           (job->spec.rerunnable ||
            (!job_is_on_slurm(core->fleet, job) && was_lost_with_host(core, job)));
}

void losses_start_over(Core *core, Job *job)
{
    if (job->attempt.outcome != OUTCOME_LOST) {
        return;
    }
    bool is_placed = job->placement.pool != NO_INDEX;
    double billed_s = is_placed ? job_billed_s(core->fleet, job, core->now) : 0;
    Course *course = job_course(job);
    course->paid_s = MAX(course->paid_s, billed_s);
    course->losses++;
    course->since = TIME_NEVER;
    course->done_s = 0;
}
