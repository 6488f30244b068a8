#include "datacenter/libvirt/task.h"

#include <math.h>

#include "datacenter/libvirt/domain.h"
#include "datacenter/libvirt/guest_command.h"
#include "datacenter/libvirt/storage.h"

/* A task is polled after a fraction of the time for which nothing has happened to it. */
#define BACKOFF_DIVISOR 16
#define SHORTEST_DELAY (25 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_DELAY (5 * G_TIME_SPAN_SECOND)
#define OUTPUT_DELAY (250 * G_TIME_SPAN_MILLISECOND)
#define BARRIER_DELAY (250 * G_TIME_SPAN_MILLISECOND)
#define RETRY_DELAY (500 * G_TIME_SPAN_MILLISECOND)
#define FAILURE_LIMIT 3
/* How long output is awaited from children that outlive the command, or before a removal. */
#define DRAIN_TIME (2 * G_TIME_SPAN_SECOND)
#define LAUNCHER_CHECK_INTERVAL (10 * G_TIME_SPAN_SECOND)

typedef enum {
    PHASE_INSPECT, /* what the host has of it is not known */
    PHASE_BOOT,    /* the VM runs */
    PHASE_STAGED,  /* the command is in the guest, and waits for the other tasks */
    PHASE_MARKED,  /* the command may have begun */
    PHASE_ENDED,
    PHASE_REMOVE,
} Phase;

struct Task {
    const TaskOrder *order;
    Gang *gang;
    Hypervisor *hypervisor;
    DomainIdentity identity;
    GuestCommand command;
    virDomain *domain;
    Phase phase;
    int failures;
    bool may_exist;
    bool launch_sent;
    bool noted_start;
    bool warned;
    Time unchanged_at; /* the guest's next report cannot be of an earlier time */
    Time exit_time;    /* TIME_NEVER until it is known */
    gint64 waiting_since_us;
    gint64 active_at_us;
    gint64 launcher_checked_us;
};

static GTimeSpan elapsed(gint64 since_us)
{
    return g_get_monotonic_time() - since_us;
}

static GTimeSpan backoff(const Task *task)
{
    GTimeSpan delay = elapsed(task->active_at_us) / BACKOFF_DIVISOR;
    return CLAMP(delay, SHORTEST_DELAY, LONGEST_DELAY);
}

static GTimeSpan enter(Task *task, Phase phase)
{
    task->phase = phase;
    task->failures = 0;
    task->waiting_since_us = task->active_at_us = g_get_monotonic_time();
    return 0;
}

G_GNUC_PRINTF(3, 4) static GTimeSpan give_up(Task *task, Outcome outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = g_strdup_printf("task %d on %s: %s", task->command.origin.rank,
                                               hypervisor_name(task->hypervisor), cause);
    gang_note_end(task->gang,
                  &(TaskEnd){.outcome = outcome, .time = wall_time(), .message = message});
    return enter(task, PHASE_ENDED);
}

/* For a failure before the command began. It may be a passing one, as when libvirtd shuts down. */
static GTimeSpan retry_or_give_up(Task *task, const GError *error)
{
    if (++task->failures < FAILURE_LIMIT) {
        return RETRY_DELAY;
    }
    return give_up(task, OUTCOME_BOOT_FAILED, "%s", error->message);
}

static GTimeSpan give_up_on_dead_vm(Task *task)
{
    bool marked = task->phase == PHASE_MARKED;
    return give_up(task, marked ? OUTCOME_LOST : OUTCOME_BOOT_FAILED, "the VM %s %s",
                   domain_end_text(task->domain), marked ? "under the command" : "while booting");
}

