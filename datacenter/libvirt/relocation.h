/* One live move of a task's VM: a Move, to a host that is first given the VM's image, an overlay
 * and the network filter. */
#pragma once

#include "datacenter/libvirt/domain.h"
#include "datacenter/libvirt/hypervisor.h"
#include "datacenter/libvirt/task_order.h"

typedef struct Relocation Relocation;

/* What it points to is borrowed. */
typedef struct {
    const TaskOrder *order;
    const DomainIdentity *identity;
    int change_number;
    Hypervisor *from;
    Hypervisor *to;
    const int *interrupted; /* see Storage */
} RelocationOrder;

/* NULL while another task of the job leaves that host. */
Relocation *relocation_new(const RelocationOrder *order);

/* Once it is over, or the workers are freed. */
void relocation_free(Relocation *relocation);

/* Whether the hosts show that such a move has been begun. Fails while that cannot be told. */
bool relocation_was_begun(const RelocationOrder *order, bool *begun);

/* Makes the move or adopts it; with `breaks_off`, stops it if it still can. True once it is certain
 * where the VM is. */
bool relocation_step(Relocation *relocation, bool breaks_off);

/* Of one that is over: why the VM has not arrived, or NULL. */
const char *relocation_failure(const Relocation *relocation);

/* For a VM that is being removed from both hosts. True once nothing more can be created there. */
bool relocation_forsake(Relocation *relocation);
