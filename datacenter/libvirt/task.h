/* One task in its VM, from creation or adoption to removal, in short steps. Each step starts from
 * what the host and the guest show, so any of them may be the last of a process. */
#pragma once

#include "datacenter/libvirt/boot_files.h"
#include "datacenter/libvirt/gang.h"
#include "datacenter/libvirt/hypervisor.h"

typedef struct {
    BootFiles files;
    int boot_timeout_s;
} BootImage;

/* What the tasks of an attempt have in common. */
typedef struct {
    const char *installation;
    const BootImage *image; /* NULL if it has left the configuration */
    GString *argv;          /* packed */
    int cores;
    int memory_mib;
    Time launched;
    bool started; /* an earlier process saw all tasks start */
    int stopping; /* atomic: the tasks are to be removed */
} TaskOrder;

typedef struct Task Task;

Task *task_new(const TaskOrder *order, Gang *gang, int rank, Hypervisor *hypervisor);
void task_free(Task *task);

/* A step for workers.h. It returns WORK_FINISHED once the order is stopping and nothing of the
 * task is left on its host. */
GTimeSpan task_step(Task *task);
