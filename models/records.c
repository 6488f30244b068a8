#include "models/records.h"

#include "models/codec_part.h"

#define ANY_ID .max = G_MAXINT
#define ANY_NUMBER .min = -G_MAXDOUBLE, .max = G_MAXDOUBLE
#define FIGURE(member) #member, offsetof(Migration, figures.member), FIELD_NUMBER, ANY_NUMBER

const char *const vm_state_names[] = {"running", "paused", "stopped", "missing", "forgotten", NULL};
const char *const migration_state_names[] = {"waiting", "running", "succeeded",
                                             "failed",  "aborted", NULL};
const char *const plan_state_names[] = {"recommended", "pending", "running",    "done",
                                        "rejected",    "expired", "superseded", NULL};
const char *const power_state_names[] = {"on",     "going_to_sleep", "asleep",
                                         "waking", "wake_failed",    NULL};
static const char *const origin_names[] = {"balancer", "person", "drain", NULL};

static const Field record_fields[] = {
    {FIELD(VmRecord, uuid, FIELD_TEXT), .required = true},
    {FIELD(VmRecord, state, FIELD_CHOICE), .choices = vm_state_names},
    {FIELD(VmRecord, migration, FIELD_INT), ANY_ID},
    {FIELD(VmRecord, obstacle, FIELD_TEXT)},
    {FIELD(VmRecord, cpu_class, FIELD_TEXT)},
    {FIELD(VmRecord, failed_hosts, FIELD_TEXTS)},
    {FIELD(VmRecord, used_ghz, FIELD_NUMBER), ANY_NUMBER},
    {FIELD(VmRecord, changed, FIELD_TIME)},
    {FIELD(VmRecord, moved, FIELD_TIME)},
    {FIELD(VmRecord, usage, FIELD_OBJECT)},
    {0},
};

static const Field migration_fields[] = {
    {FIELD(Migration, id, FIELD_INT), .required = true, ANY_ID},
    {FIELD(Migration, vm_uuid, FIELD_TEXT), .required = true},
    {FIELD(Migration, vm, FIELD_TEXT)},
    {FIELD(Migration, state, FIELD_CHOICE), .choices = migration_state_names},
    {FIELD(Migration, origin, FIELD_CHOICE), .choices = origin_names},
    {FIELD(Migration, plan, FIELD_INT), ANY_ID},
    {FIELD(Migration, reason, FIELD_TEXT)},
    {FIELD(Migration, cause, FIELD_TEXT)},
    {FIELD(Migration, requested, FIELD_TIME)},
    {FIELD(Migration, started, FIELD_TIME)},
    {FIELD(Migration, ended, FIELD_TIME)},
    {FIELD(Migration, abort_wanted, FIELD_BOOL)},
    {FIELD(Migration, copies_disk, FIELD_BOOL)},
    {FIELD(Migration, max_mib_per_s, FIELD_NUMBER), ANY_NUMBER},
    {FIELD(Migration, deadline, FIELD_TIME)},
    {FIELD(Migration, estimated_s, FIELD_NUMBER), ANY_NUMBER},
    {FIGURE(total_bytes)},
    {FIGURE(sent_bytes)},
    {FIGURE(remaining_bytes)},
    {FIGURE(duration_s)},
    {FIGURE(downtime_s)},
    {FIELD(Migration, kept_disks, FIELD_TEXTS)},
    {FIELD(Migration, purge_wanted, FIELD_BOOL)},
    {0},
};

static const Field move_fields[] = {
    {FIELD(PlanMove, vm_uuid, FIELD_TEXT), .required = true},
    {FIELD(PlanMove, vm, FIELD_TEXT)},
    {FIELD(PlanMove, reason, FIELD_TEXT)},
    {FIELD(PlanMove, explanation, FIELD_TEXT)},
    {FIELD(PlanMove, estimated_s, FIELD_NUMBER), ANY_NUMBER},
    {FIELD(PlanMove, estimated_downtime_s, FIELD_NUMBER), ANY_NUMBER},
    {FIELD(PlanMove, migration, FIELD_INT), ANY_ID},
    {FIELD(PlanMove, skipped, FIELD_TEXT)},
    {0},
};

