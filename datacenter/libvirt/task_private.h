/* What task.c and task_follow.c share. A GTimeSpan that is returned is the step's result. */
#pragma once

#include "datacenter/libvirt/domain.h"
#include "datacenter/libvirt/guest_command.h"
#include "datacenter/libvirt/task.h"

/* A task is polled after a fraction of the time for which nothing has happened to it. */
#define BACKOFF_DIVISOR 16
#define SHORTEST_DELAY (25 * G_TIME_SPAN_MILLISECOND)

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

static inline GTimeSpan elapsed(gint64 since_us)
{
    return g_get_monotonic_time() - since_us;
}

GTimeSpan task_backoff(const Task *task);
GTimeSpan task_enter(Task *task, Phase phase);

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
