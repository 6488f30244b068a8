#include "datacenter/libvirt/task_private.h"

#include "datacenter/libvirt/storage.h"

#define LONGEST_DELAY (5 * G_TIME_SPAN_SECOND)
#define BARRIER_DELAY (250 * G_TIME_SPAN_MILLISECOND)
#define RETRY_DELAY (500 * G_TIME_SPAN_MILLISECOND)
#define FAILURE_LIMIT 3

GTimeSpan task_backoff(const Task *task)
{
    GTimeSpan delay = elapsed(task->active_at_us) / BACKOFF_DIVISOR;
    return CLAMP(delay, SHORTEST_DELAY, LONGEST_DELAY);
}

GTimeSpan task_enter(Task *task, Phase phase)
{
    task->phase = phase;
    task->failures = 0;
    task->waiting_since_us = task->active_at_us = g_get_monotonic_time();
    return 0;
}

GTimeSpan task_give_up(Task *task, Outcome outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = g_strdup_printf("task %d on %s: %s", task->command.origin.rank,
                                               hypervisor_name(task->hypervisor), cause);
    gang_note_end(task->gang,
                  &(TaskEnd){.outcome = outcome, .time = wall_time(), .message = message});
    return task_enter(task, PHASE_ENDED);
}

GTimeSpan task_retry_or_give_up(Task *task, const GError *error)
{
    if (++task->failures < FAILURE_LIMIT) {
        return RETRY_DELAY;
    }
    return task_give_up(task, OUTCOME_BOOT_FAILED, "%s", error->message);
}

GTimeSpan task_give_up_on_dead_vm(Task *task)
{
    bool marked = task->phase == PHASE_MARKED;
    return task_give_up(task, marked ? OUTCOME_LOST : OUTCOME_BOOT_FAILED, "the VM %s %s",
                        domain_end_text(task->domain),
                        marked ? "under the command" : "while booting");
}

GTimeSpan task_keep_waiting(Task *task)
{
    DomainState state;
    if (!domain_read_state(task->domain, &state, NULL)) {
        return MAX(task_backoff(task), RETRY_DELAY);
    }
    if (!state.active) {
        return task_give_up_on_dead_vm(task);
    }
    const BootImage *image = task->order->image;
    if (task->noted_start || task->order->started || !image ||
        elapsed(task->waiting_since_us) < image->boot_timeout_s * G_TIME_SPAN_SECOND) {
        return task_backoff(task);
    }
    if (task->phase == PHASE_MARKED) {
        return task_give_up(task, OUTCOME_LOST,
                            "the guest did not confirm the command's start in %d s",
                            image->boot_timeout_s);
    }
    return task_give_up(task, OUTCOME_BOOT_FAILED,
                        "the guest agent did not answer within the image's boot_timeout_s of %d s",
                        image->boot_timeout_s);
}

static Storage task_storage(const Task *task, virConnect *connection)
{
    return (Storage){task->hypervisor, connection, task->order->installation,
                     &task->gang->interrupted};
}

static bool create_vm(Task *task, virConnect *connection, GError **error)
{
    const BootFiles *local = &task->order->image->files;
    const char *disk = local->paths[BOOT_DISK];
    Storage storage = task_storage(task, connection);
    g_auto(BootFiles) files = {0};
    guint64 capacity_bytes = 0;
    if ((disk && !qcow2_read_capacity(disk, &capacity_bytes, error)) ||
        !storage_provide(&storage, local, &files, error)) {
        return false;
    }
    if (!gang_allows_creation(task->gang)) {
        return fail(error, ERROR_UNAVAILABLE, "the attempt has ended");
    }
    task->may_exist = true;
    if (disk) {
        g_autofree char *base = files.paths[BOOT_DISK];
        files.paths[BOOT_DISK] =
            storage_create_overlay(&storage, task->identity.name, base, capacity_bytes, error);
        if (!files.paths[BOOT_DISK]) {
            return false;
        }
    }
    DomainSpec spec = {&task->identity, hypervisor_uses_kvm(task->hypervisor), task->order->cores,
                       task->order->memory_mib, &files};
    task->domain = domain_create(connection, &spec, error);
    return task->domain != NULL;
}

static GTimeSpan create(Task *task, virConnect *connection)
{
    if (!task->order->image) {
        return task_give_up(task, OUTCOME_BOOT_FAILED, "the job's image is no longer configured");
    }
    bool has_remains = task->domain != NULL;
    g_clear_pointer(&task->domain, virDomainFree);
    g_autoptr(GError) error = NULL;
    if ((!has_remains || domain_remove(connection, &task->identity, &error)) &&
        create_vm(task, connection, &error)) {
        return task_enter(task, PHASE_BOOT);
    }
    if (g_error_matches(error, SUNWARD_ERROR, ERROR_UNAVAILABLE) ||
        gang_is_interrupted(task->gang) || virConnectIsAlive(connection) != 1) {
        return task_backoff(task);
    }
    return task_retry_or_give_up(task, error);
}

