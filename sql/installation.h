/* What there is one of in a database: its identity, its leader, and how far the leader has got. */
#pragma once

#include "models/timestamp.h"
#include "sql/database.h"

#define LEADER_LOCK "hashtext('sunward'), hashtext('leader')"

typedef struct {
    char id[sizeof "00000000-0000-0000-0000-000000000000"];
    Time settled_until; /* TIME_NEVER before the first turn */
} Installation;

bool installation_read(Database *database, Installation *installation, GError **error);

/* Refuses a currency other than that of the money in the ledger. */
bool installation_set_currency(Database *database, const char *currency, GError **error);

/* Takes the leader's lock if it is free, for as long as the session lasts. The leader writes
 * through this session only, so whoever gets the lock next sees the end of its last commit. */
bool installation_try_lead(Database *database, bool *leads, GError **error);

bool installation_save_settled(Database *database, Time settled_until, GError **error);

/* core_status, under the policy of this version. */
bool installation_save_status(Database *database, const json_t *status, int64_t policy_version,
                              GError **error);
