/* One task in its VM, from creation or adoption to removal, in short steps. Each step starts from
 * what the host and the guest show, so any of them may be the last of a process. */
#pragma once

#include "datacenter/libvirt/change.h"
#include "datacenter/libvirt/task_order.h"

typedef struct Task Task;

/* `target` is `origin`, unless an earlier process may have begun to move the task there. */
Task *task_new(const TaskOrder *order, Change *change, int rank, Hypervisor *origin,
               Hypervisor *target);
void task_free(Task *task);

/* Where it is, as of its last step. */
Hypervisor *task_host(const Task *task);

/* A step for workers.h. It returns WORK_FINISHED once the order is stopping and nothing of the
 * task is left on its host. */
GTimeSpan task_step(Task *task);
