/* After a restart the ledger waits for the drivers' reports, so that a job which ended during the
 * outage is charged until its exit and not until the restart. */
#include "controller/core/core_private.h"

#include "models/compare.h"

#define LONGEST_WAIT_S 5

/* A VM's exit is reported a little after its start. */
#define EXIT_REPORT_WAIT_S 2

void recovery_expect(Core *core, OpenJob *open)
{
    if (!core->recovery.adopted) {
        core->recovery = (Recovery){.adopted = g_ptr_array_new(), .until = TIME_NEVER};
    }
    g_ptr_array_add(core->recovery.adopted, open);
    open->is_unheard = true;
    core->recovery.unheard++;
    core->recovery.has_vms |= core->fleet->pools[open->job->placement.pool].boot_s > 0;
}

bool recovery_defers(Core *core, OpenJob *open, const Event *event)
{
    Recovery *recovery = &core->recovery;
    if (!recovery->adopted) {
        return false;
    }
    if (open->is_unheard && --recovery->unheard == 0) {
        Time until = core->now + (recovery->has_vms ? EXIT_REPORT_WAIT_S : 0);
        recovery->until = MIN(recovery->until, until);
    }
    open->is_unheard = false;
    if (event->kind == EVENT_ATTEMPT_GONE && !open->is_gone) {
        open->is_gone = true;
        g_ptr_array_add(recovery->adopted, open); /* one that lay saved was not expected */
    }
    return event->kind == EVENT_ATTEMPT_GONE;
}

static int compare_exits(const void *a, const void *b)
{
    const Job *left = (*(OpenJob *const *)a)->job;
    const Job *right = (*(OpenJob *const *)b)->job;
    return COMPARE(left->attempt.exited, right->attempt.exited);
}

Time recovery_advance(Core *core)
{
    Recovery *recovery = &core->recovery;
    if (!recovery->adopted) {
        return core->now;
    }
    recovery->until = MIN(recovery->until, core->now + LONGEST_WAIT_S);
    if (core->now < recovery->until) {
        return recovery->until;
    }
    g_autoptr(GPtrArray) adopted = g_steal_pointer(&recovery->adopted);
    g_ptr_array_sort(adopted, compare_exits);
    for (guint i = 0; i < adopted->len; i++) {
        OpenJob *open = adopted->pdata[i];
        if (open->job->attempt.outcome == OUTCOME_EXITED && open->account) {
            ledger_set_time(core->ledger, open->job->attempt.exited);
            ledger_close(core->ledger, g_steal_pointer(&open->account));
        }
    }
    core_set_time(core, core->now);
    /* Or a second restart would open those accounts again, and charge the same time twice. */
    core_settle(core);
    for (guint i = 0; i < adopted->len; i++) {
        OpenJob *open = adopted->pdata[i];
        if (open->is_gone) {
            attempts_handle(core, open,
                            &(Event){EVENT_ATTEMPT_GONE, .attempt = open->job->attempt.number});
        }
    }
    courses_follow_wake(core);
    return core->now;
}