static GTimeSpan inspect(Task *task, virConnect *connection)
{
    DomainState state;
    if (!domain_read_state(task->domain, &state, NULL)) {
        return MAX(task_backoff(task), RETRY_DELAY);
    }
    if (state.marked || task->order->started) {
        gang_note_ready(task->gang);
        task_enter(task, PHASE_MARKED);
        return state.active ? 0 : task_give_up_on_dead_vm(task);
    }
    return state.active ? task_enter(task, PHASE_BOOT) : create(task, connection);
}

static GTimeSpan boot(Task *task)
{
    /* Asking an agent that is not there yet would fill the host's log with errors. */
    DomainState state;
    if (!domain_read_state(task->domain, &state, NULL) || !state.agent_connected) {
        return task_keep_waiting(task);
    }
    g_autoptr(GError) error = NULL;
    if (!guest_command_stage(&task->command, task->domain, task->order->argv, &error)) {
        return error->domain == SUNWARD_ERROR ? task_retry_or_give_up(task, error)
                                              : task_keep_waiting(task);
    }
    gang_note_ready(task->gang);
    return task_enter(task, PHASE_STAGED);
}

static GTimeSpan mark(Task *task)
{
    if (!gang_is_ready(task->gang)) {
        task->waiting_since_us = g_get_monotonic_time();
        return BARRIER_DELAY;
    }
    if (!task->domain || !domain_mark(task->domain, NULL)) {
        return task_keep_waiting(task);
    }
    return task_enter(task, PHASE_MARKED);
}

static GTimeSpan remove_all(Task *task, virConnect *connection)
{
    if (task->phase != PHASE_REMOVE) {
        bool unread =
            task->phase == PHASE_MARKED || (task->phase == PHASE_INSPECT && task->gang->inherited);
        if (unread && task->domain) {
            task_drain(task);
        }
        task_enter(task, PHASE_REMOVE);
    }
    Storage storage = task_storage(task, connection);
    g_autoptr(GError) error = NULL;
    if (domain_remove(connection, &task->identity, &error) &&
        storage_remove_overlay(&storage, task->identity.name, &error)) {
        return WORK_FINISHED;
    }
    if (++task->failures >= FAILURE_LIMIT && !task->warned) {
        task->warned = true;
        g_warning("host %s: %s: %s; trying on", hypervisor_name(task->hypervisor),
                  task->identity.name, error->message);
    }
    return MAX(task_backoff(task), RETRY_DELAY);
}

static bool find_domain(Task *task, virConnect *connection)
{
    if (task->domain && virDomainGetConnect(task->domain) == connection) {
        return true;
    }
    g_clear_pointer(&task->domain, virDomainFree);
    return domain_find(connection, &task->identity, &task->domain, NULL);
}

static GTimeSpan wait_for_host(Task *task)
{
    /* Any sooner, the job would be placed on the same host again. */
    if (hypervisor_is_reported_down(task->hypervisor)) {
        gang_note_unreachable(task->gang, hypervisor_name(task->hypervisor));
    }
    task->failures = 0;
    task->waiting_since_us = g_get_monotonic_time();
    return MAX(task_backoff(task), RETRY_DELAY);
}

GTimeSpan task_step(Task *task)
{
    bool stopping = g_atomic_int_get(&task->order->stopping);
    if (stopping && !task->may_exist) {
        return WORK_FINISHED;
    }
    if (!stopping && (task->phase == PHASE_ENDED ||
                      (task->phase != PHASE_MARKED && gang_is_interrupted(task->gang)))) {
        return WORK_SLEEP;
    }
    g_autoptr(virConnect) connection = hypervisor_connection(task->hypervisor);
    if (!connection || !find_domain(task, connection)) {
        return wait_for_host(task);
    }
    if (stopping) {
        return remove_all(task, connection);
    }
    switch (task->phase) {
    case PHASE_INSPECT:
        task->may_exist = task->may_exist || task->domain;
        return inspect(task, connection);
    case PHASE_BOOT:
        return boot(task);
    case PHASE_STAGED:
        return mark(task);
    default:
        return task_follow(task);
    }
}

Task *task_new(const TaskOrder *order, Gang *gang, int rank, Hypervisor *hypervisor)
{
    Task *task = g_new(Task, 1);
    *task = (Task){
        .order = order,
        .gang = gang,
        .hypervisor = hypervisor,
        .identity = domain_identity(order->installation, gang->job_id, gang->attempt, rank),
        .may_exist = gang->inherited,
        .unchanged_at = order->launched,
        .exit_time = TIME_NEVER,
    };
    OutputChunk origin = {.job_id = gang->job_id, .attempt = gang->attempt, .rank = rank};
    guest_command_init(&task->command, task->identity.uuid, &origin);
    task_enter(task, PHASE_INSPECT);
    return task;
}

void task_free(Task *task)
{
    g_clear_pointer(&task->domain, virDomainFree);
    guest_command_clear(&task->command);
    g_free(task);
}
