/* The bearer tokens, of which only hashes are stored. */
#pragma once

#include "models/caller.h"
#include "sql/database.h"

typedef struct {
    unsigned char bytes[32];
} TokenHash;

/* Makes this the admin token of the controller `holder`, whose earlier one stops working. One that
 * has been revoked stays so. */
bool tokens_put(Database *database, const char *holder, const TokenHash *hash, bool *revoked,
                GError **error);

/* The caller's id is ignored. These return the token's document. */
json_t *tokens_add(Database *database, const Caller *caller, const TokenHash *hash, GError **error);
json_t *tokens_revoke(Database *database, int64_t id, GError **error);

/* Newest first. */
json_t *tokens_list(Database *database, int64_t below_id, int limit, GError **error);

/* Changes whenever a token does. */
bool tokens_version(Database *database, int64_t *version, GError **error);

/* Every Caller, by the GBytes of its token's hash. */
GHashTable *tokens_read(Database *database, GError **error);
