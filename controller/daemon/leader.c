#include "controller/daemon/leader.h"

#include <math.h>
#include <poll.h>

#include "controller/core/sharing.h"
#include "controller/daemon/answers.h"
#include "controller/daemon/backlog.h"
#include "controller/daemon/depot.h"
#include "controller/daemon/effects.h"
#include "controller/daemon/follower.h"
#include "controller/daemon/herald.h"
#include "controller/daemon/job_energy.h"
#include "controller/daemon/metering.h"
#include "controller/daemon/restore.h"
#include "controller/daemon/strays.h"
#include "sql/balancing.h"
#include "sql/calls.h"
#include "sql/hosts.h"
#include "sql/installation.h"
#include "sql/ledger.h"
#include "sql/links.h"
#include "sql/logs.h"
#include "sql/overrides.h"
#include "sql/progress.h"
#include "sql/reports.h"
#include "sql/standings.h"

#define CLAIM_LIMIT 1000 /* new jobs a turn, so that a burst holds nothing else up */
#define STREAM_JOBS 4    /* with so many in a turn, more are on their way */
#define GATHER_US (10 * G_TIME_SPAN_MILLISECOND)
#define SETTLE_INTERVAL_S MINUTE_S
#define SETTLED_ROWS_PER_S 50 /* so a fleet with many hosts and VMs settles less often */
#define SMALL_FLEET_ROWS 200  /* few enough to settle every second */
#define METERED_SETTLE_S 3

struct Leader {
    Follower follower;
    const Fleet *fleet; /* the follower's */
    Database *database;
    const Lease *lease;
    Core *core;
    Backlog *backlog;
    Metering *metering;
    Inbox *inbox;
    Herald *herald;
    Depot *depot;
    DriverSink sink;
    Effects *effects;
    Strays *strays;
    unsigned notices; /* those not yet acted on */
    int64_t policy_version;
    bool has_budget;
    bool is_finishing;
    int standing_rows; /* what a settlement writes to the ledger, jobs apart */
    Time next_settling;
    Time next_turn;
    bool gathers; /* a stream of jobs is taken in fewer turns, since each has a fixed cost */
};

/* What one turn took in, to be stored with what the core made of it. */
typedef struct {
    Leader *leader;
    Time now;
    GArray *new_ids;
    GArray *cancelled_ids;
    GArray *calls; /* Call; NULL if none were looked for */
    bool policy_changed;
    Mail mail;
    GHashTable *withdrawn; /* see progress_save */
} Turn;

static void turn_clear(Turn *turn)
{
    g_array_unref(turn->new_ids);
    g_array_unref(turn->cancelled_ids);
    g_clear_pointer(&turn->calls, g_array_unref);
    g_hash_table_unref(turn->withdrawn);
    mail_clear(&turn->mail);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Turn, turn_clear)

static bool may_act(const void *lease)
{
    return lease_is_fresh(lease);
}

Leader *leader_new(const Fleet *fleet, Database *database, const Lease *lease, GError **error)
{
    g_autoptr(Leader) leader = g_new(Leader, 1);
    Follower follower = follower_new(fleet);
    fleet = follower.fleet;
    *leader = (Leader){
        .follower = follower,
        .fleet = fleet,
        .database = database,
        .lease = lease,
        .inbox = inbox_new(),
        .standing_rows = fleet->host_count,
        .notices = NOTICES_FOR_CORE, /* anything may have come while nobody listened */
    };
    Installation installation;
    if (!database_listen(database, NOTICES_FOR_CORE, error) ||
        !(leader->backlog = backlog_new(fleet, database, error)) ||
        !installation_read(database, &installation, error) ||
        !(leader->herald = herald_new(fleet, database, error)) ||
        !(leader->core = restore_core(fleet, database, &installation, error)) ||
        !(leader->metering = metering_new(fleet, database, leader->core, error))) {
        return NULL;
    }
    leader->depot = depot_new(fleet, database);
    leader->sink = *inbox_sink(leader->inbox);
    leader->sink.files = depot_port(leader->depot);
    leader->sink.may_act = may_act;
    leader->sink.mandate = lease;
    leader->effects = effects_new(fleet, installation.id, &leader->sink, error);
    leader->strays = strays_new(fleet, database, leader->effects);
    return leader->effects ? g_steal_pointer(&leader) : NULL;
}

