/* What people ask about VMs, moves, plans and hosts. */
#include "controller/core/core_private.h"

#define REFUSE(...) (fail(error, __VA_ARGS__), NULL)

/* A VM that is there goes before a missing one of the same name. */
static Guest *find_guest(const Core *core, const char *text, GError **error)
{
    g_autofree char *uuid = g_ascii_strdown(text ? text : "", -1);
    Guest *found = g_hash_table_lookup(core->vms.by_uuid, uuid);
    for (int missing = 0; !found && missing <= 1; missing++) {
        for (guint i = 0; i < core->vms.guests->len; i++) {
            Guest *guest = core->vms.guests->pdata[i];
            if ((guest->record->state >= VM_MISSING) != missing ||
                g_strcmp0(guest->record->vm->name, text) != 0) {
                continue;
            }
            if (found) {
                return REFUSE(ERROR_CONFLICT,
                              "several VMs are named \"%s\"; give a UUID, such as %s or %s", text,
                              found->record->uuid, guest->record->uuid);
            }
            found = guest;
        }
    }
    return found ? found : REFUSE(ERROR_NOT_FOUND, "there is no VM \"%s\"", text ? text : "");
}

static bool change_rules(VmRules *rules, const json_t *changes, GError **error)
{
    json_auto_t *merged = codec_encode(vm_rules_fields, rules);
    json_object_update(merged, (json_t *)changes);
    codec_clear(vm_rules_fields, rules);
    *rules = (VmRules){.max_latency_ms = NAN};
    return codec_decode(vm_rules_fields, merged, "", rules, error);
}

static json_t *set_rules(Core *core, const VmRequest *request, GError **error)
{
    Guest *guest = find_guest(core, request->vm, error);
    if (!guest) {
        return NULL;
    }
    VmRecord *record = guest->record;
    g_autoptr(Vm) vm = vm_copy(record->vm);
    if (!change_rules(&vm->rules, request->rules, error) ||
        !vm_rules_check(&vm->rules, core->fleet, core->fleet->network, error)) {
        return NULL;
    }
    vm_unref(record->vm);
    record->vm = g_steal_pointer(&vm);
    g_clear_pointer(&record->failed_hosts, g_strfreev);
    guest->retry_at = 0;
    guest_store(core, guest);
    vms_note_change(core);
    plans_hasten_round(core);
    return vm_record_to_json(record, core->fleet);
}

/* Of a site's hosts it prefers one that the balancer has nothing against. */
static Blocker choose_host(Core *core, const Guest *guest, int site, int *host)
{
    const Guard *guard = view_guard(core);
    Rule rule = RULE_NONE;
    for (Asker asker = ASKED_BY_BALANCER; *host == NO_INDEX && asker <= ASKED_BY_PERSON; asker++) {
        *host = guard_pick_host(guard, guest->index, site, asker, &rule);
    }
    if (*host == NO_INDEX) {
        return rule_blocker(rule);
    }
    rule = guard_check(guard, guest->index, *host, ASKED_BY_PERSON);
    return rule_blocker(rule == RULE_HOST_BUSY || rule == RULE_LINK_BUSY ? RULE_NONE : rule);
}

static json_t *migrate(Core *core, const VmRequest *request, GError **error)
{
    Guest *guest = find_guest(core, request->vm, error);
    if (!guest) {
        return NULL;
    }
    const char *to = request->to ? request->to : "";
    int host = fleet_find_host(core->fleet, to);
    int site = fleet_find_site(core->fleet, to);
    if (host == NO_INDEX && site == NO_INDEX) {
        fail_field(error, "", "to", "\"%s\" is neither a host nor a site", to);
        return NULL;
    }
    Blocker blocker = guest->move ? rule_blocker(RULE_MOVING) : guest_blocker(guest);
    if (!blocker.rule) {
        blocker = core->vms.control.paused ? (Blocker){"paused", "everything is paused"}
                                           : choose_host(core, guest, site, &host);
    }
    if (blocker.rule) {
        return REFUSE(ERROR_CONFLICT, "%s cannot move to %s: %s (rule: %s)",
                      guest->record->vm->name, to, blocker.why, blocker.rule);
    }
    g_autofree char *reason =
        g_strdup_printf("%s asked for it.", request->by ? request->by : "A person");
    Migration *migration = move_open(core, guest, host, ORIGIN_PERSON, reason);
    move_try(core, migration);
    return migration_to_json(migration, core->fleet);
}

static json_t *abort_move(Core *core, const VmRequest *request, GError **error)
{
    Migration *migration = g_hash_table_lookup(core->vms.migrations, &request->id);
    if (!migration || migration_is_over(migration)) {
        return REFUSE(ERROR_NOT_FOUND, "no migration %d is under way", request->id);
    }
    move_want_abort(core, migration);
    return migration_to_json(migration, core->fleet);
}

