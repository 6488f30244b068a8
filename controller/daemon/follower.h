/* Keeps the leader's own view of the fleet up to date with the series, and the stored ledger too.
 */
#pragma once

#include "controller/core/core.h"
#include "sql/database.h"

typedef struct {
    Fleet *fleet;              /* the core's */
    Fleet *latest;             /* that it has yet to follow, or NULL */
    int64_t settled_version;   /* the core holds nothing unstored that older series have priced */
    int64_t corrected_version; /* nor does the stored ledger hold anything */
    int64_t sweep_version; /* being corrected; later ones wait, so that every hour gets its turn */
    char *last_key;        /* how far the sweep has come within its hour */
} Follower;

Follower follower_new(const Fleet *fleet);
void follower_clear(Follower *follower);

/* `latest` has the same base. */
void follower_offer(Follower *follower, const Fleet *latest);

/* Call it while no plan is being made. False if there was nothing new. */
bool follower_catch_up(Follower *follower, Core *core);

static inline void follower_note_settled(Follower *follower)
{
    follower->settled_version = follower->fleet->series_version;
}

static inline bool follower_has_corrections(const Follower *follower)
{
    return follower->corrected_version < follower->settled_version;
}

/* Corrects a few rows of the ledger, so that a long correction holds no turn up. */
bool follower_correct(Follower *follower, Database *database, Time settled_until, GError **error);
