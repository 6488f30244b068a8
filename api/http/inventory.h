/* A period of the ledger with its Scope 2 figures, group by group. */
#pragma once

#include "models/scope2.h"
#include "sql/ledger.h"

typedef struct {
    char *group; /* a site, a project ("" for none), a VM's UUID, "" for a job, or a kind */
    int64_t job_id;
    char *name;    /* of the job or the VM, or NULL */
    char *project; /* of the job, or NULL */
    Tally tally;
    Scope2 scope2;
    bool has_departed_site; /* one that the fleet no longer has, whose `reporting` is gone too */
} InventoryRow;

typedef struct CarbonInventory CarbonInventory;

/* Holds a snapshot of the ledger until it is freed. Borrows its arguments. */
CarbonInventory *carbon_inventory_new(Database *database, const Fleet *fleet,
                                      const LedgerFilter *filter, LedgerGrouping group_by,
                                      GError **error);
void carbon_inventory_free(CarbonInventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CarbonInventory, carbon_inventory_free)

/* Where the whole ledger starts; TIME_NEVER if it is empty. */
Time carbon_inventory_ledger_start(const CarbonInventory *inventory);

/* NULL if the period lies wholly before or after the ledger, so that nothing is known of it. */
const InventoryRow *carbon_inventory_total(const CarbonInventory *inventory);

typedef void (*InventoryVisit)(const InventoryRow *row, void *context);

/* Jobs by id, VMs by UUID, sites and projects by name, and the kinds last. */
bool carbon_inventory_each(CarbonInventory *inventory, InventoryVisit visit, void *context,
                           GError **error);