/* For a step that got nowhere: the task waits on, unless its VM is dead or has had its time. */
static GTimeSpan keep_waiting(Task *task)
{
    DomainState state;
    if (!domain_read_state(task->domain, &state, NULL)) {
        return MAX(backoff(task), RETRY_DELAY);
    }
    if (!state.active) {
        return give_up_on_dead_vm(task);
    }
    const BootImage *image = task->order->image;
    if (task->noted_start || task->order->started || !image ||
        elapsed(task->waiting_since_us) < image->boot_timeout_s * G_TIME_SPAN_SECOND) {
        return backoff(task);
    }
    if (task->phase == PHASE_MARKED) {
        return give_up(task, OUTCOME_LOST, "the guest did not confirm the command's start in %d s",
                       image->boot_timeout_s);
    }
    return give_up(task, OUTCOME_BOOT_FAILED,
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
        return give_up(task, OUTCOME_BOOT_FAILED, "the job's image is no longer configured");
    }
    bool has_remains = task->domain != NULL;
    g_clear_pointer(&task->domain, virDomainFree);
    g_autoptr(GError) error = NULL;
    if ((!has_remains || domain_remove(connection, &task->identity, &error)) &&
        create_vm(task, connection, &error)) {
        return enter(task, PHASE_BOOT);
    }
    if (g_error_matches(error, SUNWARD_ERROR, ERROR_UNAVAILABLE) ||
        gang_is_interrupted(task->gang) || virConnectIsAlive(connection) != 1) {
        return backoff(task);
    }
    return retry_or_give_up(task, error);
}

static GTimeSpan inspect(Task *task, virConnect *connection)
{
    DomainState state;
    if (!domain_read_state(task->domain, &state, NULL)) {
        return MAX(backoff(task), RETRY_DELAY);
    }
    if (state.marked || task->order->started) {
        gang_note_ready(task->gang);
        enter(task, PHASE_MARKED);
        return state.active ? 0 : give_up_on_dead_vm(task);
    }
    return state.active ? enter(task, PHASE_BOOT) : create(task, connection);
}

static GTimeSpan boot(Task *task)
{
    /* Asking an agent that is not there yet would fill the host's log with errors. */
    DomainState state;
    if (!domain_read_state(task->domain, &state, NULL) || !state.agent_connected) {
        return keep_waiting(task);
    }
    g_autoptr(GError) error = NULL;
    if (!guest_command_stage(&task->command, task->domain, task->order->argv, &error)) {
        return error->domain == SUNWARD_ERROR ? retry_or_give_up(task, error) : keep_waiting(task);
    }
    gang_note_ready(task->gang);
    return enter(task, PHASE_STAGED);
}

static GTimeSpan mark(Task *task)
{
    if (!gang_is_ready(task->gang)) {
        task->waiting_since_us = g_get_monotonic_time();
        return BARRIER_DELAY;
    }
    if (!task->domain || !domain_mark(task->domain, NULL)) {
        return keep_waiting(task);
    }
    return enter(task, PHASE_MARKED);
}

static GTimeSpan launch(Task *task)
{
    if (task->launch_sent || gang_is_interrupted(task->gang)) {
        return keep_waiting(task);
    }
    g_autoptr(GError) error = NULL;
    task->launch_sent =
        guest_command_launch(&task->command, task->domain, task->gang->tasks, &error);
    if (task->launch_sent) {
        return SHORTEST_DELAY;
    }
    return error->domain == SUNWARD_ERROR ? retry_or_give_up(task, error) : keep_waiting(task);
}

/* When the guest's uptime was `then_s`, as far as that agrees with what has been seen. */
static Time time_of_uptime(const Task *task, double then_s, double now_s)
{
    double now = (double)g_get_real_time() / G_USEC_PER_SEC;
    return (Time)fmin(fmax(now - (now_s - then_s), (double)task->unchanged_at), now);
}

static bool date_reports(Task *task, GError **error)
{
    const CommandStatus *status = &task->command.status;
    bool new_exit = status->exited && task->exit_time == TIME_NEVER;
    double uptime_s;
    if (task->noted_start && !new_exit) {
        return true;
    }
    if (!guest_read_uptime(task->domain, &uptime_s, error)) {
        return false;
    }
    if (!task->noted_start) {
        task->noted_start = true;
        gang_note_started(task->gang, time_of_uptime(task, status->started_uptime_s, uptime_s));
    }
    if (new_exit) {
        task->exit_time = time_of_uptime(task, status->exited_uptime_s, uptime_s);
    }
    task->waiting_since_us = task->active_at_us = g_get_monotonic_time();
    task->launcher_checked_us = task->active_at_us;
    return true;
}

