/* Where each web VM is and what it uses, as the hosts' inventories say. */
#include "controller/core/core_private.h"

#define FORGET_AFTER_S ((Time)30 * DAY_S)

/* A disk grows all the time, and a move's estimate needs its size only roughly. */
#define DISK_TOLERANCE_RATIO 0.05

/* Real guests cannot be seen to use more than their host has. */
#define SATURATED_RATIO 0.95

Guest *guest_add(Core *core, VmRecord *record)
{
    Guest *guest = g_new0(Guest, 1);
    guest->record = record;
    g_ptr_array_add(core->vms.guests, guest);
    g_hash_table_insert(core->vms.by_uuid, record->uuid, guest);
    return guest;
}

void guest_free(void *guest)
{
    vm_record_free(((Guest *)guest)->record);
    g_free(guest);
}

void guest_store(Core *core, Guest *guest)
{
    if (core->vms.stores_usage) {
        json_decref(guest->record->usage);
        guest->record->usage = codec_encode(usage_fields, &guest->usage);
    }
    if (!guest->in_output) {
        guest->in_output = true;
        g_ptr_array_add(core->vms.changed, guest);
        g_ptr_array_add(core->output.vms, guest->record);
    }
}

bool guest_takes_room(const Guest *guest)
{
    return guest->record->state <= VM_PAUSED;
}

Blocker rule_blocker(Rule rule)
{
    return rule ? (Blocker){rule_name(rule), rule_explanation(rule)} : (Blocker){0};
}

Blocker guest_blocker(const Guest *guest)
{
    const VmRecord *record = guest->record;
    if (record->also_on != NO_INDEX) {
        return (Blocker){"duplicate", "the VM is running on two hosts, which a person must settle"};
    }
    if (record->state != VM_RUNNING) {
        return (Blocker){"not_running", "the VM is not running"};
    }
    if (!record->vm->rules.managed) {
        return rule_blocker(RULE_UNMANAGED);
    }
    return record->obstacle ? (Blocker){"obstacle", record->obstacle} : (Blocker){0};
}

static void list_on(Core *core, Guest *guest, int host, bool is_there)
{
    if (host == NO_INDEX) {
        return;
    }
    if (is_there) {
        g_ptr_array_add(core->vms.hosts[host].guests, guest);
    } else {
        g_ptr_array_remove(core->vms.hosts[host].guests, guest);
    }
    power_review(core, host);
}

static void reopen_account(Core *core, Guest *guest)
{
    const VmRecord *record = guest->record;
    double ghz = isnan(record->used_ghz) ? 0 : record->used_ghz;
    if (guest->account) {
        ghz = ledger_close_vm(core->ledger, g_steal_pointer(&guest->account));
    }
    if (guest_takes_room(guest)) {
        guest->account = ledger_open_vm(core->ledger, record);
        ledger_set_vm_use(core->ledger, guest->account, ghz);
    }
}

void guest_place(Core *core, Guest *guest, int host, int also_on, VmState state)
{
    VmRecord *record = guest->record;
    list_on(core, guest, record->host, false);
    list_on(core, guest, record->also_on, false);
    record->changed = record->state == state ? record->changed : core->now;
    record->host = host;
    record->also_on = also_on;
    record->state = state;
    if (state < VM_MISSING) {
        list_on(core, guest, host, true);
        list_on(core, guest, also_on, true);
    }
    reopen_account(core, guest);
    guest_store(core, guest);
}

static void relocate(Core *core, Guest *guest, int host, int also_on, VmState state)
{
    const VmRecord *record = guest->record;
    if (record->host != host || record->also_on != also_on || record->state != state) {
        guest_place(core, guest, host, also_on, state);
        vms_note_change(core);
    }
}

/* The host runs no copy of it: `state` is stopped or missing. */
static void note_inactive(Core *core, Guest *guest, int host, VmState state)
{
    const VmRecord *record = guest->record;
    if (record->also_on == host) {
        relocate(core, guest, record->host, NO_INDEX, record->state);
    } else if (record->host == host && record->also_on != NO_INDEX) {
        relocate(core, guest, record->also_on, NO_INDEX, record->state);
    } else if (record->host == host || record->state >= VM_MISSING) {
        relocate(core, guest, host, NO_INDEX, state);
    }
}

