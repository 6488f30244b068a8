/* Deletes the disks that a move left behind, but only once the VM has been seen without them. */
#include "controller/core/core_private.h"

/* A purge waits for this many inventories and a minute. */
#define PATIENCE_INVENTORIES 2

static const Guest *guest_of(const Core *core, const Purge *purge)
{
    return g_hash_table_lookup(core->vms.by_uuid, purge->migration->vm_uuid);
}

static bool is_missing(const Guest *guest)
{
    return !guest || guest->record->state >= VM_MISSING;
}

/* Why the disks may still be needed, or NULL. */
static const char *find_danger(const Core *core, const Purge *purge)
{
    const Guest *guest = guest_of(core, purge);
    if (guest && guest->move) {
        return "the VM is moving";
    }
    if (is_missing(guest)) {
        return purge->is_forced ? NULL
                                : "no host lists the VM, so they may be its last copy; if it was "
                                  "deleted on purpose, force the purge";
    }
    return guest->record->also_on != NO_INDEX ? guest_blocker(guest).why : NULL;
}

/* Which of the two hosts does not answer, or NULL. */
static const char *find_silence(const Core *core, const Purge *purge)
{
    const Guest *guest = guest_of(core, purge);
    if (!power_is_usable(&core->vms.hosts[purge->migration->from])) {
        return "the host that keeps them is down";
    }
    return is_missing(guest) || core->vms.hosts[guest->record->host].is_up
               ? NULL
               : "the VM's host is not up, so they may be its last copy";
}

static bool is_confirmed(const Core *core, const Purge *purge)
{
    const Guest *guest = guest_of(core, purge);
    if (is_missing(guest)) {
        return purge->is_forced;
    }
    const VmRecord *record = guest->record;
    const HostState *host = &core->vms.hosts[record->host];
    return host->record.known && host->listed_at >= purge->asked &&
           (record->moved == TIME_NEVER || host->listed_at > record->moved);
}

static void add(Core *core, Purge purge)
{
    g_array_append_val(core->vms.purges, purge);
    power_claim(core, purge.migration->from, 1);
}

bool purge_want(Core *core, Migration *migration, bool is_forced, GError **error)
{
    Purge purge = {migration, core->now, .is_forced = is_forced};
    const char *why = find_danger(core, &purge);
    why = why ? why : find_silence(core, &purge);
    if (why) {
        return fail(error, ERROR_CONFLICT, "the disks of %s on %s are kept: %s", migration->vm,
                    core->fleet->hosts[migration->from].name, why);
    }
    if (!migration->purge_wanted) {
        migration->purge_wanted = true;
        move_store(core, migration);
        add(core, purge);
    }
    return true;
}

void purge_adopt(Core *core, Migration *migration)
{
    add(core, (Purge){migration, .asked = core->now});
}

/* `cause` is NULL if the disks are gone. */
static void end(Core *core, guint index, const char *cause)
{
    Migration *migration = g_array_index(core->vms.purges, Purge, index).migration;
    g_array_remove_index(core->vms.purges, index);
    migration->purge_wanted = false;
    replace_text(&migration->cause, cause);
    if (!cause) {
        g_clear_pointer(&migration->kept_disks, g_strfreev);
    }
    power_claim(core, migration->from, -1);
    move_store(core, migration);
}

void purges_handle(Core *core, const Event *event)
{
    const char *message = event->message ? event->message : "no reason was given";
    for (guint i = core->vms.purges->len; i-- > 0;) {
        const Purge *purge = &g_array_index(core->vms.purges, Purge, i);
        if (purge->is_sent && purge->migration->id == event->migration) {
            end(core, i, event->failed ? message : NULL);
        }
    }
}

/* Hosts are down for a moment after a restart, so silence ends a purge only when it lasts. */
static Time advance(Core *core, guint index)
{
    Purge *purge = &g_array_index(core->vms.purges, Purge, index);
    PowerState power = core->vms.hosts[purge->migration->from].record.power;
    const char *danger =
        power == POWER_WAKE_FAILED ? "its host did not wake" : find_danger(core, purge);
    const char *silence = find_silence(core, purge);
    Time due = purge->asked + MINUTE_S +
               (Time)PATIENCE_INVENTORIES * core->fleet->policy.inventory_interval_s;
    if (danger) {
        end(core, index, danger);
    } else if (power != POWER_ON) {
        purge->asked = core->now;
    } else if (!silence && is_confirmed(core, purge)) {
        purge->is_sent = true;
        vms_issue(core, (Command){COMMAND_PURGE, .migration = purge->migration});
    } else if (due <= core->now) {
        end(core, index, silence ? silence : "the VM's host has not listed it in time");
    } else {
        return due;
    }
    return TIME_NEVER;
}

Time purges_advance(Core *core)
{
    Time next = TIME_NEVER;
    for (guint i = core->vms.purges->len; i-- > 0;) {
        if (!g_array_index(core->vms.purges, Purge, i).is_sent) {
            Time due = advance(core, i);
            next = MIN(next, due);
        }
    }
    return next;
}
