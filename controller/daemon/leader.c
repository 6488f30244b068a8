#include "controller/daemon/leader.h"

#include <poll.h>

#include "controller/daemon/answers.h"
#include "controller/daemon/leader_private.h"
#include "controller/daemon/restore.h"
#include "sql/installation.h"

#define STREAM_JOBS 4 /* with so many in a turn, more are on their way */
#define GATHER_US (10 * G_TIME_SPAN_MILLISECOND)
#define SETTLE_INTERVAL_S MINUTE_S
#define SETTLED_ROWS_PER_S 50 /* so a fleet with many hosts and VMs settles less often */
#define METERED_SETTLE_S 3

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

bool leader_listen(Leader *leader, GError **error)
{
    return database_take_notices(leader->database, &leader->notices, error);
}

void leader_follow(Leader *leader, const Fleet *latest)
{
    follower_offer(&leader->follower, latest);
    leader->next_turn = 0;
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
    turn.now = wall_clock();
    core_set_time(leader->core, turn.now);
    bool stored = turn_hear(&turn, error);
    Time core_due = stored ? core_decide(leader->core) : TIME_NEVER;
    if (turn.calls) {
        answer_quotes(leader->core, turn.calls);
    }
    settle_if_due(leader, turn.now);
    const CoreOutput *output = core_output(leader->core);
    stored = stored && turn_store(&turn, error);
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
    bool finished = leader_listen(leader, error) && leader_turn(leader, error);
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
    bool is_connected = leader_listen(leader, NULL);
    gint64 left_us = leader->next_turn * G_USEC_PER_SEC - g_get_real_time();
    if (is_connected && !leader->notices && left_us > 0) {
        left_us = MIN(left_us, SETTLE_INTERVAL_S * G_TIME_SPAN_SECOND);
        poll(sources, G_N_ELEMENTS(sources), (int)(left_us / G_TIME_SPAN_MILLISECOND) + 1);
    }
}
