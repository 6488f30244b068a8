/* A migration's way from waiting to its end. */
#include "controller/core/core_private.h"

#include "models/route.h"

/* The deadline leaves room for this many times the estimate. */
#define DEADLINE_MARGIN 3

/* The driver aborts at the deadline by itself; the core insists a little later. */
#define ABORT_GRACE_S 5

static const char overdue[] =
    "its deadline has passed, and its hosts have yet to confirm the abort";

static Guest *guest_of(const Core *core, const Migration *migration)
{
    return g_hash_table_lookup(core->vms.by_uuid, migration->vm_uuid);
}

void move_store(Core *core, Migration *migration)
{
    if (g_hash_table_add(core->vms.migrations_in_output, migration)) {
        g_ptr_array_add(core->output.migrations, migration);
    }
}

static void track(Core *core, Migration *migration, Guest *guest)
{
    g_hash_table_insert(core->vms.migrations, &migration->id, migration);
    g_ptr_array_add(core->vms.unfinished, migration);
    if (guest) {
        guest->move = migration;
        guest->record->migration = migration->id;
        guest_store(core, guest);
    }
}

Migration *move_open(Core *core, Guest *guest, int to, MigrationOrigin origin, const char *reason)
{
    Migration *migration = migration_new();
    migration->id = ++core->vms.control.last_migration;
    migration->vm_uuid = g_strdup(guest->record->uuid);
    migration->vm = g_strdup(guest->record->vm->name);
    migration->from = guest->record->host;
    migration->to = to;
    migration->origin = origin;
    migration->reason = g_strdup(reason);
    migration->requested = core->now;
    core->output.control = &core->vms.control;
    track(core, migration, guest);
    move_store(core, migration);
    return migration;
}

static void claim_hosts(Core *core, const Migration *migration, int change)
{
    power_claim(core, migration->from, change);
    power_claim(core, migration->to, change);
    core->vms.offers_are_stale = true;
}

/* The guard must just have allowed it. */
void move_start(Core *core, Migration *migration)
{
    const MigrationSettings *settings = &core->fleet->migration;
    const Guest *guest = guest_of(core, migration);
    const Vm *vm = guest->record->vm;
    MigrationPath path = route_between(core->fleet, migration->from, migration->to);
    MigrationEstimate estimate = migration_estimate(vm, &path);
    double gib = vm->memory_gib + (path.copies_disk ? vm->disk_gib : 0);
    double allowed_s = MAX(settings->timeout_s_per_gib * gib,
                           estimate.converges ? DEADLINE_MARGIN * estimate.duration_s : 0);
    migration->state = MIGRATION_RUNNING;
    migration->started = core->now;
    migration->copies_disk = path.copies_disk;
    migration->max_mib_per_s = path.gbit_per_s * MIB_PER_GBIT;
    migration->deadline = core->now + settings->timeout_s + (Time)allowed_s;
    migration->estimated_s = estimate.converges ? estimate.duration_s : NAN;
    replace_text(&migration->cause, NULL);
    guard_start(core->vms.view.guard, guest->index, migration->to);
    g_array_append_val(core->vms.starts, core->now);
    claim_hosts(core, migration, 1);
    move_store(core, migration);
    vms_issue(core, (Command){COMMAND_MIGRATE, .migration = migration});
}

static void finish(Core *core, Migration *migration, MigrationState state, const char *cause)
{
    Guest *guest = guest_of(core, migration);
    migration->state = state;
    migration->ended = MIN(migration->ended, core->now);
    replace_text(&migration->cause, cause);
    g_ptr_array_remove(core->vms.unfinished, migration);
    move_store(core, migration);
    if (guest) {
        guest->move = NULL;
        guest->record->migration = 0;
        guest_store(core, guest);
    }
    core->vms.next_try = core->now;
}

/* The model's energy for the traffic that was measured. */
static void charge(Core *core, const Migration *migration, const Vm *vm)
{
    MigrationPath path = route_between(core->fleet, migration->from, migration->to);
    MigrationEstimate estimate = migration_estimate(vm, &path);
    double share = migration->figures.sent_bytes / BYTES_PER_GB / estimate.traffic_gb;
    share = isfinite(share) ? share : migration->state == MIGRATION_SUCCEEDED;
    if (share > 0) {
        ledger_charge_migration(core->ledger, migration, share * estimate.energy_j,
                                share * estimate.egress_cost);
    }
}

static void remember_failure(Core *core, Guest *guest, int host)
{
    const char *name = core->fleet->hosts[host].name;
    char ***names = &guest->record->failed_hosts;
    guint count = *names ? g_strv_length(*names) : 0;
    if (count == 0 || !g_strv_contains((const char *const *)*names, name)) {
        *names = g_renew(char *, *names, count + 2);
        (*names)[count] = g_strdup(name);
        (*names)[count + 1] = NULL;
        vms_note_change(core);
    }
}