static void note_active(Core *core, Guest *guest, int host, VmState state)
{
    const VmRecord *record = guest->record;
    if (record->host == host || !guest_takes_room(guest)) {
        relocate(core, guest, host, record->also_on, state);
    } else if (record->also_on == NO_INDEX) {
        relocate(core, guest, record->host, host, record->state);
    }
}

/* Only the end of a move says where its VM is; a list made meanwhile may show it twice or never. */
static bool move_overrules(const Guest *guest, int host, const Inventory *inventory)
{
    const Migration *move = guest->move;
    return (move && move->state == MIGRATION_RUNNING && (host == move->from || host == move->to)) ||
           (guest->record->moved != TIME_NEVER && inventory->listed_at <= guest->record->moved);
}

static bool has_same_size(const Vm *known, const Vm *seen)
{
    return known->cpu_ghz == seen->cpu_ghz && known->memory_gib == seen->memory_gib &&
           known->dirty_mib_per_s == seen->dirty_mib_per_s &&
           fabs(known->disk_gib - seen->disk_gib) <= DISK_TOLERANCE_RATIO * known->disk_gib &&
           g_str_equal(known->name, seen->name);
}

static void note_facts(Core *core, Guest *guest, const DomainReport *domain)
{
    VmRecord *record = guest->record;
    if (has_same_size(record->vm, domain->vm) &&
        g_strcmp0(record->obstacle, domain->obstacle) == 0 &&
        g_strcmp0(record->cpu_class, domain->cpu_class) == 0) {
        return;
    }
    Vm *vm = vm_copy(record->vm);
    replace_text(&vm->name, domain->vm->name);
    vm->cpu_ghz = domain->vm->cpu_ghz;
    vm->memory_gib = domain->vm->memory_gib;
    vm->dirty_mib_per_s = domain->vm->dirty_mib_per_s;
    vm->disk_gib = domain->vm->disk_gib;
    vm_unref(record->vm);
    record->vm = vm;
    replace_text(&record->obstacle, domain->obstacle);
    replace_text(&record->cpu_class, domain->cpu_class);
    reopen_account(core, guest);
    guest_store(core, guest);
    vms_note_change(core);
}

/* Returns what the VM used, if the sample is new. */
static double note_usage(Core *core, Guest *guest, const DomainReport *domain,
                         const Inventory *inventory)
{
    bool is_new = !isnan(domain->used_ghz) && inventory->used_until > inventory->used_from &&
                  inventory->used_until > guest->observed_until;
    if (inventory->knows_present_use || is_new) {
        ledger_set_vm_use(core->ledger, guest->account,
                          inventory->knows_present_use ? domain->present_ghz : domain->used_ghz);
    }
    if (!is_new) {
        return 0;
    }
    usage_observe(&guest->usage, domain->used_ghz, MAX(inventory->used_from, guest->observed_until),
                  inventory->used_until);
    guest->observed_until = inventory->used_until;
    guest->record->used_ghz = domain->used_ghz;
    if (core->vms.stores_usage &&
        core->now >= guest->usage_stored + core->fleet->limits.round_interval_s) {
        guest->usage_stored = core->now;
        guest_store(core, guest);
    }
    return domain->used_ghz;
}

static double take_domain(Core *core, int host, const DomainReport *domain,
                          const Inventory *inventory)
{
    Guest *guest = g_hash_table_lookup(core->vms.by_uuid, domain->uuid.text);
    if (!guest) {
        guest = guest_add(core, vm_record_new(domain->uuid.text, domain->vm));
    }
    guest->listing = core->vms.listings;
    if (!move_overrules(guest, host, inventory)) {
        (domain->state <= VM_PAUSED ? note_active : note_inactive)(core, guest, host,
                                                                   domain->state);
        if (guest->record->host == host) {
            note_facts(core, guest, domain);
        }
    }
    bool is_here = guest->record->host == host && guest->account;
    return is_here ? note_usage(core, guest, domain, inventory) : 0;
}

