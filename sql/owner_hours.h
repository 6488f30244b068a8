/* The ledger's rows, as hosts' readings change them. */
#pragma once

#include "models/owner_hour.h"
#include "sql/reports.h"

/* Some of one host's time, within an hour. */
typedef struct {
    Time start;
    Time end;
    OwnerHour *rows; /* the result: all of that host and hour, an idle one first */
    int count;
    int host;
} Coverage;

/* Owns what the coverages point to. */
typedef struct OwnerHours OwnerHours;

/* Fills in `coverages`, each of which must be for another host. Makes missing idle rows. */
OwnerHours *owner_hours_read(Database *database, const Fleet *fleet, Coverage *coverages, int count,
                             TaskNamer namer, GError **error);
void owner_hours_free(OwnerHours *hours);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnerHours, owner_hours_free)

/* Adds each row's change to it and to its site's sums, and marks the time as reported. */
bool owner_hours_save(Database *database, const Fleet *fleet, const Coverage *coverages, int count,
                      GError **error);
