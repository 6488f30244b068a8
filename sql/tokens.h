/* The hashes of the bearer tokens. */
#pragma once

#include "sql/database.h"

typedef struct {
    unsigned char bytes[32];
} TokenHash;

/* The holder's earlier token stops working. */
bool tokens_put(Database *database, const char *holder, const TokenHash *hash, GError **error);

/* Of TokenHash. */
GArray *tokens_list(Database *database, GError **error);
