/* What the files of a task share. A GTimeSpan that is returned is the step's result. */
#pragma once

#include "datacenter/libvirt/domain.h"
#include "datacenter/libvirt/errand.h"
#include "datacenter/libvirt/relocation.h"
#include "datacenter/libvirt/staging.h"
#include "datacenter/libvirt/storage.h"
#include "datacenter/libvirt/task.h"

/* A task is polled after a fraction of the time for which nothing has happened to it. */
#define BACKOFF_DIVISOR 16
#define SHORTEST_DELAY (25 * G_TIME_SPAN_MILLISECOND)
#define RETRY_DELAY (500 * G_TIME_SPAN_MILLISECOND)
#define FAILURE_LIMIT 3

typedef enum {
    PHASE_INSPECT, /* what the host has of it is not known */
    PHASE_BOOT,    /* the VM runs */
    PHASE_PROLOG,  /* it gets its inputs */
    PHASE_STAGED,  /* the command is in the guest, and waits for the other tasks */
    PHASE_MARKED,  /* the command may have begun */
    PHASE_ENDED,
    PHASE_EPILOG, /* of rank 0, once all tasks have succeeded */
    PHASE_REMOVE,
} Phase;

struct Task {
    const TaskOrder *order;
    Gang *gang;
    Change *change;
    Hypervisor *hypervisor;
    Hypervisor *elsewhere; /* another host that may have its VM, or NULL */
    DomainIdentity identity;
    GuestCommand command;
    virDomain *domain;
    Phase phase;
    json_int_t preparer; /* the guest's process that is awaited, or 0 */
    Staging *staging;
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
    GTimeSpan unanswered; /* spent on calls that failed, since its guest last answered */

    /* task_change.c's own: */
    ChangePart done_part;
    ChangePart errand_part;
    Errand *errand; /* a save or a restore */
    Relocation *relocation;
    gint64 retry_at_us;
    int quota_cores; /* 0 while it is not known */
    bool is_saved;
    bool is_in_doubt; /* of being saved */
    bool has_stale_clock;
    bool knows_direction; /* of a move that an earlier process may have begun */
};

static inline GTimeSpan elapsed(gint64 since_us)
{
    return g_get_monotonic_time() - since_us;
}

GTimeSpan task_backoff(const Task *task);
GTimeSpan task_enter(Task *task, Phase phase);

/* Its host's connection, with task->domain looked up on it; NULL while the host is down. */
virConnect *task_connect(Task *task);

/* `cause` with the task and its host before it. */
char *task_message(const Task *task, const char *cause);
void task_warn_once(Task *task, const char *cause);

GTimeSpan task_give_up(Task *task, Outcome outcome, const char *format, ...) G_GNUC_PRINTF(3, 4);
GTimeSpan task_give_up_on_dead_vm(Task *task);

/* For a failure before the command began. It may be a passing one, as when libvirtd shuts down. */
GTimeSpan task_retry_or_give_up(Task *task, const GError *error);

/* For a step that got nowhere: the task waits on, unless its VM is dead or has had its time. */
GTimeSpan task_keep_waiting(Task *task);

/* The step of PHASE_MARKED. */
GTimeSpan task_follow(Task *task);

/* Reports what output can be had in a short time. */
void task_drain(Task *task);

/* The step of a task whose order is stopping. */
GTimeSpan task_remove(Task *task);

/* A step of its part in the attempt's change; WORK_SLEEP if it has none. */
GTimeSpan task_change(Task *task);

/* Whether no change keeps its VM from being asked. */
bool task_is_at_hand(const Task *task);

/* Ends what a change has under way. True once that can create nothing more. */
bool task_forsake_change(Task *task);

/* Sets the VM's quota and clock, where they are due. False if that is to be tried again. */
bool task_tune(Task *task);

Storage task_storage(const Task *task, Hypervisor *host, virConnect *connection);
