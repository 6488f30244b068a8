#include "controller/core/core_private.h"

static void init_hosts(Core *core)
{
    const Fleet *fleet = core->fleet;
    core->vms.hosts = g_new(HostState, fleet->host_count);
    for (int index = 0; index < fleet->host_count; index++) {
        HostState *host = &core->vms.hosts[index];
        bool is_simulated = fleet_pool_of(fleet, index)->driver == DRIVER_SIMULATED;
        *host = (HostState){
            .record = {.host = index, .known = is_simulated},
            .guests = g_ptr_array_new(),
            .commands_sleep = fleet_commands_sleep(fleet, index),
            .is_up = is_simulated,
            .is_known = is_simulated,
            .is_fresh = is_simulated,
            .idle_since = TIME_NEVER,
            .review = {.order = index, .owner = host},
        };
        view_offer_host(core, index);
        power_review(core, index);
    }
}

void vms_init(Core *core, const Balancer *balancer, bool stores_usage)
{
    const Fleet *fleet = core->fleet;
    BalancerMode mode = fleet->use == FLEET_SIMULATED ? MODE_AUTO : fleet->policy.balancer_mode;
    core->vms = (Vms){
        .balancer = balancer,
        .stores_usage = stores_usage,
        .control = {.mode = mode,
                    .configured_mode = mode,
                    .last_round = TIME_NEVER,
                    .awake_s = {g_new0(double, RECORD_HOURS), RECORD_HOURS},
                    .overloaded_s = {g_new0(double, RECORD_HOURS), RECORD_HOURS}},
        .guests = g_ptr_array_new_with_free_func(guest_free),
        .by_uuid = g_hash_table_new(g_str_hash, g_str_equal),
        .changed = g_ptr_array_new(),
        .recalled = g_ptr_array_new(),
        .migrations =
            g_hash_table_new_full(g_int_hash, g_int_equal, NULL, (GDestroyNotify)migration_free),
        .migrations_in_output = g_hash_table_new(NULL, NULL),
        .unfinished = g_ptr_array_new(),
        .purges = g_array_new(FALSE, FALSE, sizeof(Purge)),
        .starts = g_array_new(FALSE, FALSE, sizeof(Time)),
        .record_hour = time_floor(core->now, HOUR_S),
        .next_round = TIME_NEVER,
        .next_try = TIME_NEVER,
    };
    core->output.control = &core->vms.control;
    init_hosts(core);
    if (fleet->use == FLEET_SERVED && fleet_has_driver(fleet, DRIVER_SIMULATED)) {
        vms_issue(core, (Command){COMMAND_RECALL, .vms = core->vms.recalled});
    }
}

void vms_clear(Core *core)
{
    Vms *vms = &core->vms;
    view_clear(&vms->view);
    heap_clear(&vms->reviews);
    for (int host = 0; host < core->fleet->host_count; host++) {
        host_record_clear(&vms->hosts[host].record);
        g_ptr_array_unref(vms->hosts[host].guests);
    }
    g_free(vms->hosts);
    plan_free(vms->plan);
    control_clear(&vms->control);
    g_array_unref(vms->starts);
    g_array_unref(vms->purges);
    g_ptr_array_unref(vms->unfinished);
    g_hash_table_unref(vms->migrations_in_output);
    g_hash_table_unref(vms->migrations);
    g_ptr_array_unref(vms->recalled);
    g_ptr_array_unref(vms->changed);
    g_hash_table_unref(vms->by_uuid);
    g_ptr_array_unref(vms->guests);
}

void vms_issue(Core *core, Command command)
{
    g_array_append_val(core->output.commands, command);
}

void vms_store_host(Core *core, int index)
{
    HostState *host = &core->vms.hosts[index];
    if (!host->in_output) {
        host->in_output = true;
        g_ptr_array_add(core->output.hosts, &host->record);
    }
}

void vms_note_change(Core *core)
{
    core->vms.view.is_stale = true;
    core->vms.offers_are_stale = true;
    core->vms.next_try = core->now;
}

/* People's moves have the first claim on free slots, then drains, then the plan. */
Time vms_decide(Core *core)
{
    Vms *vms = &core->vms;
    Time purge_due = purges_advance(core);
    if (vms->guests->len == 0) {
        return purge_due;
    }
    Time deadline = moves_enforce_deadlines(core);
    Time review = plans_review(core);
    if (vms->next_try <= core->now) {
        vms->next_try = TIME_NEVER;
        moves_start_waiting(core);
        drains_advance(core);
        plans_advance(core);
        deadline = moves_enforce_deadlines(core);
    }
    return MIN(MIN(deadline, review), MIN(vms->next_try, purge_due));
}

static void clear_guests(Vms *vms)
{
    for (guint i = 0; i < vms->changed->len; i++) {
        Guest *guest = vms->changed->pdata[i];
        guest->in_output = false;
        g_clear_pointer(&guest->record->usage, json_decref);
        if (guest->record->state == VM_FORGOTTEN) {
            g_hash_table_remove(vms->by_uuid, guest->record->uuid);
            g_ptr_array_remove(vms->guests, guest);
        }
    }
    g_ptr_array_set_size(vms->changed, 0);
}

void vms_clear_output(Core *core)
{
    Vms *vms = &core->vms;
    CoreOutput *output = &core->output;
    output->control = NULL;
    if (output->vms->len + output->migrations->len + output->plans->len + output->hosts->len == 0) {
        return;
    }
    clear_guests(vms);
    for (guint i = 0; i < output->migrations->len; i++) {
        const Migration *migration = output->migrations->pdata[i];
        g_hash_table_remove(vms->migrations_in_output, migration);
        if (migration_is_over(migration) && !migration->kept_disks) {
            g_hash_table_remove(vms->migrations, &migration->id);
        }
    }
    for (guint i = 0; i < output->plans->len; i++) {
        if (output->plans->pdata[i] != vms->plan) {
            plan_free(output->plans->pdata[i]);
        }
    }
    for (guint i = 0; i < output->hosts->len; i++) {
        vms->hosts[((HostRecord *)output->hosts->pdata[i])->host].in_output = false;
    }
    g_ptr_array_set_size(output->vms, 0);
    g_ptr_array_set_size(output->migrations, 0);
    g_ptr_array_set_size(output->plans, 0);
    g_ptr_array_set_size(output->hosts, 0);
}
