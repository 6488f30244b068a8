/* The end of a task: its last output, then its VM, its saved state and its overlay. */
#include "datacenter/libvirt/task_private.h"

static void read_last_output(Task *task)
{
    bool unread =
        task->phase == PHASE_MARKED || (task->phase == PHASE_INSPECT && task->gang->inherited);
    g_autoptr(virConnect) connection = unread && task_is_at_hand(task) ? task_connect(task) : NULL;
    if (connection && task->domain) {
        task_drain(task);
    }
}

static bool is_forgone(const Task *task, const Hypervisor *host)
{
    /* GLib's macro takes nothing const. */
    return g_slist_find(g_atomic_pointer_get((GSList **)&task->order->forgone), host) != NULL;
}

/* Whether there is nothing more to wait for there. */
static bool clear_host(Task *task, Hypervisor *host)
{
    g_autoptr(virConnect) connection = hypervisor_connection(host);
    if (!connection) {
        return is_forgone(task, host) && hypervisor_is_reported_down(host);
    }
    Storage storage = task_storage(task, host, connection);
    g_autoptr(GError) error = NULL;
    if (domain_remove(connection, &task->identity, &error) &&
        storage_remove_overlay(&storage, task->identity.name, &error)) {
        return true;
    }
    if (++task->failures >= FAILURE_LIMIT) {
        task_warn_once(task, error->message);
    }
    return false;
}

static bool awaits_host(Task *task)
{
    g_autoptr(virConnect) connection = hypervisor_connection(task->hypervisor);
    return !connection && !task->elsewhere && !is_forgone(task, task->hypervisor);
}

GTimeSpan task_remove(Task *task)
{
    if (!task->may_exist) {
        return WORK_FINISHED;
    }
    if (task->phase != PHASE_REMOVE && !awaits_host(task)) {
        read_last_output(task);
        task_enter(task, PHASE_REMOVE);
    }
    if (task->phase == PHASE_REMOVE) {
        /* Asked first, so that the hosts are cleared once more after the last call has returned. */
        bool is_gone = task_forsake_change(task);
        is_gone &= clear_host(task, task->hypervisor);
        is_gone &= !task->elsewhere || clear_host(task, task->elsewhere);
        if (is_gone) {
            return WORK_FINISHED;
        }
    }
    return MAX(task_backoff(task), RETRY_DELAY);
}
