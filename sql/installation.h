/* What there is one of in a database: its identity, and how far the leader has got. */
#pragma once

#include "models/timestamp.h"
#include "sql/database.h"

typedef struct {
    char id[sizeof "00000000-0000-0000-0000-000000000000"];
    Time settled_until; /* TIME_NEVER before the first turn */
} Installation;

bool installation_read(Database *database, Installation *installation, GError **error);

/* Refuses a currency other than that of the money in the ledger. */
bool installation_set_currency(Database *database, const char *currency, GError **error);

/* Finds out whether the data has been restored or a replica promoted. It may then lack the last
 * jobs, so ids go on from beyond any that those can have had. */
bool installation_notice_restore(Database *database, GError **error);

bool installation_save_settled(Database *database, Time settled_until, GError **error);

/* What settled_until is to be once the ledger's deferred pieces are posted. */
bool installation_save_booked(Database *database, Time booked_until, GError **error);

/* core_status, under the policy of this version. */
bool installation_save_status(Database *database, const json_t *status, int64_t policy_version,
                              GError **error);
