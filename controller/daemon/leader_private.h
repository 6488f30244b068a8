/* What the leader's own files share. */
#pragma once

#include "controller/daemon/backlog.h"
#include "controller/daemon/depot.h"
#include "controller/daemon/effects.h"
#include "controller/daemon/follower.h"
#include "controller/daemon/herald.h"
#include "controller/daemon/inbox.h"
#include "controller/daemon/leader.h"
#include "controller/daemon/metering.h"
#include "controller/daemon/strays.h"

#define CLAIM_LIMIT 1000     /* new jobs a turn, so that a burst holds nothing else up */
#define SMALL_FLEET_ROWS 200 /* few enough to settle every second */

struct Leader {
    Follower follower;
    const Fleet *fleet; /* the follower's */
    Database *database;
    const Lease *lease;
    Core *core;
    Backlog *backlog;
    Metering *metering;
    Inbox *inbox;
    Herald *herald;
    Depot *depot;
    DriverSink sink;
    Effects *effects;
    Strays *strays;
    unsigned notices; /* those not yet acted on */
    int64_t policy_version;
    bool has_budget;
    bool is_finishing;
    int standing_rows; /* what a settlement writes to the ledger, jobs apart */
    Time next_settling;
    Time next_turn;
    bool gathers; /* a stream of jobs is taken in fewer turns, since each has a fixed cost */
};

/* What one turn took in, to be stored with what the core made of it. */
typedef struct {
    Leader *leader;
    Time now;
    GArray *new_ids;
    GArray *cancelled_ids;
    GArray *calls; /* Call; NULL if none were looked for */
    bool policy_changed;
    Mail mail;
    GHashTable *withdrawn; /* see progress_save */
} Turn;

/* Tells the core all that is new. */
bool turn_hear(Turn *turn, GError **error);

/* Commits what was heard together with the core's output, if there is anything. */
bool turn_store(const Turn *turn, GError **error);
