/* The turn of daemon/leader.c, which may end in a crash at any point. */
#include "controller/core/core_private.h"
#include "controller/core/round.h"
#include "controller/core/sharing.h"
#include "controller/scheduler/replan.h"
#include "tests/faults/trial.h"

#define LONGEST_OUTAGE_S (30 * MINUTE_S)
#define SETTLING_ODDS 0.15

static bool has_unclaimed(const Store *store)
{
    for (const JobRow *row = store->jobs + 1; row <= store->jobs + store->job_count; row++) {
        if (!row->is_claimed || row->cancel_requested != row->cancel_claimed) {
            return true;
        }
    }
    return false;
}

Time leader_due(const Trial *trial)
{
    if (!trial->core) {
        return trial->restarts_at;
    }
    bool has_news = trial->requests->len > 0 || json_array_size(trial->reservations) > 0 ||
                    trial->crash_is_due || trial->series_changed || has_unclaimed(&trial->store);
    return has_news ? trial->now : MIN(trial->next_turn - trial->skew_s, mail_due(trial));
}

void leader_crash(Trial *trial)
{
    trial->tallies[TALLY_CRASHES]++;
    trial->crashes_left--;
    trial->crash_is_due = false;
    trial->restarts_at = trial->now + draw(trial, 1, chance(trial, 0.6) ? 10 : LONGEST_OUTAGE_S);
    trial->books.replayed_s =
        MAX(trial->books.replayed_s, 0) + trial->core_time - trial->store.settled_until;
    mail_drop(trial);
    machines_forget(trial);
    g_clear_pointer(&trial->core, core_free);
}

static void restart(Trial *trial)
{
    TRACE(trial, "the controller starts");
    trial->driver_made = trial_clock(trial);
    store_restore(trial);
    trial->restarted = MAX(trial->core->now, trial_clock(trial));
    core_handle(trial->core,
                &(Event){EVENT_POLICY_CHANGED, .policy = carbon_policy_new(trial->fleet)});
    for (int host = 0; trial->has_agents && host < trial->fleet->host_count; host++) {
        core_handle(trial->core, &(Event){EVENT_HOST_FREQUENCY, .host = host});
    }
}

static void hear_jobs(Trial *trial)
{
    const Store *store = &trial->store;
    for (int id = 1; id <= store->job_count; id++) {
        if (!store->jobs[id].is_claimed && store->jobs[id].state == JOB_QUEUED) {
            core_handle(trial->core,
                        &(Event){EVENT_JOB_SUBMITTED, .job = store_read_job(trial, id)});
        }
    }
    for (int id = 1; id <= store->job_count; id++) {
        if (store->jobs[id].cancel_requested && !store->jobs[id].cancel_claimed) {
            core_handle(trial->core, &(Event){EVENT_JOB_CANCELLED, .job_id = id});
        }
    }
}

static void hear_people(Trial *trial)
{
    for (guint i = 0; i < trial->requests->len; i++) {
        const VmRequest *request = &g_array_index(trial->requests, VmRequest, i);
        g_autoptr(GError) error = NULL;
        json_decref(core_request(trial->core, request, &error));
        json_auto_t *json = trial->traces ? codec_encode(vm_request_fields, request) : NULL;
        g_autofree char *text = json ? json_dumps(json, 0) : NULL;
        TRACE(trial, "asked: %s: %s", text, error ? error->message : "done");
    }
    for (size_t i = 0; i < json_array_size(trial->reservations); i++) {
        json_t *request = json_array_get(trial->reservations, i);
        json_auto_t *answer = core_reserve(trial->core, request, NULL);
        g_autofree char *text = trial->traces ? json_dumps(request, 0) : NULL;
        TRACE(trial, "asked: %s: %s", text, answer ? "done" : "refused");
    }
    g_array_set_size(trial->requests, 0);
    json_array_clear(trial->reservations);
}

static void hear(Trial *trial)
{
    mail_deliver(trial);
    if (trial->series_changed) {
        trial->series_changed = false;
        core_handle(trial->core, &(Event){.kind = EVENT_SERIES_CHANGED});
    }
    hear_jobs(trial);
    hear_people(trial);
}

static void commit(Trial *trial, const CoreOutput *output)
{
    Store *store = &trial->store;
    for (JobRow *row = store->jobs + 1; row <= store->jobs + store->job_count; row++) {
        row->is_claimed = true;
        row->cancel_claimed = row->cancel_requested;
    }
    script_race(trial, output);
    check_ledger_until(trial, trial->core_time);
    json_auto_t *standings = core_take_standings(trial->core);
    store_commit(trial, output, standings);
    check_entries(trial, output);
    check_launches(trial);
}

static void carry_out(Trial *trial, const Command *command)
{
    if (command->kind == COMMAND_REPLAN) {
        replan_run(command->replan);
        mail_send(trial, (Event){EVENT_PLAN_READY, .replan = command->replan});
    } else if (command->kind == COMMAND_BALANCE) {
        round_run(command->round);
        mail_send(trial, (Event){EVENT_ROUND_READY, .round = command->round});
    } else if (command->kind != COMMAND_START ||
               trial->store.jobs[command->job->id].state != JOB_CANCELLED) {
        check_command(trial, command);
        driver_carry_out(trial, command);
        if (goes_wrong(trial, trial->odds.mail / 2)) {
            driver_carry_out(trial, command);
        }
        script_ambush(trial, command);
    }
}

static void drop(const Command *command)
{
    if (command->kind == COMMAND_REPLAN) {
        replan_free(command->replan);
    } else if (command->kind == COMMAND_BALANCE) {
        round_free(command->round);
    }
}

static void finish_turn(Trial *trial, const CoreOutput *output)
{
    int count = (int)output->commands->len;
    bool crashes = trial->crash_is_due ||
                   (count > 0 && trial->crashes_left > 0 && goes_wrong(trial, trial->odds.crash));
    /* -1 is before the commit. */
    int done = crashes ? draw(trial, -1, count) : count;
    if (done >= 0) {
        commit(trial, output);
    }
    for (int i = 0; i < count; i++) {
        const Command *command = &g_array_index(output->commands, Command, i);
        i < done ? carry_out(trial, command) : drop(command);
    }
    core_clear_output(trial->core);
    if (crashes) {
        driver_advance(trial);
        web_vms_advance(trial);
        TRACE(trial, "the controller crashes %s its commit, with %d of %d commands sent",
              done < 0 ? "before" : "after", MAX(done, 0), count);
        leader_crash(trial);
    } else {
        check_core(trial);
    }
}

void leader_turn(Trial *trial)
{
    if (!trial->core) {
        restart(trial);
    }
    trial->tallies[TALLY_TURNS]++;
    core_set_time(trial->core, trial_clock(trial));
    trial->core_time = trial->core->now;
    hear(trial);
    trial->next_turn = core_decide(trial->core);
    if (chance(trial, SETTLING_ODDS)) {
        core_settle(trial->core);
    }
    finish_turn(trial, core_output(trial->core));
}
