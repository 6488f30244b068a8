#include "controller/core/core_private.h"

#include "controller/scheduler/foreign.h"

Core *core_new(const Fleet *fleet, Time now, bool explains, GError **error)
{
    Scheduler scheduler;
    const Balancer *balancer = scheduler_from_name(fleet->policy.scheduler, &scheduler, error)
                                   ? balancer_find(fleet->policy.balancer, error)
                                   : NULL;
    if (!balancer) {
        return NULL;
    }
    Core *core = g_new(Core, 1);
    *core = (Core){
        .fleet = fleet,
        .now = now,
        .jobs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, open_job_free),
        .changed = g_ptr_array_new(),
        .held = g_ptr_array_new(),
        .changes_held = g_ptr_array_new(),
        .retries = g_ptr_array_new(),
        .output = {.jobs = g_ptr_array_new(),
                   .vms = g_ptr_array_new(),
                   .migrations = g_ptr_array_new(),
                   .plans = g_ptr_array_new(),
                   .hosts = g_ptr_array_new(),
                   .entries = g_array_new(FALSE, FALSE, sizeof(LedgerEntry)),
                   .stretches = g_array_new(FALSE, FALSE, sizeof(Stretch)),
                   .commands = g_array_new(FALSE, FALSE, sizeof(Command)),
                   .settled_until = now,
                   .status_changed = true},
    };
    PlannerListener listener = lifecycle_listener(core, explains);
    core->planner = planner_new(fleet, &scheduler, &listener);
    core->ledger = ledger_new(fleet, now, core->output.entries);
    planner_set_time(core->planner, now);
    steps_init(&core->steps, fleet);
    vms_init(core, balancer, explains);
    return core;
}

void core_free(Core *core)
{
    if (!core) {
        return;
    }
    planner_free(core->planner);
    ledger_free(core->ledger);
    g_clear_pointer(&core->recovery.adopted, g_ptr_array_unref);
    heap_clear(&core->time_limits);
    heap_clear(&core->wakes_ahead);
    steps_clear(&core->steps);
    vms_clear(core);
    habits_clear(&core->habits);
    g_free(core->frequencies.can_set);
    g_ptr_array_unref(core->held);
    g_ptr_array_unref(core->changes_held);
    g_array_unref(core->output.stretches);
    g_hash_table_unref(core->jobs);
    g_ptr_array_unref(core->changed);
    g_ptr_array_unref(core->retries);
    g_ptr_array_unref(core->output.jobs);
    g_ptr_array_unref(core->output.vms);
    g_ptr_array_unref(core->output.migrations);
    g_ptr_array_unref(core->output.plans);
    g_ptr_array_unref(core->output.hosts);
    g_array_unref(core->output.entries);
    g_array_unref(core->output.commands);
    g_free(core->bandwidths.links);
    json_decref(core->standing_rows);
    g_free(core);
}

void core_restore(Core *core, Job *job)
{
    const Attempt *attempt = &job->attempt;
    const Time times[] = {attempt->started, attempt->epilog_began, attempt->exited, attempt->ended};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        core->latest_restored = MAX(core->latest_restored, times[i] == TIME_NEVER ? 0 : times[i]);
    }
    planner_note_restart(core->planner);
    lifecycle_restore(core, job);
}

void core_recall_arrival(Core *core, const JobSpec *spec, Time submitted)
{
    g_autoptr(Demand) demand = demand_new(core->fleet, 0, spec, submitted);
    planner_note_restart(core->planner);
    planner_note_arrival(core->planner, demand, submitted);
}

void core_pass_time(Core *core, Time now)
{
    core->now = MAX(core->now, now);
    if (!core->recovery.adopted) {
        ledger_set_time(core->ledger, core->now);
    }
    planner_set_time(core->planner, core->now);
    if (core->tabs.head) {
        clusters_follow_ledger(core);
    }
    core->output.settled_until = ledger_settled_until(core->ledger);
}

void core_set_time(Core *core, Time now)
{
    core_pass_time(core, MAX(now, core->latest_restored));
}

void core_settle(Core *core)
{
    ledger_settle(core->ledger);
    clusters_follow_ledger(core);
    core->output.settled_until = ledger_settled_until(core->ledger);
}

static bool handle_job_event(Core *core, const Event *event)
{
    OpenJob *open = g_hash_table_lookup(core->jobs, &event->job_id);
    if (!open || job_state_is_final(open->job->state)) {
        return false;
    }
    if (event->kind == EVENT_JOB_CANCELLED) {
        lifecycle_cancel(core, open);
    } else {
        attempts_handle(core, open, event);
    }
    return event->kind != EVENT_ATTEMPT_STARTED || open->time_limit.position || open->job->course ||
           core->recovery.adopted || core->has_clusters;
}

