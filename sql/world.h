/* What all controllers build their fleet from: the configuration in force, and the hosts that have
 * joined or left. A change is announced with NOTICE_WORLD when its transaction commits. */
#pragma once

#include <jansson.h>

#include "sql/database.h"

typedef struct {
    int64_t configuration; /* 0 until one is stored */
    int64_t fleet;
    int64_t series;
    Time first_correction; /* the earliest hour of the ledger that awaits one, or TIME_NEVER */
} WorldVersions;

bool world_read_versions(Database *database, WorldVersions *versions, GError **error);

/* Begins a transaction that no other change to the fleet or its series runs beside. */
bool world_begin(Database *database, GError **error);
void world_roll_back(Database *database);

/* Whether a controller leads. If none does, none will before this transaction ends. */
bool world_has_leader(Database *database, bool *has_leader, GError **error);

/* Has every controller build its fleet anew, and the leader its core. */
bool world_touch_fleet(Database *database, GError **error);

typedef struct {
    char *text;
    int64_t version;
    json_t *hosts; /* by name, in order of change: what it joined with, or null if it has left */
} StoredFleet;

bool world_read_fleet(Database *database, StoredFleet *stored, GError **error);
void stored_fleet_clear(StoredFleet *stored);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoredFleet, stored_fleet_clear)

bool world_save_configuration(Database *database, const char *text, GError **error);

/* `change` is as in StoredFleet, or NULL for a host that is just as the configuration has it. */
bool world_save_host(Database *database, const char *name, const json_t *change, GError **error);

/* Drops the host's state, so that it starts afresh if it comes back. The ledger keeps its part. */
bool world_forget_host(Database *database, const char *name, GError **error);

/* Whether `text` is what this controller last offered. */
bool world_was_offered(Database *database, const char *controller, const char *text, bool *was,
                       GError **error);
bool world_note_offer(Database *database, const char *controller, const char *text, GError **error);
