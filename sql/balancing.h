/* The core's records of VMs, migrations, plans and hosts, as the leader stores them and gets them
 * back after a restart. */
#pragma once

#include "models/records.h"
#include "sql/database.h"

/* Those that changed in a turn. */
typedef struct {
    const GPtrArray *vms;        /* const VmRecord * */
    const GPtrArray *migrations; /* const Migration * */
    const GPtrArray *plans;      /* const Plan * */
    const GPtrArray *hosts;      /* const HostRecord * */
    const Control *control;      /* may be NULL */
} BalancingChanges;

bool balancing_save(Database *database, const Fleet *fleet, const BalancingChanges *changes,
                    GError **error);

/* In the order in which a core is restored. */
typedef enum {
    RECORD_CONTROL,
    RECORD_HOST,
    RECORD_VM,
    RECORD_MIGRATION,
    RECORD_PLAN,
    RECORD_KIND_COUNT,
} RecordKind;

typedef bool (*RecordVisitor)(void *context, RecordKind kind, const json_t *record, GError **error);

/* Visits the records that still bear on what happens from `now` on. */
bool balancing_restore(Database *database, Time now, RecordVisitor visit, void *context,
                       GError **error);
