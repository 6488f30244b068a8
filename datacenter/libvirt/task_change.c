/* A task's part in a save, a resume or a move, and its CPU quota. */
#include "datacenter/libvirt/task_private.h"

#define CHANGE_DELAY (100 * G_TIME_SPAN_MILLISECOND)
#define UNDO_RETRY_DELAY (15 * G_TIME_SPAN_SECOND)

static void finish_part(Task *task, const ChangePart *part)
{
    task->done_part = *part;
    task->failures = 0;
    task->active_at_us = g_get_monotonic_time();
    change_note_done(task->change, part);
}

/* Nothing is left to fall back on if undoing fails, so that is tried until it works. */
static void fail_part(Task *task, const ChangePart *part, const char *cause)
{
    g_autofree char *message = task_message(task, cause);
    if (part->undoes) {
        task->retry_at_us = g_get_monotonic_time() + UNDO_RETRY_DELAY;
        task_warn_once(task, cause);
    } else {
        change_note_failed(task->change, part, message);
    }
}

static bool may_retry(const Task *task)
{
    return g_get_monotonic_time() >= task->retry_at_us;
}

static void begin_errand(Task *task, const ChangePart *part, bool saves)
{
    if (saves) {
        task_drain(task);
    }
    task->errand_part = *part;
    task->errand = errand_begin(hypervisor_uri(task->hypervisor), task->identity.uuid,
                                (ErrandCall){.call = saves ? domain_save : domain_restore});
}

/* Whatever a call says, the domain's state decides: an earlier process may have made it too. */
static void end_errand(Task *task, const ChangePart *part, bool is_reached)
{
    const GError *error = errand_error(task->errand);
    if (error && !is_reached && change_part_equal(part, &task->errand_part)) {
        fail_part(task, part, error->message);
    }
    g_clear_pointer(&task->errand, errand_release);
}

static GTimeSpan save_or_restore(Task *task, const ChangePart *part)
{
    g_autoptr(virConnect) connection = task_connect(task);
    bool awaits_errand = task->errand && !errand_is_done(task->errand);
    Repose repose =
        connection && !awaits_errand ? domain_read_repose(task->domain) : REPOSE_UNKNOWN;
    if (repose == REPOSE_UNKNOWN) {
        return connection ? CHANGE_DELAY : RETRY_DELAY;
    }
    /* For a moment at the end of a save, a domain is stopped and has no saved state. */
    if (repose == REPOSE_DEAD) {
        return ++task->failures < FAILURE_LIMIT ? RETRY_DELAY : task_give_up_on_dead_vm(task);
    }
    bool saves = (part->kind == CHANGE_SAVE) != part->undoes;
    task->is_saved = repose == REPOSE_SAVED;
    if (task->errand) {
        end_errand(task, part, task->is_saved == saves);
        return 0;
    }
    if (task->is_saved == saves) {
        task->has_stale_clock = true;
        task->quota_cores = 0;
        finish_part(task, part);
        return 0;
    }
    if (!may_retry(task)) {
        return RETRY_DELAY;
    }
    begin_errand(task, part, saves);
    return CHANGE_DELAY;
}

static RelocationOrder relocation_order(const Task *task, const ChangePart *part, Hypervisor *from,
                                        Hypervisor *to)
{
    return (RelocationOrder){task->order, &task->identity,         part->number, from,
                             to,          &task->gang->interrupted};
}

static void cross_over(Task *task)
{
    Hypervisor *left = task->hypervisor;
    task->hypervisor = task->elsewhere;
    task->elsewhere = left;
    task->quota_cores = 0;
}

/* An earlier process may have been bringing the VM back, and that then goes on. */
static bool find_direction(Task *task, const ChangePart *part)
{
    RelocationOrder back = relocation_order(task, part, task->elsewhere, task->hypervisor);
    bool begun = false;
    if (!task->knows_direction) {
        task->knows_direction = relocation_was_begun(&back, &begun);
    }
    if (begun) {
        cross_over(task);
    }
    if (begun && !part->undoes) {
        fail_part(task, part, "the move was being undone when the controller stopped");
    }
    return task->knows_direction && !begun;
}