static void count_outcome(Core *core, const Migration *migration)
{
    Control *control = &core->vms.control;
    if (migration->state == MIGRATION_ABORTED) {
        return;
    }
    control->failures_in_a_row =
        migration->state == MIGRATION_FAILED ? control->failures_in_a_row + 1 : 0;
    core->output.control = control;
    if (!control->paused &&
        control->failures_in_a_row >= core->fleet->migration.failures_before_pause) {
        g_autofree char *reason = g_strdup_printf("%d moves failed in a row, the last because: %s",
                                                  control->failures_in_a_row, migration->cause);
        plans_pause(core, reason);
    }
}

static void take_figures(Migration *migration, const MigrationFigures *figures)
{
    MigrationFigures *known = &migration->figures;
    known->total_bytes = isnan(figures->total_bytes) ? known->total_bytes : figures->total_bytes;
    known->sent_bytes = fmax(figures->sent_bytes, known->sent_bytes);
    known->remaining_bytes =
        isnan(figures->remaining_bytes) ? known->remaining_bytes : figures->remaining_bytes;
    known->duration_s = fmax(figures->duration_s, known->duration_s);
    known->downtime_s = figures->downtime_s;
}

static void arrive(Core *core, Migration *migration, Guest *guest, const Event *event)
{
    finish(core, migration, MIGRATION_SUCCEEDED, NULL);
    guest_place(core, guest, migration->to, guest->record->also_on, guest->record->state);
    if (event->kept_disks && *event->kept_disks) {
        migration->kept_disks = g_strdupv(event->kept_disks);
    }
}

static void end(Core *core, Migration *migration, const Event *event)
{
    Guest *guest = guest_of(core, migration);
    const View *view = &core->vms.view;
    if (view->guard && !view->is_stale) {
        guard_finish(view->guard, guest->index, event->arrived);
    }
    migration->ended = MAX(event->time, migration->started);
    guest->record->moved = core->now;
    if (event->arrived) {
        arrive(core, migration, guest, event);
    } else {
        finish(core, migration, migration->abort_wanted ? MIGRATION_ABORTED : MIGRATION_FAILED,
               event->message ? event->message : "it was aborted");
        guest->retry_at = core->now + core->fleet->limits.cooldown_s;
        if (event->never_again) {
            remember_failure(core, guest, migration->to);
        }
    }
    claim_hosts(core, migration, -1);
    charge(core, migration, guest->record->vm);
    count_outcome(core, migration);
    guests_leave_fenced(core, migration->from);
    guests_leave_fenced(core, migration->to);
}

static void wait_for(Core *core, Migration *migration, const char *why)
{
    if (g_strcmp0(migration->cause, why) != 0) {
        replace_text(&migration->cause, why);
        move_store(core, migration);
        if (migration->state == MIGRATION_RUNNING) {
            core->vms.next_try = core->now; /* so that drains pass it on */
        }
    }
}

void moves_handle(Core *core, const Event *event)
{
    if (event->kind == EVENT_PURGE_ENDED) {
        purges_handle(core, event);
        return;
    }
    Migration *migration = g_hash_table_lookup(core->vms.migrations, &event->migration);
    if (!migration || migration->state != MIGRATION_RUNNING) {
        return;
    }
    take_figures(migration, &event->figures);
    move_store(core, migration);
    if (event->kind == EVENT_MIGRATION_ENDED) {
        end(core, migration, event);
    } else if (event->message || g_strcmp0(migration->cause, overdue) != 0) {
        wait_for(core, migration, event->message);
    }
}

void move_want_abort(Core *core, Migration *migration)
{
    migration->abort_wanted = true;
    if (migration->state == MIGRATION_WAITING) {
        finish(core, migration, MIGRATION_ABORTED, "it was aborted before it started");
        return;
    }
    move_store(core, migration);
    vms_issue(core, (Command){COMMAND_ABORT, .migration = migration});
}

static void follow_fence(Core *core, Migration *migration, int host)
{
    const HostState *other =
        &core->vms.hosts[host == migration->from ? migration->to : migration->from];
    if (migration->state == MIGRATION_WAITING) {
        finish(core, migration, MIGRATION_FAILED, "one of its hosts was fenced");
    } else if (other->record.fenced) {
        end(core, migration,
            &(Event){.time = core->now, .message = "both of its hosts were fenced"});
    } else {
        migration->fenced = host;
        move_store(core, migration);
        vms_issue(core, (Command){COMMAND_ABORT, .migration = migration});
    }
}

void moves_follow_fence(Core *core, int host)
{
    for (guint i = core->vms.unfinished->len; i-- > 0;) {
        Migration *migration = core->vms.unfinished->pdata[i];
        if (migration->from == host || migration->to == host) {
            follow_fence(core, migration, host);
        }
    }
}

