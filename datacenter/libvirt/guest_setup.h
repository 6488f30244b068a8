/* What a guest is given before its command: the controller's side of prepare.sh. Calls fail as
 * those of guest_agent.h do. They may be repeated, but not once the command may have begun. */
#pragma once

#include "datacenter/libvirt/guest_command.h"
#include "datacenter/libvirt/task_order.h"

/* Writes the command and its script. For a task that has files or peers it also starts prepare.sh,
 * whose process is then to be awaited; else `process` is 0. */
bool guest_setup_begin(GuestCommand *command, virDomain *domain, const TaskOrder *order,
                       json_int_t *process, GError **error);
