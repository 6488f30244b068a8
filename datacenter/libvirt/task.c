#include "datacenter/libvirt/task_private.h"

#include "datacenter/libvirt/guest_setup.h"

#define LONGEST_DELAY (5 * G_TIME_SPAN_SECOND)
#define BARRIER_DELAY (250 * G_TIME_SPAN_MILLISECOND)
#define STAGING_RETRY_DELAY G_TIME_SPAN_SECOND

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

char *task_message(const Task *task, const char *cause)
{
    return g_strdup_printf("task %d on %s: %s", task->identity.rank,
                           hypervisor_name(task->hypervisor), cause);
}

void task_warn_once(Task *task, const char *cause)
{
    if (!task->warned) {
        task->warned = true;
        g_warning("host %s: %s: %s; trying on", hypervisor_name(task->hypervisor),
                  task->identity.name, cause);
    }
}

GTimeSpan task_give_up(Task *task, Outcome outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = task_message(task, cause);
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
    bool marked = task->phase >= PHASE_MARKED;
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

Storage task_storage(const Task *task, Hypervisor *host, virConnect *connection)
{
    return (Storage){host, connection, task->order->installation, &task->gang->interrupted};
}

static bool create_vm(Task *task, virConnect *connection, GError **error)
{
    const BootFiles *local = &task->order->image->files;
    const char *disk = local->paths[BOOT_DISK];
    Storage storage = task_storage(task, task->hypervisor, connection);
    g_auto(BootFiles) files = {0};
    guint64 capacity_bytes = 0;
    if ((disk && !qcow2_read_capacity(disk, &capacity_bytes, error)) ||
        !storage_provide(&storage, local, &files, error)) {
        return false;
    }
    if (!reporter_may_act(task->gang->reporter)) {
        return fail(error, ERROR_UNAVAILABLE, "another controller may lead");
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
    DomainSpec spec = {&task->identity,
                       hypervisor_uses_kvm(task->hypervisor),
                       task->order->cores,
                       task->order->memory_mib,
                       &files,
                       task->order->bridge,
                       task->order->network,
                       task->order->may_move};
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
    if (state.marked) {
        gang_note_ready(task->gang);
        task_enter(task, PHASE_MARKED);
        return state.active ? 0 : task_give_up_on_dead_vm(task);
    }
    return state.active ? task_enter(task, PHASE_BOOT) : create(task, connection);
}

static bool set_up_guest(Task *task, bool *done, GError **error)
{
    if (!task->preparer) {
        bool begun =
            guest_setup_begin(&task->command, task->domain, task->order, &task->preparer, error);
        *done = !task->preparer;
        return begun;
    }
    return guest_await(task->domain, task->preparer, done, error);
}

static GTimeSpan boot(Task *task)
{
    /* Asking an agent that is not there yet would fill the host's log with errors. */
    DomainState state;
    if (!domain_read_state(task->domain, &state, NULL) || !state.agent_connected) {
        return task_keep_waiting(task);
    }
    g_autoptr(GError) error = NULL;
    bool done;
    if (!set_up_guest(task, &done, &error)) {
        task->preparer = 0;
        return error->domain == SUNWARD_ERROR ? task_retry_or_give_up(task, error)
                                              : task_keep_waiting(task);
    }
    return done ? task_enter(task, PHASE_PROLOG) : task_keep_waiting(task);
}

/* The step of the prolog and of the epilog. */
static GTimeSpan move_files(Task *task)
{
    bool is_prolog = task->phase == PHASE_PROLOG;
    if (!task->domain) {
        return task_give_up_on_dead_vm(task);
    }
    if (!task->staging) {
        task->staging =
            staging_new(&task->command, &task->order->spec,
                        is_prolog ? DIRECTION_INPUT : DIRECTION_OUTPUT, task->gang->reporter);
    }
    g_autoptr(GError) error = NULL;
    StagingProgress progress = staging_step(task->staging, task->domain, &error);
    if (progress == STAGING_GOES_ON) {
        return 0;
    }
    if (progress == STAGING_STUMBLED) {
        bool died = domain_read_repose(task->domain) == REPOSE_DEAD;
        return died ? task_give_up_on_dead_vm(task) : STAGING_RETRY_DELAY;
    }
    g_clear_pointer(&task->staging, staging_free);
    if (progress == STAGING_FAILED) {
        return task_give_up(task, OUTCOME_STAGING_FAILED, "%s", error->message);
    }
    if (is_prolog) {
        gang_note_ready(task->gang);
    } else {
        gang_note_outputs_returned(task->gang);
    }
    return task_enter(task, is_prolog ? PHASE_STAGED : PHASE_ENDED);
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

virConnect *task_connect(Task *task)
{
    g_autoptr(virConnect) connection = hypervisor_connection(task->hypervisor);
    if (connection && !(task->domain && virDomainGetConnect(task->domain) == connection)) {
        g_clear_pointer(&task->domain, virDomainFree);
        if (!domain_find(connection, &task->identity, &task->domain, NULL)) {
            return NULL;
        }
    }
    return g_steal_pointer(&connection);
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

static GTimeSpan step_phase(Task *task, virConnect *connection)
{
    switch (task->phase) {
    case PHASE_INSPECT:
        task->may_exist = task->may_exist || task->domain;
        return inspect(task, connection);
    case PHASE_BOOT:
        return boot(task);
    case PHASE_STAGED:
        return mark(task);
    case PHASE_MARKED:
        return task_follow(task);
    default:
        return move_files(task);
    }
}

static GTimeSpan sooner(GTimeSpan one, GTimeSpan other)
{
    return one == WORK_SLEEP || other == WORK_SLEEP ? MAX(one, other) : MIN(one, other);
}

static GTimeSpan carry_on(Task *task)
{
    if (task->phase == PHASE_ENDED && task->identity.rank == 0 && gang_is_in_epilog(task->gang)) {
        task_enter(task, PHASE_EPILOG);
    }
    if (task->phase == PHASE_ENDED ||
        (task->phase != PHASE_MARKED && gang_is_interrupted(task->gang))) {
        return WORK_SLEEP;
    }
    g_autoptr(virConnect) connection = task_connect(task);
    if (!connection) {
        return wait_for_host(task);
    }
    GTimeSpan tuning_delay = task_tune(task) ? WORK_SLEEP : RETRY_DELAY;
    return sooner(tuning_delay, step_phase(task, connection));
}

GTimeSpan task_step(Task *task)
{
    if (g_atomic_int_get(&task->order->stopping)) {
        return task_remove(task);
    }
    GTimeSpan change_delay = task_change(task);
    return task_is_at_hand(task) ? sooner(change_delay, carry_on(task)) : change_delay;
}

Task *task_new(const TaskOrder *order, Change *change, int rank, Hypervisor *origin,
               Hypervisor *target)
{
    Gang *gang = change->gang;
    Task *task = g_new(Task, 1);
    *task = (Task){
        .order = order,
        .gang = gang,
        .change = change,
        .hypervisor = origin,
        .elsewhere = target != origin ? target : NULL,
        .knows_direction = target == origin,
        .identity = domain_identity(order->installation, gang->job_id, gang->attempt, rank),
        .may_exist = gang->inherited,
        .quota_cores = gang->inherited ? 0 : order->cores,
        .has_stale_clock = order->was_saved,
        .unchanged_at = order->launched,
        .exit_time = TIME_NEVER,
    };
    OutputChunk origin_of_output = {.job_id = gang->job_id, .attempt = gang->attempt, .rank = rank};
    guest_command_init(&task->command, task->identity.uuid, &origin_of_output);
    task_enter(task, order->started ? PHASE_MARKED : PHASE_INSPECT);
    return task;
}

void task_free(Task *task)
{
    errand_release(task->errand);
    g_clear_pointer(&task->relocation, relocation_free);
    g_clear_pointer(&task->staging, staging_free);
    g_clear_pointer(&task->domain, virDomainFree);
    guest_command_clear(&task->command);
    g_free(task);
}

Hypervisor *task_host(const Task *task)
{
    return task->hypervisor;
}
