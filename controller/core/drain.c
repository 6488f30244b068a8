/* Moves the VMs off drained hosts, in any mode, and says which stay and why. */
#include "controller/core/core_private.h"

/* The first move under way to or from the host that is held up, for people; or NULL. */
static char *describe_hold(const Core *core, int host)
{
    for (guint i = 0; i < core->vms.unfinished->len; i++) {
        const Migration *move = core->vms.unfinished->pdata[i];
        if (move->cause && (move->from == host || move->to == host)) {
            return g_strdup_printf("migration %d from %s to %s: %s", move->id,
                                   core->fleet->hosts[move->from].name,
                                   core->fleet->hosts[move->to].name, move->cause);
        }
    }
    return NULL;
}

static char *describe_wait(const Core *core, int to, Rule rule)
{
    char *hold = rule ? describe_hold(core, to) : NULL;
    return hold ? hold
                : g_strdup_printf(rule ? "a free slot for a move to %s" : "%s to wake",
                                  core->fleet->hosts[to].name);
}

/* It asks as the balancer does, so that a pair that has failed is not tried for ever. If the VM
 * only has to wait, it says what for, unless `waits_for` is set already. */
static Blocker evict(Core *core, Guest *guest, char **waits_for)
{
    Blocker blocker = guest_blocker(guest);
    if (blocker.rule) {
        return blocker;
    }
    if (core->vms.control.paused) {
        return (Blocker){"paused", "everything is paused"};
    }
    if (guest->retry_at > core->now) {
        core->vms.next_try = MIN(core->vms.next_try, guest->retry_at);
        return (Blocker){"cooldown", "its last move did not arrive, and it rests before the next"};
    }
    const Guard *guard = view_guard(core);
    Rule rule;
    int to = guard_pick_host(guard, guest->index, NO_INDEX, ASKED_BY_BALANCER, &rule);
    if (to == NO_INDEX) {
        return rule > RULE_SAME_HOST
                   ? rule_blocker(rule)
                   : (Blocker){"no_host", "there is no other host that it may use"};
    }
    rule = guard_check(guard, guest->index, to, ASKED_BY_BALANCER);
    if (!rule && power_prepare(core, to)) {
        move_start(core, move_open(core, guest, to, ORIGIN_DRAIN, "Its host is drained."));
    } else if (!*waits_for) {
        *waits_for = describe_wait(core, to, rule);
    }
    return (Blocker){0};
}

static void drain(Core *core, HostState *host)
{
    json_auto_t *staying = json_array();
    g_autofree char *waits_for = describe_hold(core, host->record.host);
    for (guint i = 0; i < host->guests->len; i++) {
        Guest *guest = host->guests->pdata[i];
        Blocker blocker = guest->move ? (Blocker){0} : evict(core, guest, &waits_for);
        if (blocker.rule) {
            json_array_append_new(staying, json_pack("{ss ss ss ss}", "vm", guest->record->vm->name,
                                                     "vm_uuid", guest->record->uuid, "rule",
                                                     blocker.rule, "why", blocker.why));
        }
    }
    if (!json_equal(staying, host->record.staying) ||
        g_strcmp0(waits_for, host->record.waits_for) != 0) {
        replace_text(&host->record.waits_for, waits_for);
        json_decref(host->record.staying);
        host->record.staying = json_incref(staying);
        vms_store_host(core, host->record.host);
    }
}

void drains_advance(Core *core)
{
    for (int host = 0; host < core->fleet->host_count; host++) {
        if (core->vms.hosts[host].record.drained) {
            drain(core, &core->vms.hosts[host]);
        }
    }
}