bool core_handle(Core *core, const Event *event)
{
    switch (event->kind) {
    case EVENT_JOB_SUBMITTED:
        if (g_hash_table_contains(core->jobs, &event->job->id)) {
            job_free(event->job);
        } else if (event->job->step) {
            lifecycle_open(core, event->job); /* it counts as an arrival once it is released */
        } else {
            OpenJob *open = lifecycle_open(core, event->job);
            planner_note_arrival(core->planner, open->ticket.booking.demand, event->job->submitted);
        }
        break;
    case EVENT_JOB_CANCELLED:
    case EVENT_ATTEMPT_PENDING:
    case EVENT_ATTEMPT_STARTED:
    case EVENT_ATTEMPT_EXITED:
    case EVENT_ATTEMPT_GONE:
    case EVENT_ATTEMPT_CHANGED:
    case EVENT_EPILOG_BEGAN:
    case EVENT_TRANSFER_ENDED:
        return handle_job_event(core, event);
    case EVENT_HOST_UP:
    case EVENT_HOST_DOWN:
    case EVENT_HOST_ASLEEP:
    case EVENT_HOST_AWAKE:
    case EVENT_POWER_FAILED:
        power_handle(core, event);
        core->frequencies.is_stale = true;
        break;
    case EVENT_HOST_FREQUENCY:
    case EVENT_LEASE_LOST:
        frequencies_handle(core, event);
        break;
    case EVENT_POLICY_CHANGED:
        planner_set_policy(core->planner, event->policy, event->period_carbon_g);
        core->entries_noted = core->output.entries->len;
        core->output.status_changed = true;
        break;
    case EVENT_SERIES_CHANGED:
        planner_forget_forecast(core->planner);
        core->vms.view.is_stale = true;
        break;
    case EVENT_PLAN_READY:
        core->output.status_changed |= planner_adopt(core->planner, event->replan);
        core->vms.view.is_stale = true;
        break;
    case EVENT_CLUSTER_QUEUE:
        clusters_handle_queue(core, event);
        break;
    case EVENT_INVENTORY:
        guests_take_inventory(core, event->host, event->inventory);
        break;
    case EVENT_MIGRATION_PROGRESS:
    case EVENT_MIGRATION_ENDED:
    case EVENT_PURGE_ENDED:
        moves_handle(core, event);
        break;
    case EVENT_ROUND_READY:
        plans_take_round(core, event->round);
        break;
    }
    return true;
}

static void note_carbon(Core *core)
{
    const GArray *entries = core->output.entries;
    for (; core->entries_noted < entries->len; core->entries_noted++) {
        const LedgerEntry *entry = &g_array_index(entries, LedgerEntry, core->entries_noted);
        planner_note_carbon(core->planner, entry->start, entry->figures.carbon_g);
    }
}

Time core_decide(Core *core)
{
    Time recovered = recovery_advance(core);
    steps_advance(core);
    if (recovered > core->now) {
        return recovered;
    }
    note_carbon(core);
    attempts_enforce_time_limits(core);
    if (core->losses_due <= core->now) {
        losses_advance(core);
    }
    if (core->frequencies.can_set && core->frequencies.is_stale) {
        frequencies_review(core);
    }
    transfers_follow_bandwidths(core);
    if (g_hash_table_size(core->jobs) > 0 || planner_has_budget(core->planner)) {
        view_refresh_offers(core);
    }
    sharing_prepare(core);
    Time wakeup = planner_decide(core->planner);
    if (core->has_clusters) {
        foreign_join_queues(core->planner);
    }
    Time vms_due = vms_decide(core);
    Time wake_due = lifecycle_wake_ahead(core);
    Time power_due = power_advance(core);
    wakeup = MIN(MIN(wakeup, vms_due), MIN(wake_due, power_due));
    wakeup = MIN(wakeup, heap_first_time(&core->time_limits));
    wakeup = MIN(wakeup, core->losses_due);
    Command replan = {COMMAND_REPLAN, .replan = planner_review(core->planner, &wakeup)};
    if (replan.replan) {
        g_array_append_val(core->output.commands, replan);
    }
    return steps_advance(core) || core->retries->len > 0 ? core->now : wakeup;
}

const CoreOutput *core_output(const Core *core)
{
    return &core->output;
}

void core_clear_output(Core *core)
{
    sharing_count_use(core);
    core->entries_shared = 0;
    /* A job is placed again only now, so that its failed attempt is stored before the next. */
    for (guint i = 0; i < core->retries->len; i++) {
        planner_add(core->planner, &((OpenJob *)core->retries->pdata[i])->ticket);
    }
    for (guint i = 0; i < core->changed->len; i++) {
        OpenJob *open = core->changed->pdata[i];
        open->in_output = false;
        g_clear_pointer(&open->job->explanation, json_decref);
        if (job_state_is_final(open->job->state)) {
            g_hash_table_remove(core->jobs, &open->job->id);
        }
    }
    if (core->retries->len > 0) {
        g_ptr_array_set_size(core->retries, 0);
    }
    g_ptr_array_set_size(core->changed, 0);
    g_ptr_array_set_size(core->output.jobs, 0);
    note_carbon(core);
    core->entries_noted = 0;
    g_array_set_size(core->output.entries, 0);
    g_array_set_size(core->output.commands, 0);
    if (core->output.stretches->len > 0) {
        g_array_set_size(core->output.stretches, 0);
    }
    core->output.status_changed = false;
    core->output.bandwidths = NULL;
    vms_clear_output(core);
}

json_t *core_quote(Core *core, const JobSpec *spec)
{
    g_autoptr(Demand) demand = habits_demand(&core->habits, core->fleet, 0, spec, core->now);
    transfers_estimate(core, demand, spec);
    view_refresh_offers(core);
    return planner_quote(core->planner, demand, spec);
}

json_t *core_status(const Core *core)
{
    return planner_status(core->planner);
}

const Job *core_oldest_job(const Core *core)
{
    const Job *oldest = NULL;
    GHashTableIter jobs;
    g_hash_table_iter_init(&jobs, core->jobs);
    for (void *open; g_hash_table_iter_next(&jobs, NULL, &open);) {
        const Job *job = ((OpenJob *)open)->job;
        oldest = !oldest || job->id < oldest->id ? job : oldest;
    }
    return oldest;
}
