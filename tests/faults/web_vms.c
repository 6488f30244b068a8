/* Web VMs and their moves, which go on without the controller. A VM whose host dies runs again
 * when that host does. */
#include <math.h>

#include "tests/faults/trial.h"

#define LONGEST_MOVE_S (4 * MINUTE_S)

bool web_vm_is_on(const WebVm *vm, int host)
{
    return !vm->is_stopped && (vm->host == host || vm->to == host);
}

int web_vm_index(const Trial *trial, const char *uuid)
{
    int index = 0;
    while (!g_str_equal(trial->vms[index].uuid.text, uuid)) {
        index++;
    }
    return index;
}

void web_vms_order(Trial *trial, const Migration *migration, bool aborts)
{
    WebVm *vm = &trial->vms[web_vm_index(trial, migration->vm_uuid)];
    REQUIRE(trial, vm->to == NO_INDEX || vm->last_migration == migration->id,
            "twice: %s is sent to %s while it is on its way to %s", vm->vm->name,
            host_name(trial, migration->to), host_name(trial, vm->to));
    vm->order = (MoveOrder){
        .id = migration->id,
        .from = migration->from,
        .to = migration->to,
        .fenced = migration->fenced,
        .aborts = aborts || (vm->order.id == migration->id && vm->order.aborts),
        .deadline = migration->deadline,
    };
}

void web_vms_list(Trial *trial, int host, Inventory *inventory)
{
    for (const WebVm *vm = trial->vms; vm < trial->vms + trial->vm_count; vm++) {
        if (vm->host == host || vm->to == host) {
            DomainReport domain = {vm->uuid, vm_ref(vm->vm),
                                   vm->is_stopped ? VM_STOPPED : VM_RUNNING,
                                   .is_incoming = vm->to == host, .used_ghz = vm->used_ghz};
            g_array_append_val(inventory->domains, domain);
        }
    }
}

static void end_move(Trial *trial, WebVm *vm, bool arrives)
{
    TRACE(trial, "%s %s %s", vm->vm->name, arrives ? "arrives on" : "does not reach",
          host_name(trial, vm->to));
    trial->tallies[TALLY_VM_MOVES] += arrives;
    trial->machines[vm->host].owes_list = trial->machines[vm->to].owes_list = true;
    vm->host = arrives ? vm->to : vm->host;
    vm->to = NO_INDEX;
    vm->moved_at = trial->now;
}

static void report(Trial *trial, const WebVm *vm, EventKind kind)
{
    mail_send(trial,
              (Event){kind, .time = trial_clock(trial), .migration = vm->order.id,
                      .figures = MIGRATION_FIGURES_UNKNOWN, .arrived = vm->host == vm->order.to});
}

static void pursue(Trial *trial, WebVm *vm)
{
    const MoveOrder *order = &vm->order;
    Hosts needed = 1U << order->from | 1U << order->to;
    needed &= order->fenced == NO_INDEX ? ~0U : ~(1U << order->fenced);
    if (needed & ~machines_answering(trial)) {
        return;
    }
    bool aborts = order->aborts || trial_clock(trial) >= order->deadline;
    if (vm->to != NO_INDEX && aborts) {
        end_move(trial, vm, false);
    }
    if (!aborts && vm->last_migration != order->id && vm->host == order->from && !vm->is_stopped) {
        check_move(trial, vm, order->to);
        vm->last_migration = order->id;
        vm->to = order->to;
        vm->arrives_at = trial->now + draw(trial, 1, LONGEST_MOVE_S);
        report(trial, vm, EVENT_MIGRATION_PROGRESS);
    }
    if (vm->to == NO_INDEX) {
        report(trial, vm, EVENT_MIGRATION_ENDED);
        vm->order = (MoveOrder){0};
    }
}

Time web_vms_advance(Trial *trial)
{
    Time next = TIME_NEVER;
    for (WebVm *vm = trial->vms; vm < trial->vms + trial->vm_count; vm++) {
        if (vm->to != NO_INDEX &&
            (trial->machines[vm->host].is_dead || trial->machines[vm->to].is_dead)) {
            end_move(trial, vm, false);
        } else if (vm->to != NO_INDEX && vm->arrives_at <= trial->now) {
            end_move(trial, vm, !goes_wrong(trial, trial->odds.failure));
        }
        if (vm->order.id) {
            pursue(trial, vm);
        }
        next = MIN(next, vm->to == NO_INDEX ? TIME_NEVER : vm->arrives_at);
    }
    return next;
}