static const Field plan_fields[] = {
    {FIELD(Plan, id, FIELD_INT), .required = true, ANY_ID},
    {FIELD(Plan, state, FIELD_CHOICE), .choices = plan_state_names},
    {FIELD(Plan, created, FIELD_TIME)},
    {FIELD(Plan, expires, FIELD_TIME)},
    {FIELD(Plan, decided_by, FIELD_TEXT)},
    {FIELD(Plan, gain, FIELD_NUMBER), ANY_NUMBER},
    {FIELD(Plan, energy_saved_kwh, FIELD_NUMBER), ANY_NUMBER},
    {FIELD(Plan, carbon_saved_kg, FIELD_NUMBER), ANY_NUMBER},
    {FIELD(Plan, hosts_emptied, FIELD_INT), ANY_NUMBER},
    {0},
};

static const Field host_fields[] = {
    {FIELD(HostRecord, power, FIELD_CHOICE), .choices = power_state_names},
    {FIELD(HostRecord, power_error, FIELD_TEXT)},
    {FIELD(HostRecord, known, FIELD_BOOL)},
    {FIELD(HostRecord, fenced, FIELD_BOOL)},
    {FIELD(HostRecord, drained, FIELD_BOOL)},
    {FIELD(HostRecord, waits_for, FIELD_TEXT)},
    {FIELD(HostRecord, staying, FIELD_ARRAY)},
    {FIELD(HostRecord, cpu_classes, FIELD_TEXTS)},
    {0},
};

static const Field control_fields[] = {
    {FIELD(Control, mode, FIELD_CHOICE), .choices = balancer_mode_names},
    {FIELD(Control, configured_mode, FIELD_CHOICE), .choices = balancer_mode_names},
    {FIELD(Control, paused, FIELD_BOOL)},
    {FIELD(Control, pause_reason, FIELD_TEXT)},
    {FIELD(Control, failures_in_a_row, FIELD_INT), ANY_ID},
    {FIELD(Control, last_migration, FIELD_INT), ANY_ID},
    {FIELD(Control, last_plan, FIELD_INT), ANY_ID},
    {FIELD(Control, last_round, FIELD_TIME)},
    {FIELD(Control, awake_s, FIELD_NUMBERS), ANY_NUMBER},
    {FIELD(Control, overloaded_s, FIELD_NUMBERS), ANY_NUMBER},
    {0},
};

static void put_host(json_t *json, const char *key, const Fleet *fleet, int host)
{
    json_object_set_new(json, key,
                        host == NO_INDEX ? json_null() : json_string(fleet->hosts[host].name));
}

static int get_host(const json_t *json, const char *key, const Fleet *fleet)
{
    const char *name = json_string_value(json_object_get(json, key));
    return name ? fleet_find_host(fleet, name) : NO_INDEX;
}

VmRecord *vm_record_new(const char *uuid, const Vm *vm)
{
    VmRecord *record = g_new(VmRecord, 1);
    *record = (VmRecord){
        .uuid = g_strdup(uuid),
        .vm = vm_ref(vm),
        .state = VM_MISSING,
        .host = NO_INDEX,
        .also_on = NO_INDEX,
        .used_ghz = NAN,
        .changed = TIME_NEVER,
        .moved = TIME_NEVER,
    };
    return record;
}

json_t *vm_record_to_json(const VmRecord *record, const Fleet *fleet)
{
    json_t *json = codec_encode(vm_fields, record->vm);
    put_host(json, "host", fleet, record->host);
    json_object_set_new(
        json, "site",
        record->host == NO_INDEX
            ? json_null()
            : json_string(fleet->sites[fleet_pool_of(fleet, record->host)->site].name));
    put_host(json, "also_on", fleet, record->also_on);
    json_object_update_new(json, codec_encode(vm_rules_fields, &record->vm->rules));
    json_object_update_new(json, codec_encode(record_fields, record));
    return json;
}

VmRecord *vm_record_from_json(const json_t *json, const Fleet *fleet, GError **error)
{
    g_autoptr(Vm) vm = vm_new();
    g_autoptr(VmRecord) record = vm_record_new(NULL, vm);
    record->host = get_host(json, "host", fleet);
    record->also_on = get_host(json, "also_on", fleet);
    bool decoded = codec_decode_part(vm_fields, json, "", vm, error) &&
                   codec_decode_part(vm_rules_fields, json, "", &vm->rules, error) &&
                   codec_decode_part(record_fields, json, "", record, error);
    return decoded ? g_steal_pointer(&record) : NULL;
}

void vm_record_free(VmRecord *record)
{
    if (record) {
        vm_unref(record->vm);
        codec_clear(record_fields, record);
        g_free(record);
    }
}