void leader_free(Leader *leader)
{
    inbox_close(leader->inbox);
    g_clear_pointer(&leader->strays, strays_free);
    g_clear_pointer(&leader->effects, effects_free);
    g_clear_pointer(&leader->depot, depot_free);
    inbox_free(leader->inbox);
    g_clear_pointer(&leader->herald, herald_free);
    g_clear_pointer(&leader->metering, metering_free);
    g_clear_pointer(&leader->core, core_free);
    g_clear_pointer(&leader->backlog, backlog_free);
    follower_clear(&leader->follower);
    g_free(leader);
}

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

void leader_follow(Leader *leader, const Fleet *latest)
{
    follower_offer(&leader->follower, latest);
    leader->next_turn = 0;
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

/* A bounded piece of what waits. Corrections go last, since the backlog may have old prices. */
static bool tend_ledger(Leader *leader, GError **error)
{
    Follower *follower = &leader->follower;
    if (!backlog_is_empty(leader->backlog)) {
        leader->next_turn = 0;
        return backlog_advance(leader->backlog, error);
    }
    if (!follower_has_corrections(follower)) {
        return true;
    }
    leader->next_turn = 0;
    bool corrected = follower_correct(follower, leader->database,
                                      backlog_complete_until(leader->backlog), error);
    /* The budget's account of its period is read with the policy. */
    if (leader->has_budget && !follower_has_corrections(follower)) {
        leader->notices |= NOTICE_POLICY;
    }
    return corrected;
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

static bool hear(Turn *turn, GError **error)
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

static bool any_job_ended(const GPtrArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++) {
        if (job_state_is_final(((const Job *)jobs->pdata[i])->state)) {
            return true;
        }
    }
    return false;
}

static int count_standing_rows(const GArray *entries, Time now)
{
    int count = 0;
    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = &g_array_index(entries, LedgerEntry, i);
        count += entry->owner != OWNER_KIND_JOB && entry->end == now;
    }
    return count;
}

/* Keeps the share of VMs and idle hosts in the dashboards current. */
static void settle_if_due(Leader *leader, Time now)
{
    const CoreOutput *output = core_output(leader->core);
    if (leader->standing_rows <= SMALL_FLEET_ROWS && any_job_ended(output->jobs)) {
        leader->next_settling = MIN(leader->next_settling, output->settled_until + 1);
    }
    if (leader->standing_rows <= SMALL_FLEET_ROWS && metering_awaits_settling(leader->metering)) {
        leader->next_settling =
            MIN(leader->next_settling, output->settled_until + METERED_SETTLE_S);
    }
    if (leader->is_finishing ||
        (now >= leader->next_settling && backlog_is_empty(leader->backlog))) {
        core_settle(leader->core);
        follower_note_settled(&leader->follower);
        int rows = count_standing_rows(output->entries, now);
        leader->standing_rows = MAX(rows, leader->fleet->host_count);
        leader->next_settling = now + MAX(SETTLE_INTERVAL_S, rows / SETTLED_ROWS_PER_S);
    }
}

static bool has_news(const Turn *turn, const CoreOutput *output)
{
    return output->jobs->len || output->vms->len || output->migrations->len || output->plans->len ||
           output->hosts->len || output->control || turn->calls || turn->leader->is_finishing ||
           output->status_changed || backlog_has_news(turn->leader->backlog, output) ||
           turn->policy_changed || turn->new_ids->len || turn->cancelled_ids->len ||
           turn->mail.events->len || turn->mail.chunks->len;
}

static bool store_status(const Turn *turn, const CoreOutput *output, GError **error)
{
    Leader *leader = turn->leader;
    if (!output->status_changed && !turn->policy_changed) {
        return true;
    }
    json_auto_t *status = core_status(leader->core);
    return installation_save_status(leader->database, status, leader->policy_version, error);
}