static void begin_relocation(Task *task, const ChangePart *part)
{
    if (task->elsewhere ? !find_direction(task, part) : !may_retry(task)) {
        return;
    }
    Hypervisor *to = task->elsewhere ? task->elsewhere : part->host;
    RelocationOrder order = relocation_order(task, part, task->hypervisor, to);
    task->relocation = relocation_new(&order);
    if (task->relocation) {
        task->elsewhere = to;
    }
}

static void end_relocation(Task *task, const ChangePart *part)
{
    const char *failure = relocation_failure(task->relocation);
    if (!failure) {
        cross_over(task);
    } else if (task->hypervisor != part->host) {
        g_autofree char *cause =
            g_strdup_printf("cannot move to %s: %s", hypervisor_name(part->host), failure);
        fail_part(task, part, cause);
    }
    task->elsewhere = NULL;
    g_clear_pointer(&task->relocation, relocation_free);
}

static GTimeSpan move(Task *task, const ChangePart *part)
{
    if (!task->elsewhere && task->hypervisor == part->host) {
        finish_part(task, part);
        return 0;
    }
    if (!task->relocation) {
        begin_relocation(task, part);
    }
    if (!task->relocation) {
        return RETRY_DELAY;
    }
    if (!relocation_step(task->relocation, task->hypervisor == part->host)) {
        return CHANGE_DELAY;
    }
    end_relocation(task, part);
    return 0;
}

GTimeSpan task_change(Task *task)
{
    ChangePart part = change_part(task->change, task->command.origin.rank);
    if (part.kind == CHANGE_NONE || change_part_equal(&part, &task->done_part) ||
        gang_is_interrupted(task->gang)) {
        return WORK_SLEEP;
    }
    if (part.kind != CHANGE_RESUME && !part.undoes && gang_is_in_epilog(task->gang)) {
        change_note_failed(task->change, &part, "its command has ended");
        return 0;
    }
    if (part.kind == CHANGE_MOVE) {
        return move(task, &part);
    }
    GTimeSpan delay = save_or_restore(task, &part);
    task->is_in_doubt = !change_part_equal(&part, &task->done_part) && may_retry(task);
    return delay;
}

bool task_is_at_hand(const Task *task)
{
    return !task->is_saved && !task->is_in_doubt && !task->elsewhere;
}

bool task_forsake_change(Task *task)
{
    if (task->errand) {
        errand_recall(task->errand);
    }
    return (!task->errand || errand_is_done(task->errand)) &&
           (!task->relocation || relocation_forsake(task->relocation));
}

static bool is_unsupported(const GError *error)
{
    return error->code == VIR_ERR_OPERATION_UNSUPPORTED || error->code == VIR_ERR_NO_SUPPORT ||
           error->code == VIR_ERR_CONFIG_UNSUPPORTED || error->code == VIR_ERR_OPERATION_INVALID;
}

static bool apply_quota(Task *task)
{
    int cores = g_atomic_int_get(&task->order->allowed_cores);
    bool limits = cores < task->order->cores;
    g_autoptr(GError) error = NULL;
    if (cores != task->quota_cores && task->order->may_shrink &&
        !domain_set_quota(task->domain, limits ? cores : 0, &error) && !is_unsupported(error)) {
        return false;
    }
    if (error && limits) {
        g_warning("host %s: %s keeps all its cores: %s", hypervisor_name(task->hypervisor),
                  task->identity.name, error->message);
    }
    task->quota_cores = cores;
    return true;
}

/* An agent that refuses will not do better later. */
static bool set_clock(Task *task)
{
    g_autoptr(GError) error = NULL;
    task->has_stale_clock = task->has_stale_clock && !guest_set_clock(task->domain, &error) &&
                            error->domain == LIBVIRT_ERROR;
    return !task->has_stale_clock;
}

bool task_tune(Task *task)
{
    if (!task->domain || task->phase == PHASE_INSPECT) {
        return true;
    }
    bool has_quota = apply_quota(task);
    return set_clock(task) && has_quota;
}
