/* The ledger, rolled up by hour, and the sums that reports are made of. */
#pragma once

#include "models/figures.h"
#include "models/fleet.h"
#include "sql/database.h"

/* A sum, and what went into any part of it. */
typedef struct {
    Figures figures;
    bool modelled;
    bool simulated;
    bool synthetic;
    bool estimated;
    unsigned traits; /* see models/traits.h; only where a sum by span was read */
} Tally;

void tally_add(Tally *sum, const Tally *part);

/* Adds `entries` (LedgerEntry). Triggers carry this and every other change into the sums. */
bool ledger_save(Database *database, const Fleet *fleet, const GArray *entries, GError **error);

/* Keeps `entries` (const LedgerEntry *) aside as a piece, which is much quicker than adding them.
 * Its `id` is positive, or 0 if there are none. */
bool ledger_defer_piece(Database *database, const Fleet *fleet, const GPtrArray *entries,
                        int64_t *id, GError **error);
bool ledger_post_piece(Database *database, int64_t id, GError **error);

/* Appends the ids (int64_t) of the pieces that wait. If any does, it sets `booked_until`. */
bool ledger_list_pieces(Database *database, GArray *ids, Time *booked_until, GError **error);

typedef enum {
    GROUP_BY_NONE,
    GROUP_BY_SITE,
    GROUP_BY_PROJECT,
    GROUP_BY_JOB,
    GROUP_BY_VM,
} LedgerGrouping;

/* The groups for what a grouping does not tell apart are their kind in brackets, which no name
 * has: "(idle)", "(jobs)", "(vms)", "(migrations)", and "(other)" for those beyond the limit. */
#define GROUP_KIND_MARK '('
#define GROUP_OF_JOBS "(jobs)"
#define GROUP_OF_VMS "(vms)"

#define WEEK_S (7 * (Time)DAY_S)

typedef struct {
    Time from; /* these two are whole hours */
    Time to;
    const char *site;     /* NULL for all */
    const char *projects; /* with commas between; NULL for all, and for what is no job's */
} LedgerFilter;

/* While it lasts, all queries on its connection see the ledger as it was at one moment. */
typedef Database LedgerSnapshot;

LedgerSnapshot *ledger_snapshot_new(Database *database, GError **error);
void ledger_snapshot_free(LedgerSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LedgerSnapshot, ledger_snapshot_free)

/* From the start of the hour that holds `since`. */
bool ledger_carbon_since(Database *database, Time since, double *carbon_g, GError **error);