static bool store(const Turn *turn, const CoreOutput *output, GError **error)
{
    Database *database = turn->leader->database;
    const Fleet *fleet = turn->leader->fleet;
    BalancingChanges changes = {output->vms, output->migrations, output->plans, output->hosts,
                                output->control};
    json_auto_t *standings = core_take_standings(turn->leader->core);
    return database_begin(database, error) &&
           progress_save(database, fleet, output->jobs, turn->withdrawn, error) &&
           host_tasks_save(database, fleet, output->jobs, turn->withdrawn, error) &&
           progress_claim_new(database, turn->new_ids, error) &&
           progress_claim_cancels(database, turn->cancelled_ids, error) &&
           logs_save(database, turn->mail.chunks, error) &&
           hosts_save(database, fleet, turn->mail.events, turn->now, error) &&
           balancing_save(database, fleet, &changes, error) &&
           (!turn->calls || calls_answer(database, turn->calls, error)) &&
           links_save(database, fleet, output->bandwidths, error) &&
           backlog_store(turn->leader->backlog, output, !turn->leader->is_finishing, error) &&
           job_energy_save(database, fleet, turn->leader->core, error) &&
           herald_store(turn->leader->herald, output, turn->mail.events, turn->withdrawn, error) &&
           standings_save(database, standings, error) && store_status(turn, output, error) &&
           database_commit(database, error);
}

static void act(const Turn *turn, const GArray *commands, bool stored)
{
    for (guint i = 0; i < commands->len; i++) {
        const Command *command = &g_array_index(commands, Command, i);
        if (!stored) {
            effects_drop(command);
        } else if (command->kind != COMMAND_START ||
                   !g_hash_table_contains(turn->withdrawn, command->job)) {
            effects_carry_out(turn->leader->effects, command);
        }
    }
}

bool leader_turn(Leader *leader, GError **error)
{
    g_auto(Turn) turn = {
        .leader = leader,
        .new_ids = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .cancelled_ids = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .withdrawn = g_hash_table_new(NULL, NULL),
    };
    if (!database_take_notices(leader->database, &leader->notices, error)) {
        return false;
    }
    turn.now = wall_clock();
    core_set_time(leader->core, turn.now);
    bool stored = hear(&turn, error);
    Time core_due = stored ? core_decide(leader->core) : TIME_NEVER;
    if (turn.calls) {
        answer_quotes(leader->core, turn.calls);
    }
    settle_if_due(leader, turn.now);
    const CoreOutput *output = core_output(leader->core);
    stored = stored && (!has_news(&turn, output) || store(&turn, output, error));
    act(&turn, output->commands, stored);
    metering_follow(leader->metering, output);
    core_clear_output(leader->core);
    if (!stored || !strays_review(leader->strays, turn.mail.events, error)) {
        return false;
    }
    leader->gathers = turn.new_ids->len >= STREAM_JOBS && turn.new_ids->len < CLAIM_LIMIT;
    Time drivers_due = effects_advance(leader->effects, turn.now);
    leader->next_turn = MIN(MIN(core_due, drivers_due), leader->next_settling);
    leader->next_turn = MIN(leader->next_turn, metering_due(leader->metering));
    return tend_ledger(leader, error);
}

bool leader_finish(Leader *leader, GError **error)
{
    leader->is_finishing = true;
    bool finished = leader_turn(leader, error);
    leader->is_finishing = false;
    return finished;
}

void leader_wait(Leader *leader, int stop_fd)
{
    struct pollfd sources[] = {
        {.fd = stop_fd, .events = POLLIN},
        {.fd = lease_socket(leader->lease), .events = POLLIN},
        {.fd = inbox_socket(leader->inbox), .events = POLLIN},
        {.fd = database_socket(leader->database), .events = POLLIN},
    };
    if (leader->gathers) {
        g_usleep(GATHER_US);
    }
    /* Notices that came during a query are already off the socket. The next turn reports a failure.
     */
    bool is_connected = database_take_notices(leader->database, &leader->notices, NULL);
    gint64 left_us = leader->next_turn * G_USEC_PER_SEC - g_get_real_time();
    if (is_connected && !leader->notices && left_us > 0) {
        left_us = MIN(left_us, SETTLE_INTERVAL_S * G_TIME_SPAN_SECOND);
        poll(sources, G_N_ELEMENTS(sources), (int)(left_us / G_TIME_SPAN_MILLISECOND) + 1);
    }
}