bool moves_are_running(const Core *core)
{
    for (guint i = 0; i < core->vms.unfinished->len; i++) {
        if (((const Migration *)core->vms.unfinished->pdata[i])->state == MIGRATION_RUNNING) {
            return true;
        }
    }
    return false;
}

/* Hosts are down for a moment after a restart, so that alone fails no move. */
static bool is_worth_waiting(const Core *core, const Migration *migration, Rule rule)
{
    if (rule == RULE_SOURCE_DOWN || rule == RULE_HOST_DOWN) {
        return core->vms.hosts[migration->to].record.power != POWER_WAKE_FAILED;
    }
    return rule_may_lift(rule) && moves_are_running(core);
}

void move_try(Core *core, Migration *migration)
{
    const Guest *guest = guest_of(core, migration);
    Blocker blocker = guest_blocker(guest);
    if (blocker.rule || guest->record->host != migration->from) {
        finish(core, migration, MIGRATION_FAILED,
               blocker.rule ? blocker.why : "the VM has moved since");
        return;
    }
    if (core->vms.control.paused) {
        wait_for(core, migration, "everything is paused");
        return;
    }
    const Guard *guard = view_guard(core);
    Rule rule = guard_check(guard, guest->index, migration->to, ASKED_BY_PERSON);
    if (rule && is_worth_waiting(core, migration, rule)) {
        wait_for(core, migration, rule_explanation(rule));
    } else if (rule) {
        finish(core, migration, MIGRATION_FAILED, rule_explanation(rule));
    } else if (power_prepare(core, migration->to)) {
        move_start(core, migration);
    } else {
        wait_for(core, migration, "the host is waking");
    }
}

void moves_start_waiting(Core *core)
{
    const GPtrArray *unfinished = core->vms.unfinished;
    for (guint i = 0; i < unfinished->len;) {
        Migration *migration = unfinished->pdata[i];
        if (migration->state == MIGRATION_WAITING) {
            move_try(core, migration);
        }
        i += !migration_is_over(migration);
    }
}

Time moves_enforce_deadlines(Core *core)
{
    const Fleet *fleet = core->fleet;
    Time next = TIME_NEVER;
    for (guint i = core->vms.unfinished->len; i-- > 0;) {
        Migration *migration = core->vms.unfinished->pdata[i];
        bool waits = migration->state == MIGRATION_WAITING;
        Time due = waits ? migration->requested + fleet->policy.plan_expiry_s
                         : migration->deadline + ABORT_GRACE_S;
        if (due > core->now) {
            next = MIN(next, due);
        } else if (waits) {
            g_autofree char *cause =
                g_strdup_printf("it could not start in time: %s", migration->cause);
            finish(core, migration, MIGRATION_FAILED, cause);
        } else if (!migration->cause) {
            wait_for(core, migration, overdue);
            vms_issue(core, (Command){COMMAND_ABORT, .migration = migration});
        }
    }
    return next;
}

int moves_left_today(Core *core, int vm_count)
{
    GArray *starts = core->vms.starts;
    guint old = 0;
    while (old < starts->len && g_array_index(starts, Time, old) <= core->now - DAY_S) {
        old++;
    }
    g_array_remove_range(starts, 0, old);
    return MAX(balancer_limits_daily_moves(&core->fleet->limits, vm_count) - (int)starts->len, 0);
}

static void adopt_ended(Core *core, Migration *migration, Guest *guest)
{
    if (guest && migration->started != TIME_NEVER) {
        guest->retry_at = migration->state == MIGRATION_SUCCEEDED
                              ? 0
                              : migration->ended + core->fleet->limits.cooldown_s;
    }
    if (!migration->kept_disks || migration->from == NO_INDEX) {
        migration_free(migration);
        return;
    }
    g_hash_table_insert(core->vms.migrations, &migration->id, migration);
    if (migration->purge_wanted) {
        purge_adopt(core, migration);
    }
}

void move_adopt(Core *core, Migration *migration)
{
    Guest *guest = guest_of(core, migration);
    GArray *starts = core->vms.starts;
    if (migration->started != TIME_NEVER) {
        guint place = starts->len;
        while (place > 0 && g_array_index(starts, Time, place - 1) > migration->started) {
            place--;
        }
        g_array_insert_val(starts, place, migration->started);
    }
    if (migration_is_over(migration)) {
        adopt_ended(core, migration, guest);
        return;
    }
    track(core, migration, guest);
    if (!guest || migration->from == NO_INDEX || migration->to == NO_INDEX) {
        finish(core, migration, MIGRATION_FAILED, "its VM or one of its hosts left the fleet");
    } else if (migration->state == MIGRATION_RUNNING) {
        claim_hosts(core, migration, 1);
        bool stops = migration->abort_wanted || migration->fenced != NO_INDEX;
        vms_issue(core, (Command){stops ? COMMAND_ABORT : COMMAND_MIGRATE, .migration = migration});
    }
}
