/* What the tasks of an attempt have in common. It is a copy, since the workers outlive the job. */
#pragma once

#include "datacenter/libvirt/boot_files.h"
#include "datacenter/libvirt/job_network.h"
#include "datacenter/libvirt/workers.h"
#include "models/job.h"

typedef struct {
    BootFiles files;
    int boot_timeout_s;
} BootImage;

typedef struct {
    const char *installation;
    const BootImage *image; /* NULL if it has left the configuration */
    int64_t job_id;
    JobSpec spec;
    char *script; /* or NULL */
    char **environment;
    int tasks;
    int cores; /* of each VM */
    bool may_move;
    bool may_shrink; /* it may be held to fewer, now or earlier */
    int memory_mib;
    char *bridge; /* where it is launched; NULL if its tasks get no network */
    JobNetwork network;
    MigrationSettings migration;
    Workers *workers; /* its owner sets it */
    Time launched;
    bool started;   /* an earlier process saw all tasks start */
    bool was_saved; /* at some time, by an earlier process */

    /* These change, and are atomic. */
    int allowed_cores;
    int stopping;    /* the tasks are to be removed */
    GSList *forgone; /* the Hypervisors that are not waited for then; it only grows, at its head */
} TaskOrder;

/* `images` is as in the fleet. */
TaskOrder task_order_make(const Fleet *fleet, const BootImage *images, const char *installation,
                          const Job *job);
void task_order_clear(TaskOrder *order);

/* The argv that runs a task's command or script in its environment. The paths of the task's files
 * in the guest begin with `files`. */
char **task_order_argv(const TaskOrder *order, int rank, const char *files);