static json_t *purge(Core *core, const VmRequest *request, GError **error)
{
    Migration *migration = g_hash_table_lookup(core->vms.migrations, &request->id);
    if (!migration || !migration->kept_disks) {
        return REFUSE(migration ? ERROR_CONFLICT : ERROR_NOT_FOUND, "migration %d keeps no disks",
                      request->id);
    }
    return purge_want(core, migration, request->force, error)
               ? migration_to_json(migration, core->fleet)
               : NULL;
}

static HostState *find_host(Core *core, const VmRequest *request, GError **error)
{
    const char *name = request->host ? request->host : "";
    int index = fleet_find_host(core->fleet, name);
    return index == NO_INDEX ? REFUSE(ERROR_NOT_FOUND, "there is no host \"%s\"", name)
                             : &core->vms.hosts[index];
}

static json_t *fence(Core *core, const VmRequest *request, GError **error)
{
    HostState *host = find_host(core, request, error);
    if (!host) {
        return NULL;
    }
    PowerState power = host->record.power;
    if (host->is_up || (power != POWER_ON && power != POWER_WAKE_FAILED)) {
        return REFUSE(ERROR_CONFLICT, "%s is %s; only a host that is down can be fenced",
                      request->host, power == POWER_ON ? "up" : power_state_names[power]);
    }
    int index = host->record.host;
    host->record.fenced = true;
    power_note_known(core, index);
    vms_store_host(core, index);
    core->losses_due = core->now;
    moves_follow_fence(core, index);
    guests_leave_fenced(core, index);
    drains_advance(core);
    return host_record_to_json(&host->record, core->fleet);
}

static json_t *set_drained(Core *core, const VmRequest *request, GError **error)
{
    HostState *host = find_host(core, request, error);
    if (!host) {
        return NULL;
    }
    int index = host->record.host;
    replace_text(&host->record.waits_for, NULL);
    host->record.drained = request->kind == REQUEST_DRAIN;
    g_clear_pointer(&host->record.staying, json_decref);
    for (guint i = 0; i < host->guests->len; i++) {
        ((Guest *)host->guests->pdata[i])->retry_at = 0;
    }
    if (!host->record.drained) {
        power_retry_wake(core, index);
    }
    view_offer_host(core, index);
    power_review(core, index);
    vms_store_host(core, index);
    vms_note_change(core);
    drains_advance(core);
    return host_record_to_json(&host->record, core->fleet);
}

static json_t *decide_plan(Core *core, const VmRequest *request, GError **error)
{
    Plan *plan = core->vms.plan;
    bool approves = request->kind == REQUEST_APPROVE;
    if (!plan || plan->id != request->id || plan->expires <= core->now) {
        return REFUSE(ERROR_NOT_FOUND, "no plan %d is open", request->id);
    }
    if (approves && plan->state != PLAN_PENDING) {
        return REFUSE(ERROR_CONFLICT,
                      "plan %d is %s; only a pending plan, made in approve mode, can be approved",
                      plan->id, plan_state_names[plan->state]);
    }
    replace_text(&plan->decided_by, request->by);
    if (approves) {
        plan->expires = core->now + core->fleet->policy.plan_expiry_s;
    }
    plan_set_state(core, approves ? PLAN_RUNNING : PLAN_REJECTED);
    return plan_to_json(plan, core->fleet);
}

static void resume(Core *core)
{
    Control *control = &core->vms.control;
    control->paused = false;
    control->failures_in_a_row = 0;
    replace_text(&control->pause_reason, NULL);
    for (int host = 0; host < core->fleet->host_count; host++) {
        power_review(core, host);
    }
    plans_hasten_round(core);
}

static json_t *set_control(Core *core, const VmRequest *request, G_GNUC_UNUSED GError **error)
{
    Control *control = &core->vms.control;
    if (request->kind == REQUEST_PAUSE) {
        plans_pause(core, request->reason);
    } else if (request->kind == REQUEST_RESUME) {
        resume(core);
    } else if (control->mode != request->mode) {
        control->mode = request->mode;
        plan_set_state(core, PLAN_SUPERSEDED);
        plans_hasten_round(core);
    }
    core->output.control = control;
    return control_to_json(control);
}

json_t *core_request(Core *core, const VmRequest *request, GError **error)
{
    static json_t *(*const answers[])(Core *, const VmRequest *, GError **) = {
        [REQUEST_SET_RULES] = set_rules,  [REQUEST_MIGRATE] = migrate,
        [REQUEST_ABORT] = abort_move,     [REQUEST_PURGE] = purge,
        [REQUEST_DRAIN] = set_drained,    [REQUEST_UNDRAIN] = set_drained,
        [REQUEST_APPROVE] = decide_plan,  [REQUEST_REJECT] = decide_plan,
        [REQUEST_PAUSE] = set_control,    [REQUEST_RESUME] = set_control,
        [REQUEST_SET_MODE] = set_control, [REQUEST_FENCE] = fence,
    };
    return answers[request->kind](core, request, error);
}