Migration *migration_new(void)
{
    Migration *migration = g_new(Migration, 1);
    *migration = (Migration){
        .fenced = NO_INDEX,
        .requested = TIME_NEVER,
        .started = TIME_NEVER,
        .ended = TIME_NEVER,
        .max_mib_per_s = NAN,
        .deadline = TIME_NEVER,
        .estimated_s = NAN,
        .figures = MIGRATION_FIGURES_UNKNOWN,
    };
    return migration;
}

static double progress_of(const Migration *migration)
{
    const MigrationFigures *figures = &migration->figures;
    if (migration->state == MIGRATION_SUCCEEDED) {
        return 1;
    }
    double done = 1 - figures->remaining_bytes / figures->total_bytes;
    return isfinite(done) ? CLAMP(done, 0, 1) : 0;
}

json_t *migration_to_json(const Migration *migration, const Fleet *fleet)
{
    json_t *json = codec_encode(migration_fields, migration);
    put_host(json, "from", fleet, migration->from);
    put_host(json, "to", fleet, migration->to);
    put_host(json, "fenced", fleet, migration->fenced);
    json_object_set_new(json, "progress", number_to_json(progress_of(migration)));
    return json;
}

Migration *migration_from_json(const json_t *json, const Fleet *fleet, GError **error)
{
    g_autoptr(Migration) migration = migration_new();
    migration->from = get_host(json, "from", fleet);
    migration->to = get_host(json, "to", fleet);
    migration->fenced = get_host(json, "fenced", fleet);
    return codec_decode_part(migration_fields, json, "", migration, error)
               ? g_steal_pointer(&migration)
               : NULL;
}

void migration_free(Migration *migration)
{
    if (migration) {
        codec_clear(migration_fields, migration);
        g_free(migration);
    }
}

bool migration_is_over(const Migration *migration)
{
    return migration->state > MIGRATION_RUNNING;
}

json_t *plan_to_json(const Plan *plan, const Fleet *fleet)
{
    json_t *moves = json_array();
    for (const PlanMove *move = plan->moves; move < plan->moves + plan->move_count; move++) {
        json_t *entry = codec_encode(move_fields, move);
        put_host(entry, "from", fleet, move->from);
        put_host(entry, "to", fleet, move->to);
        json_array_append_new(moves, entry);
    }
    json_t *json = codec_encode(plan_fields, plan);
    json_object_set_new(json, "moves", moves);
    return json;
}

Plan *plan_from_json(const json_t *json, const Fleet *fleet, GError **error)
{
    const json_t *moves = json_object_get(json, "moves");
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->move_count = (int)json_array_size(moves);
    plan->moves = g_new0(PlanMove, plan->move_count);
    for (int i = 0; i < plan->move_count; i++) {
        const json_t *entry = json_array_get(moves, i);
        plan->moves[i].from = get_host(entry, "from", fleet);
        plan->moves[i].to = get_host(entry, "to", fleet);
        if (!codec_decode_part(move_fields, entry, "", &plan->moves[i], error)) {
            return NULL;
        }
    }
    return codec_decode_part(plan_fields, json, "", plan, error) ? g_steal_pointer(&plan) : NULL;
}

void plan_free(Plan *plan)
{
    if (!plan) {
        return;
    }
    for (int i = 0; i < plan->move_count; i++) {
        codec_clear(move_fields, &plan->moves[i]);
    }
    codec_clear(plan_fields, plan);
    g_free(plan->moves);
    g_free(plan);
}

json_t *host_record_to_json(const HostRecord *record, const Fleet *fleet)
{
    json_t *json = codec_encode(host_fields, record);
    put_host(json, "host", fleet, record->host);
    return json;
}

bool host_record_from_json(const json_t *json, const Fleet *fleet, HostRecord *record,
                           GError **error)
{
    *record = (HostRecord){.host = get_host(json, "host", fleet)};
    return codec_decode_part(host_fields, json, "", record, error);
}

void host_record_clear(HostRecord *record)
{
    codec_clear(host_fields, record);
}

json_t *control_to_json(const Control *control)
{
    return codec_encode(control_fields, control);
}

bool control_from_json(const json_t *json, Control *control, GError **error)
{
    *control = (Control){.last_round = TIME_NEVER};
    return codec_decode_part(control_fields, json, "", control, error);
}

void control_clear(Control *control)
{
    codec_clear(control_fields, control);
}