static bool read_status(Task *task, GError **error)
{
    GuestCommand *command = &task->command;
    Time asked_at = wall_time();
    if (!guest_command_read_status(command, task->domain, error)) {
        return false;
    }
    if (task->noted_start && !command->status.exited &&
        elapsed(task->launcher_checked_us) > LAUNCHER_CHECK_INTERVAL) {
        task->launcher_checked_us = g_get_monotonic_time();
        if (!guest_command_check_launcher(command, task->domain, error)) {
            return false;
        }
    }
    if (command->status.started && !date_reports(task, error)) {
        return false;
    }
    task->unchanged_at = asked_at;
    return true;
}

static GTimeSpan handle_follow_error(Task *task, const GError *error)
{
    if (g_error_matches(error, SUNWARD_ERROR, ERROR_NOT_FOUND) ||
        g_error_matches(error, SUNWARD_ERROR, ERROR_CONFLICT)) {
        return give_up(task, OUTCOME_LOST, "the guest lost track of the command: %s",
                       error->message);
    }
    return keep_waiting(task);
}

static GTimeSpan note_exit(Task *task)
{
    int exit_code = task->command.status.exit_code;
    g_autofree char *message =
        task->gang->tasks == 1
            ? NULL
            : g_strdup_printf("task %d exited with code %d", task->command.origin.rank, exit_code);
    gang_note_end(task->gang, &(TaskEnd){OUTCOME_EXITED, exit_code, task->exit_time, message});
    return enter(task, PHASE_ENDED);
}

static GTimeSpan follow(Task *task)
{
    const CommandStatus *status = &task->command.status;
    g_autoptr(GError) error = NULL;
    if (!task->domain) {
        return give_up_on_dead_vm(task);
    }
    if (!read_status(task, &error)) {
        return handle_follow_error(task, error);
    }
    if (!status->started) {
        return launch(task);
    }
    /* Decided before the output is read, so that the last read sees all of it. */
    bool over = status->exited && (status->drained || elapsed(task->waiting_since_us) > DRAIN_TIME);
    OutputProgress progress =
        guest_command_read_output(&task->command, task->domain, task->gang->reporter, &error);
    if (progress == OUTPUT_FAILED) {
        return handle_follow_error(task, error);
    }
    if (progress == OUTPUT_MORE) {
        return 0;
    }
    if (over) {
        return note_exit(task);
    }
    if (progress == OUTPUT_SOME && !status->exited) {
        /* More is likely, but a steady trickle is not worth the shortest delay. */
        gint64 recently_us = g_get_monotonic_time() - OUTPUT_DELAY * BACKOFF_DIVISOR;
        task->active_at_us = MAX(task->active_at_us, recently_us);
    }
    return backoff(task);
}

static void drain(Task *task)
{
    gint64 begun_us = g_get_monotonic_time();
    while (guest_command_read_output(&task->command, task->domain, task->gang->reporter, NULL) ==
               OUTPUT_MORE &&
           elapsed(begun_us) < DRAIN_TIME) {
    }
}

static GTimeSpan remove_all(Task *task, virConnect *connection)
{
    if (task->phase != PHASE_REMOVE) {
        bool unread =
            task->phase == PHASE_MARKED || (task->phase == PHASE_INSPECT && task->gang->inherited);
        if (unread && task->domain) {
            drain(task);
        }
        enter(task, PHASE_REMOVE);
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
    return MAX(backoff(task), RETRY_DELAY);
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
    return MAX(backoff(task), RETRY_DELAY);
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
        return follow(task);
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
    enter(task, PHASE_INSPECT);
    return task;
}

void task_free(Task *task)
{
    g_clear_pointer(&task->domain, virDomainFree);
    guest_command_clear(&task->command);
    g_free(task);
}
