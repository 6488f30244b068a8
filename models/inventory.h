/* All the domains of one host, as its driver saw them. */
#pragma once

#include "models/vm.h"

/* In lower case, with hyphens. */
typedef struct {
    char text[sizeof "01234567-89ab-cdef-0123-456789abcdef"];
} Uuid;

typedef enum {
    VM_RUNNING,
    VM_PAUSED,    /* takes room, and is not moved */
    VM_STOPPED,   /* defined, and takes no room */
    VM_MISSING,   /* the core's own: no host lists it any more, and its rules wait for its return */
    VM_FORGOTTEN, /* the core's own: missing for so long that its record is to be deleted */
} VmState;

typedef struct {
    Uuid uuid;
    /* A reference. Name and size: cpu_ghz is vCPUs times the top GHz of the host's model, and
     * disk_gib what a move to other storage would copy. The rules are those that a VM starts with
     * when it is first seen, so a real driver leaves vm_new's. Texts are valid UTF-8. */
    const Vm *vm;
    VmState state;
    bool is_incoming; /* the paused copy that a migration is filling */
    bool is_job;      /* one of Sunward's job VMs, which the core knows as a job */
    char *obstacle;   /* what stops it moving, as a clause such as "it has a PCI device"; or NULL */
    char *cpu_class;  /* a short, stable name for the CPU that the guest needs; NULL for any */
    double used_ghz;  /* the mean over the inventory's interval, like cpu_ghz; NAN if unknown */
    double present_ghz; /* what it uses from now on, for the ledger, with knows_present_use */
} DomainReport;

/* Counted by reference, and immutable once reported. */
typedef struct {
    GArray *domains; /* DomainReport; the array frees what they own */
    Time listed_at;  /* just before the host was asked: a move that ends later overrules it */
    Time used_from;  /* the interval of used_ghz; those of one host do not overlap */
    Time used_until;
    bool knows_present_use; /* otherwise the ledger takes the last sample to go on */
    /* Of the classes that the driver has seen on any host, those that this host can run. NULL if
     * it can run all. Owned. */
    char **cpu_classes;
} Inventory;

/* Empty, with an empty interval. */
Inventory *inventory_new(Time listed_at);
const Inventory *inventory_ref(const Inventory *inventory);
void inventory_unref(const Inventory *inventory); /* takes NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_unref)

Uuid uuid_from_text(const char *text);