void guests_roll_record(Core *core)
{
    Vms *vms = &core->vms;
    Time hour = time_floor(core->now, HOUR_S);
    Time passed = CLAMP((hour - vms->record_hour) / HOUR_S, 0, RECORD_HOURS);
    double *records[] = {vms->control.awake_s.values, vms->control.overloaded_s.values};
    for (size_t i = 0; passed > 0 && i < G_N_ELEMENTS(records); i++) {
        for (int slot = 0; slot < RECORD_HOURS; slot++) {
            records[i][slot] = slot + passed < RECORD_HOURS ? records[i][slot + passed] : 0;
        }
    }
    vms->record_hour = hour;
}

static void record_load(Core *core, int host, double used_ghz, double seconds)
{
    const Pool *pool = fleet_pool_of(core->fleet, host);
    double capacity_ghz =
        (pool->model->cores - ledger_job_cores(core->ledger, host)) * server_top_ghz(pool->model);
    double limit_ghz = capacity_ghz * (pool->driver == DRIVER_SIMULATED ? 1 : SATURATED_RATIO);
    guests_roll_record(core);
    core->vms.control.awake_s.values[RECORD_HOURS - 1] += seconds;
    core->vms.control.overloaded_s.values[RECORD_HOURS - 1] += used_ghz > limit_ghz ? seconds : 0;
}

static void note_host(Core *core, int index, const Inventory *inventory, bool has_incoming)
{
    HostState *host = &core->vms.hosts[index];
    host->listed_at = inventory->listed_at;
    if (!same_texts(host->record.cpu_classes, inventory->cpu_classes)) {
        g_strfreev(host->record.cpu_classes);
        host->record.cpu_classes = g_strdupv(inventory->cpu_classes);
        vms_store_host(core, index);
        vms_note_change(core);
    }
    if (!host->is_known || !host->is_fresh || host->has_incoming != has_incoming) {
        host->is_known = host->is_fresh = true;
        host->has_incoming = has_incoming;
        power_note_known(core, index);
        view_offer_host(core, index);
        power_review(core, index);
        vms_note_change(core);
    }
}

void guests_take_inventory(Core *core, int index, const Inventory *inventory)
{
    const HostState *host = &core->vms.hosts[index];
    if (inventory->listed_at < host->listed_at || host->record.fenced) {
        return;
    }
    core->vms.listings++;
    bool has_incoming = false;
    double used_ghz = 0;
    for (guint i = 0; i < inventory->domains->len; i++) {
        const DomainReport *domain = &g_array_index(inventory->domains, DomainReport, i);
        has_incoming |= domain->is_incoming;
        if (!domain->is_job && !domain->is_incoming) {
            used_ghz += take_domain(core, index, domain, inventory);
        }
    }
    for (guint i = host->guests->len; i-- > 0;) {
        Guest *guest = host->guests->pdata[i];
        if (guest->listing != core->vms.listings && !move_overrules(guest, index, inventory)) {
            note_inactive(core, guest, index, VM_MISSING);
        }
    }
    if (used_ghz > 0) {
        record_load(core, index, used_ghz, (double)(inventory->used_until - inventory->used_from));
    }
    note_host(core, index, inventory, has_incoming);
}

/* A VM that is moving from it stays until the move's end says where it is. */
void guests_leave_fenced(Core *core, int index)
{
    const HostState *host = &core->vms.hosts[index];
    for (guint i = host->record.fenced ? host->guests->len : 0; i-- > 0;) {
        Guest *guest = host->guests->pdata[i];
        if (!guest->move || guest->move->from != index) {
            note_inactive(core, guest, index, VM_MISSING);
        }
    }
}

void guests_forget_missing(Core *core)
{
    for (guint i = 0; i < core->vms.guests->len; i++) {
        Guest *guest = core->vms.guests->pdata[i];
        VmRecord *record = guest->record;
        if (record->state == VM_MISSING && !guest->move &&
            core->now - record->changed > FORGET_AFTER_S) {
            record->state = VM_FORGOTTEN;
            guest_store(core, guest);
        }
    }
}
