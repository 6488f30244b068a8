/* One migration, from its start or adoption until it is certain where the VM is. Each step starts
 * from what the two hosts show, so any of them may be the last of a process. */
#pragma once

#include "datacenter/libvirt/departure.h"
#include "datacenter/libvirt/hypervisor.h"

typedef struct Move Move;

/* Takes over `order`. */
Move *move_new(MoveOrder order, Hypervisor *source, Hypervisor *destination, Reporter *reporter);
void move_free(Move *move);

/* From any thread. */
void move_break_off(Move *move);

/* Likewise. From now on the move is judged by its other host alone, and no disk is deleted. */
void move_fence(Move *move, Hypervisor *dead);

/* Likewise, for a VM that is being removed from both hosts: the move ends unsettled, as soon as
 * libvirt's call has. */
void move_forsake(Move *move);

/* Two steps for workers.h, to be run side by side. The first carries the move out and reports on
 * it. The second enforces the deadlines, even while the first hangs in a call to a stuck QEMU. */
GTimeSpan move_follow(Move *move);
GTimeSpan move_enforce(Move *move);
