#include <math.h>

#include "controller/daemon/answers.h"
#include "controller/daemon/leader_private.h"
#include "sql/calls.h"
#include "sql/ledger.h"
#include "sql/overrides.h"
#include "sql/progress.h"

static bool take_notice(Leader *leader, Notice notice)
{
    bool noticed = leader->notices & notice;
    leader->notices &= ~notice;
    return noticed;
}

bool leader_take_world_notice(Leader *leader)
{
    return take_notice(leader, NOTICE_WORLD);
}

static void hear_series(Turn *turn)
{
    Leader *leader = turn->leader;
    if (!effects_are_planning(leader->effects) &&
        follower_catch_up(&leader->follower, leader->core) &&
        leader->standing_rows <= SMALL_FLEET_ROWS) {
        leader->next_settling = turn->now;
    }
}

static double unstored_carbon_g(const Core *core, Time since)
{
    const GArray *entries = core_output(core)->entries;
    double carbon_g = 0;
    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = &g_array_index(entries, LedgerEntry, i);
        carbon_g += entry->end > since ? entry->figures.carbon_g : 0;
    }
    return carbon_g;
}

static bool hear_policy(Turn *turn, GError **error)
{
    Leader *leader = turn->leader;
    g_auto(Overrides) overrides = {0};
    if (!overrides_read(leader->database, leader->fleet, &overrides, error)) {
        return false;
    }
    leader->has_budget = !isnan(overrides.policy->carbon_budget_kg);
    Time since = carbon_policy_period_start(overrides.policy, turn->now);
    double stored_g;
    if (!ledger_carbon_since(leader->database, since, &stored_g, error)) {
        return false;
    }
    core_handle(leader->core,
                &(Event){
                    .kind = EVENT_POLICY_CHANGED,
                    .policy = g_steal_pointer(&overrides.policy),
                    .period_carbon_g = stored_g + unstored_carbon_g(leader->core, since),
                });
    leader->policy_version = overrides.version;
    turn->policy_changed = true;
    return true;
}

static void submit_job(void *context, Job *job)
{
    Turn *turn = context;
    g_array_append_val(turn->new_ids, job->id);
    core_handle(turn->leader->core, &(Event){.kind = EVENT_JOB_SUBMITTED, .job = job});
}

static Cohort *find_cohort(void *turn, int64_t id)
{
    return core_find_cohort(((Turn *)turn)->leader->core, id);
}

static bool hear_new_jobs(Turn *turn, GError **error)
{
    Leader *leader = turn->leader;
    JobReader reader = {leader->fleet, submit_job, turn, find_cohort};
    if (!progress_read_new(leader->database, &reader, CLAIM_LIMIT, error)) {
        return false;
    }
    if (turn->new_ids->len == CLAIM_LIMIT) {
        leader->notices |= NOTICE_JOBS;
    }
    return true;
}

static bool hear_cancels(Turn *turn, GError **error)
{
    if (!progress_read_cancels(turn->leader->database, turn->cancelled_ids, error)) {
        return false;
    }
    for (guint i = 0; i < turn->cancelled_ids->len; i++) {
        int64_t id = g_array_index(turn->cancelled_ids, int64_t, i);
        core_handle(turn->leader->core, &(Event){.kind = EVENT_JOB_CANCELLED, .job_id = id});
    }
    return true;
}

static bool hear_calls(Turn *turn, GError **error)
{
    turn->calls = calls_take(turn->leader->database, error);
    if (turn->calls) {
        answer_requests(turn->leader->core, turn->calls);
    }
    return turn->calls != NULL;
}

static void warn_of_trouble(const Fleet *fleet, const Event *event)
{
    const char *cause = event->message ? event->message : "no reason given";
    if (event->kind == EVENT_HOST_DOWN) {
        g_warning("host %s is down: %s", fleet->hosts[event->host].name, cause);
    } else if (event->kind == EVENT_POWER_FAILED) {
        g_warning("host %s did not sleep or wake: %s", fleet->hosts[event->host].name, cause);
    } else if (event->kind == EVENT_MIGRATION_ENDED && !event->arrived) {
        g_warning("migration %d left its VM where it was: %s", event->migration, cause);
    }
}

static void hear_drivers(Turn *turn)
{
    Leader *leader = turn->leader;
    effects_advance(leader->effects, turn->now);
    turn->mail = inbox_take(leader->inbox);
    for (guint i = 0; i < turn->mail.events->len; i++) {
        Event *event = &g_array_index(turn->mail.events, Event, i);
        warn_of_trouble(leader->fleet, event);
        core_handle(leader->core, event);
        event->replan = NULL;
        event->round = NULL;
    }
}

bool turn_hear(Turn *turn, GError **error)
{
    Leader *leader = turn->leader;
    /* The budget's account of its period is read from the ledger, which must hold all of it. */
    if (backlog_is_empty(leader->backlog) && take_notice(leader, NOTICE_POLICY) &&
        !hear_policy(turn, error)) {
        return false;
    }
    hear_drivers(turn);
    hear_series(turn);
    return metering_advance(leader->metering, turn->now, backlog_complete_until(leader->backlog),
                            error) &&
           (!take_notice(leader, NOTICE_JOBS) || hear_new_jobs(turn, error)) &&
           (!take_notice(leader, NOTICE_CANCELS) || hear_cancels(turn, error)) &&
           (!take_notice(leader, NOTICE_CALLS) || hear_calls(turn, error));
}
