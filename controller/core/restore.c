/* Takes back the stored records of VMs and hosts after a restart. */
#include "controller/core/core_private.h"

bool core_restore_control(Core *core, const json_t *json, GError **error)
{
    Vms *vms = &core->vms;
    Control stored;
    if (!control_from_json(json, &stored, error) ||
        ((stored.awake_s.count != RECORD_HOURS || stored.overloaded_s.count != RECORD_HOURS) &&
         !fail_field(error, "", "awake_s", "must have %d hours", RECORD_HOURS))) {
        control_clear(&stored);
        return false;
    }
    if (stored.configured_mode != vms->control.configured_mode) {
        stored.mode = stored.configured_mode = vms->control.configured_mode;
    }
    control_clear(&vms->control);
    vms->control = stored;
    if (stored.last_round != TIME_NEVER) {
        vms->record_hour = time_floor(stored.last_round, HOUR_S);
    }
    return true;
}

bool core_restore_host(Core *core, const json_t *json, GError **error)
{
    HostRecord record;
    bool decoded = host_record_from_json(json, core->fleet, &record, error);
    if (!decoded || record.host == NO_INDEX) {
        host_record_clear(&record);
        return decoded;
    }
    host_record_clear(&core->vms.hosts[record.host].record);
    core->vms.hosts[record.host].record = record;
    power_restore(core, record.host);
    return true;
}

bool core_restore_vm(Core *core, const json_t *json, GError **error)
{
    VmRecord *record = vm_record_from_json(json, core->fleet, error);
    if (!record) {
        return false;
    }
    Guest *guest = guest_add(core, record);
    if (record->usage &&
        !codec_decode(usage_fields, record->usage, "usage", &guest->usage, error)) {
        return false;
    }
    record->migration = 0; /* until its migration is restored */
    bool has_left = record->host == NO_INDEX;
    guest_place(core, guest, record->host, has_left ? NO_INDEX : record->also_on,
                has_left ? VM_MISSING : record->state);
    g_ptr_array_add(core->vms.recalled, record);
    vms_note_change(core);
    return true;
}

bool core_restore_migration(Core *core, const json_t *json, GError **error)
{
    Migration *migration = migration_from_json(json, core->fleet, error);
    if (!migration) {
        return false;
    }
    /* The hypervisors would go on with it, and nobody would settle it. */
    if (migration->state == MIGRATION_RUNNING &&
        (migration->from == NO_INDEX || migration->to == NO_INDEX)) {
        const char *host =
            json_string_value(json_object_get(json, migration->from == NO_INDEX ? "from" : "to"));
        fail(error, ERROR_CONFLICT,
             "migration %d of %s is under way, but its host %s is not in the configuration; put "
             "the host back until the move has ended, and if it is dead, run \"sunward fence %s\"",
             migration->id, migration->vm, host, host);
        migration_free(migration);
        return false;
    }
    move_adopt(core, migration);
    return true;
}

/* A plan that was running is not taken up again: its hosts are not yet known to be up. */
bool core_restore_plan(Core *core, const json_t *json, GError **error)
{
    Plan *plan = plan_from_json(json, core->fleet, error);
    if (!plan) {
        return false;
    }
    plan_set_state(core, PLAN_SUPERSEDED);
    core->vms.plan = plan;
    plan_skip_rest(core, "the controller restarted before its turn");
    BalancerMode mode = core->vms.control.mode;
    if (!(plan->state == PLAN_RECOMMENDED && mode == MODE_OBSERVE) &&
        !(plan->state == PLAN_PENDING && mode == MODE_APPROVE)) {
        plan_set_state(core, PLAN_SUPERSEDED);
    }
    return true;
}
